"""Simulated games, which write the same raw logs that a studio brings."""
