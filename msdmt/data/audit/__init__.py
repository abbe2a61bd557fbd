"""The audit: what is wrong with a game's logs, judged from per-day summaries and never from events.

It runs once, as the logs are read, so every command obeys the same findings. Each check either
refuses the logs, or records something that later steps act on. A table's `accept` skips a check.
"""
