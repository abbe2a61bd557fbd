"""Frequent patterns in sequences of events: mining them, and counting them."""
