"""Prefect tasks: each loads its inputs, calls the library and saves a folder."""
