"""Clustering players: feature selection, scaling, the algorithms and cluster validity."""
