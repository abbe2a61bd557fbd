"""Exploratory analysis: a game's totals and size, and how churners, stayers and payers differ."""
