network:
  portrait_units: 128
  embedding: 16
  filters: 32
  kernel: 4
  day_units: 16
  behavior_units: 64
  graph_units: 32
  dropout: 0.07143136752361964
  skip: true
  vocabulary: 1024
training:
  epochs: 3
  patience: 3
  batch_size: 256
  learning_rate: 0.0012822654972110524
  weight_decay: 0.0018393587905432506
  churn_weight: 0.7
test_seed: 0
