# Keeps the paper's layer sizes.
training.learning_rate: {low: 0.0003, high: 0.03, log: true}
training.weight_decay: {low: 0.0001, high: 0.3, log: true}
training.batch_size: [64, 128, 256]
network.dropout: {low: 0.0, high: 0.7}
