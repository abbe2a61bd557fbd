"""The one error that is the user's to fix."""

from collections.abc import Iterable


class InputError(ValueError):
    """Bad files or settings. The message names the cause and the remedy, and is shown alone."""


def unknown(kind: str, name: str, valid: Iterable[str]) -> InputError:
    return InputError(f"Unknown {kind} {name!r}. Choose from: {', '.join(valid)}.")
