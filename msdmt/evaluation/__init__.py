"""Judging stored predictions: tables, intervals, verdicts and nightly changes."""
