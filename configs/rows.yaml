# The rows of each table. A row's keys are laid over its table's defaults.
#
# method              the class that fits it
# portrait, behavior  the encoder of that source; gnn: the graph layer (default: gcn)
# social              each: a row per relation of the game
#                     best: the relation whose `ranks_relations` row has the best validation AUC
#                     best_if_any: the same, or no graph in a game that has none
# ranks_relations     marks the one `each` row by which the best relation is chosen
# joint               one network for both tasks (the default), not one for each
# history             reads tabular features, and learns from up to --most-cutoffs cutoffs
# builds_on           another row, whose fit it reuses
# ignores             settings that have no effect on it
# options             the method's own

methods:  # the paper's Table II
  defaults: &paper {method: "msdmt.forecast.methods.networks:Networks"}
  rows:
    portrait_lstm: {portrait: lstm, joint: false}
    portrait_cnn: {portrait: cnn, joint: false}
    behavior_lstm: {behavior: lstm, joint: false}
    behavior_cnn_lstm: {behavior: cnn_lstm, joint: false}
    gcn: {social: each, joint: false, ranks_relations: true}
    msdmt_single: {portrait: lstm, behavior: cnn_lstm, social: best_if_any, joint: false}
    msdmt_multi: {portrait: lstm, behavior: cnn_lstm, social: best_if_any}

ablations:  # Table III
  defaults: *paper
  rows:
    portrait: {portrait: lstm}
    behavior: {behavior: cnn_lstm}
    social: {social: best}
    portrait_behavior: {portrait: lstm, behavior: cnn_lstm}
    portrait_social: {portrait: lstm, social: best}
    behavior_social: {behavior: cnn_lstm, social: best}
    msdmt: {portrait: lstm, behavior: cnn_lstm, social: best_if_any}

# Ours, shown apart from the paper's.
baselines:
  defaults: &ours {history: true}
  rows:
    recency:
      method: "msdmt.forecast.methods.rules:ChurnRule"
      options: {feature: days since last play}
    active_days:
      method: "msdmt.forecast.methods.rules:ChurnRule"
      options: {feature: active days in the observation window}
    last_spend: {method: "msdmt.forecast.methods.rules:LastSpend"}
    lightgbm: {method: "msdmt.forecast.methods.lightgbm:LightGBM"}

predictors:
  defaults: *ours
  rows:
    msdmt_plus:
      method: "msdmt.forecast.methods.plus:Plus"
      builds_on: lightgbm
      portrait: lstm
      ignores: [training.churn_weight]
