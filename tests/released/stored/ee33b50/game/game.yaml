events:
  path: events*
  player: uid
  time: ts
  event: name
name: toy
simulated: true
until: 2021-04-19
payments:
  path: pay*
  player: uid
  time: ts
  amount: price
portrait:
  path: daily*
  player: uid
  day: ds
relations:
  friend:
    path: friends*
    source: a
    target: b
    time: ts
