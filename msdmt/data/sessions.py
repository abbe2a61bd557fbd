"""What ends a session, for daily features and play styles alike."""

SESSION_GAP_MINUTES = 30
"""A session ends after more than this many idle minutes, unless the logs name sessions."""
