# The rows of both tables. All are one network and one training loop.
#
# portrait, behavior  the encoder of that source
# social              each: a row per relation of the game
#                     best: the relation whose `each` row has the best validation AUC
#                     best_if_any: the same, or no graph in a game that has none
# joint               one network for both tasks, not one for each

methods:  # the paper's Table II
  portrait_lstm: {portrait: lstm, joint: false}
  portrait_cnn: {portrait: cnn, joint: false}
  behavior_lstm: {behavior: lstm, joint: false}
  behavior_cnn_lstm: {behavior: cnn_lstm, joint: false}
  gcn: {social: each, joint: false}
  msdmt_single: {portrait: lstm, behavior: cnn_lstm, social: best_if_any, joint: false}
  msdmt_multi: {portrait: lstm, behavior: cnn_lstm, social: best_if_any}

ablations:  # Table III
  portrait: {portrait: lstm}
  behavior: {behavior: cnn_lstm}
  social: {social: best}
  portrait_behavior: {portrait: lstm, behavior: cnn_lstm}
  portrait_social: {portrait: lstm, social: best}
  behavior_social: {behavior: cnn_lstm, social: best}
  msdmt: {portrait: lstm, behavior: cnn_lstm, social: best_if_any}

# Ours, shown apart from the paper's.
baselines: [recency, active_days, last_spend, lightgbm]
predictors: [msdmt_plus]
