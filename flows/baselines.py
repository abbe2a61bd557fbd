"""Our own rows of the tables."""

from flows.runtime.run import Job
from flows.subject import Subject


def fit_ours(subject: Subject, names: list[str], seed: int) -> dict[str, Job]:
    return {}
