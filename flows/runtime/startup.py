"""Loading large libraries quickly."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def importing() -> Iterator[None]:
    """Imports make a million objects that live for good, and the collector would keep scanning them."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
