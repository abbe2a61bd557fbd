"""What flows run on: the Prefect server, Dask workers, progress and delivery."""
