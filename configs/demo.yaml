# The options of each command that `msdmt demo` runs, sized for three minutes on two cores.
compare:
  games: [act, ccg]
  players: 400
  seeds: 2
  ablations: true
  most_cutoffs: 2
  training: {epochs: 8, patience: 2}
check: {game: act, players: 400}
tune: {game: act, players: 400, row: portrait, trials: 6, training: {epochs: 8, patience: 2}}
train: {game: act, players: 400, most_cutoffs: 2, training: {epochs: 8, patience: 2}}
score: {game: act, players: 400}
profile: {game: division, players: 1000}
