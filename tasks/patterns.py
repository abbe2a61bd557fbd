"""The stage that mines patterns, which alone in `msdmt profile` reads the events."""

from pathlib import Path

from msdmt.data.logs import Logs
from msdmt.profiles.catalogue import mine_period
from msdmt.profiles.settings import PeriodSettings
from tasks.stage import stage


@stage()
def patterns(out: Path, logs: Path, period: PeriodSettings) -> None:
    mine_period(Logs.load(logs), period).save(out)
