"""Play styles from frequent event sequences."""
