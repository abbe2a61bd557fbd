# The options of each command that `msdmt demo` runs, sized for three minutes on two cores.
compare:
  games: [act, ccg]
  players: 300
  seeds: 2
  ablations: true
  most_cutoffs: 2
  training: {epochs: 6, patience: 2}
check: {game: act, players: 300}
tune: {game: act, players: 300, row: portrait, trials: 6, training: {epochs: 6, patience: 2}}
train: {game: act, players: 300, most_cutoffs: 2, training: {epochs: 6, patience: 2}}
score: {game: act, players: 300}
profile: {game: division, players: 800}
