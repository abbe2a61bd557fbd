"""Prefect flows, the command line, and the runtime they need."""

import tasks  # noqa: F401  sets the privacy defaults before any flow imports Prefect
