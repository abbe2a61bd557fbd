"""Baselines, the deployable predictor, and metrics."""
