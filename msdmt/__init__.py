"""Churn, payment and play styles from game logs."""
