"""What the profiles do: typical patterns, transitions, paths, migration, churn and spend."""
