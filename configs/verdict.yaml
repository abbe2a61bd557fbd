# What the verdict at the top of a report compares.

# Kinds of method, simplest first. The method chosen is judged against the best of each other kind.
kinds:
  rule of thumb: [recency, active_days, last_spend]
  tree model: [lightgbm]
  blend of trees and a network: [msdmt_plus]
otherwise: network

# Rows with a source and without it. The first pair that has results is used.
sources:
  The portrait:
    - [msdmt, behavior_social]
    - [portrait_behavior, behavior]
    - [portrait_social, social]
  The event sequence:
    - [msdmt, portrait_social]
    - [portrait_behavior, portrait]
    - [behavior_social, social]
  The graph:
    - [msdmt, portrait_behavior]
    - [portrait_social, portrait]
    - [behavior_social, behavior]
