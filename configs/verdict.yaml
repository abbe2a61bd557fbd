# What the verdict at the top of a report compares.

# Kinds of method. The chosen method is compared with the best other method of each kind.
kinds:
  rule of thumb: [recency, active_days, last_spend]
  tree model: [lightgbm]
  blend of trees and a network: [msdmt_plus]
otherwise: network

# Per source: the row that has it alone, and pairs of rows with it and without it. The first pair
# that has results is used.
sources:
  the portrait:
    alone: portrait
    pairs: [[msdmt, behavior_social], [portrait_behavior, behavior], [portrait_social, social]]
  the event sequence:
    alone: behavior
    pairs: [[msdmt, portrait_social], [portrait_behavior, portrait], [behavior_social, social]]
  the graph:
    alone: social
    pairs: [[msdmt, portrait_behavior], [portrait_social, portrait], [behavior_social, behavior]]
