# What `msdmt tune` searches. A key is any setting under `network` or `training`; a value is a
# list of choices, or {low, high, log}. Settings that the row does not use are skipped.
training.learning_rate: {low: 0.0003, high: 0.03, log: true}
training.weight_decay: {low: 0.0001, high: 0.3, log: true}
training.batch_size: [64, 128, 256]
network.dropout: {low: 0.0, high: 0.7}
network.portrait_units: [32, 64, 128]
network.embedding: [8, 16, 32]
network.filters: [32, 64]
network.kernel: [4, 8, 16, 32]
network.day_units: [16, 32]
network.behavior_units: [16, 32, 64]
network.graph_units: [16, 32, 64]
