"""The report of `msdmt profile`, written for game designers."""
