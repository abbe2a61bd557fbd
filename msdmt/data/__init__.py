"""From a game description and raw files to logs, snapshots, labels and splits."""
