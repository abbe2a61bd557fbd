"""Measuring one call's peak memory."""

import resource
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context


def peak_gb():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def alone(function, *args):
    """In a new process, so that the peak memory is this call's."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *args).result()
