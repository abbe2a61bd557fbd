"""The stage that turns fits into results.csv, cohorts.csv and the report."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path

from msdmt.data.logs import Logs
from msdmt.data.splits import Split
from msdmt.evaluation.comparison import Comparison
from msdmt.evaluation.nightly import Night
from msdmt.evaluation.results import Outcome
from msdmt.forecast.predictions import Predictions
from tasks.stage import stage


@dataclass(frozen=True)
class RowRecord:
    table: str
    method: str
    fits: dict[int, Path]
    note: str | None

    def load(self) -> Outcome:
        fits = {seed: Predictions.load(folder) for seed, folder in self.fits.items()}
        return Outcome(self.table, self.method, fits, self.note)


@dataclass(frozen=True)
class GameRecord:
    logs: Path
    cutoff: date
    earlier_cutoffs: list[date]
    splits: list[Split]
    rows: list[RowRecord]

    def load(self) -> Comparison:
        outcomes = [row.load() for row in self.rows]
        logs = Logs.load(self.logs)
        return Comparison.of(logs, self.cutoff, self.earlier_cutoffs, self.splits, outcomes)


@stage()
def tables_report(out: Path, games: Sequence[GameRecord], how: dict[str, object]) -> None:
    from msdmt.report.tables import write_tables  # a finished report needs no Matplotlib

    compared = [game.load() for game in games]
    write_tables(compared, how, out)
    for number, game in enumerate(compared):
        (out / f".night-{number}.json").write_text(Night.of(game, datetime.min).model_dump_json())


def night_of(report: Path, number: int) -> Night:
    """The scores of the report's game in that place, as a night that finishes now."""
    night = Night.model_validate_json((report / f".night-{number}.json").read_bytes())
    return night.model_copy(update={"finished": datetime.now(UTC)})
