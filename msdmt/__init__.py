"""Churn, payment and play styles from game logs.

Example:
    >>> import msdmt
    >>> logs = msdmt.read_logs("game.yaml")
    >>> model = msdmt.train(logs)
    >>> msdmt.score(model, logs).table

Each name is loaded when it is first used, so `import msdmt` is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from msdmt.data.logs import Logs as Logs
    from msdmt.data.reading import read_logs as read_logs
    from msdmt.errors import InputError as InputError
    from msdmt.evaluation.compare import compare as compare
    from msdmt.forecast.model import Model as Model
    from msdmt.forecast.scoring import score as score
    from msdmt.forecast.training import backtest as backtest
    from msdmt.forecast.training import train as train
    from msdmt.profiles.pipeline import profile as profile
    from msdmt.report.profile.files import write_profiles as write_profiles
    from msdmt.simulate.generate import simulate_logs as simulate_logs

_HOMES = {
    "InputError": "msdmt.errors",
    "Logs": "msdmt.data.logs",
    "Model": "msdmt.forecast.model",
    "backtest": "msdmt.forecast.training",
    "compare": "msdmt.evaluation.compare",
    "profile": "msdmt.profiles.pipeline",
    "read_logs": "msdmt.data.reading",
    "score": "msdmt.forecast.scoring",
    "simulate_logs": "msdmt.simulate.generate",
    "train": "msdmt.forecast.training",
    "write_profiles": "msdmt.report.profile.files",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'msdmt' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return list(_HOMES)
