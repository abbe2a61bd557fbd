"""Prefect flows, the command line, and the runtime they need."""
