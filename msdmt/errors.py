"""Errors that are shown as a message, with no traceback."""

from collections.abc import Iterable


class InputError(ValueError):
    """Bad files or settings. The message names the cause and the remedy, and is shown alone."""


def unknown(kind: str, name: str, valid: Iterable[str]) -> InputError:
    return InputError(f"Unknown {kind} {name!r}. Choose from: {', '.join(valid)}.")


class StepFailed(RuntimeError):
    """Stages of a run failed. Each is named in the message, which is shown alone."""

    def __init__(self, failures: Iterable[str]) -> None:
        self.failures = list(dict.fromkeys(failures))
        super().__init__(self.failures)

    def __str__(self) -> str:
        lines = [f"Failed: {failure}" for failure in self.failures]
        return "\n".join([*lines, "Finished work is kept. Fix the cause and run it again."])
