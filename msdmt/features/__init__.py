"""Tabular features: a row of numbers for each player at a cutoff."""
