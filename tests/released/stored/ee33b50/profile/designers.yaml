# Unedited, this file is renewed on each run; edited, it is left alone. 2e59a295a315
# The designers' choices. Edit this file and run the same command again: nothing is mined twice.
# Settle `patterns` and `clustering` first. They change the clusters, and so the ids to name.

format_version: 1

# Write a name after each id. Clusters with the same name merge into one profile.
profiles:
  # Profile 1, 26%. More fight > fight, 0.28 times a session against a typical 0.15
  "c9ee89ae3": Brawlers
  # Profile 2, 25%. More <b>chat</b> > <b>chat</b>, 0.21 times a session against a typical 0.13
  "cae982479": Collectors
  # Profile 3, 23%. More loot > loot, 0.23 times a session against a typical 0.10
  "cbdd9bb5a": 
  # Profile 4, 16%. More fight > <b>chat</b>, 0.28 times a session against a typical 0.13
  "c736a9eea": 
  # Profile 5, 11%. More <b>chat</b> > loot > <b>chat</b>, 0.18 times a session against a typical 0.02
  "c245097d1": 

# What to call patterns in the report.
pattern_names:
  "fight > fight": 
  "<b>chat</b> > <b>chat</b>": 
  "<b>chat</b> > fight": 
  "loot > loot": 
  "loot > <b>chat</b>": 
  "fight > <b>chat</b>": 
  "<b>chat</b> > loot": 
  "loot > fight": 
  "fight > loot": 
  "loot > fight > fight": 
  "<b>chat</b> > <b>chat</b> > <b>chat</b>": 
  "fight > fight > <b>chat</b>": 
  "fight > <b>chat</b> > <b>chat</b>": 
  "fight > loot > <b>chat</b>": 
  "<b>chat</b> > <b>chat</b> > loot": 
  "loot > <b>chat</b> > fight": 
  "loot > <b>chat</b> > loot": 
  "loot > <b>chat</b> > <b>chat</b>": 
  "<b>chat</b> > <b>chat</b> > fight": 
  "loot > fight > loot": 
  "fight > <b>chat</b> > loot": 
  "<b>chat</b> > fight > loot": 
  "<b>chat</b> > fight > fight": 
  "<b>chat</b> > loot > <b>chat</b>": 
  "fight > <b>chat</b> > fight": 
  "<b>chat</b> > fight > <b>chat</b>": 
  "<b>chat</b> > loot > fight": 
  "fight > fight > fight": 
  "fight > loot > fight": 
  "loot > loot > <b>chat</b>": 

# Activities whose ways in the report should show.
routes_into: []

# Paths to compare with real play, like `Upgrade: mission > safe area > vendor`.
ideal_paths:

patterns:
  # Patterns to use whatever their rank, written like `shop > buy`.
  keep: []
  # Patterns to leave out. Nothing takes their place.
  drop: []
  # Activities that every session opens with, and so add nothing to the start of a pattern.
  start_events: []
  # How many patterns to consider, highest entropy first.
  top: 30
  # Of two patterns whose rates correlate more than this, the longer one stays.
  max_correlation: 0.95

clustering:
  # ward, kmeans or hdbscan.
  method: "ward"
  # How many clusters, for ward and kmeans. Blank: chosen from 2 to 8.
  k: 

graphs:
  # A move is drawn if this share of a profile's players make it.
  edge_share: 0.5
  # Modifiers that split an activity into several nodes.
  modifiers: []
