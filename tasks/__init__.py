"""Prefect tasks: each loads its inputs, calls the library and saves a folder."""

from tasks.environment import set_defaults

set_defaults()
