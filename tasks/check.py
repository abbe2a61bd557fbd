"""The stage of `msdmt check`."""

from datetime import date
from pathlib import Path

from msdmt.data.logs import Logs
from msdmt.report.check.overview import write_check
from tasks.stage import stage


@stage()
def check_report(out: Path, logs: Path, cutoff: date | None) -> None:
    write_check(Logs.load(logs), cutoff, out)
