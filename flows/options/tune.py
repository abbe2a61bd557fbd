"""Options of `tune`."""

from pathlib import Path

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from flows.options.common import NameOrPath, OneGame, user_path
from flows.options.tables import Fitting
from msdmt.errors import InputError
from msdmt.forecast.rows import find_row
from msdmt.model.space import Space, load_space
from msdmt.settings import CONFIGS

DEFAULT_TRIALS = 30


class TuneOptions(OneGame, Fitting):
    writes = ("best.yaml", "trials.csv", "results.csv", "report.html")

    row: str = "msdmt_multi"
    """The row to tune: any that has a network."""
    trials: PositiveInt | None = None
    """Stop when the study has this many trials. Default: 30, or no limit with --minutes."""
    minutes: PositiveFloat | None = None
    """Start no trial after this long."""
    space: NameOrPath = "default"
    """A search space: default, optimiser, or the path of a YAML file."""
    seed: NonNegativeInt = 0
    """Draws the split, the starting weights and the search."""

    @property
    def budget(self) -> int | None:
        return self.trials or (None if self.minutes else DEFAULT_TRIALS)

    @property
    def protocol(self) -> dict[str, object]:
        """The options that test the winner only on what no study has seen."""
        own: dict[str, object] = (
            {"split": "time"} if self.split == "time" else {"test_seed": self.seed}
        )
        return own | self.model_dump(include={"test_seed"}, exclude_none=True)

    def load_space(self) -> Space:
        """The part of the space that changes the row."""
        built_in = {path.stem: path for path in (CONFIGS / "spaces").glob("*.yaml")}
        space = load_space(built_in.get(self.space) or user_path(Path(self.space)))
        relations = list(self.load(self.game).relations)
        row = find_row(self.row, relations)
        if reason := row.unavailable(relations):
            raise InputError(f"{self.row} cannot be tuned, since {reason}. Choose another --row.")
        if not (row.portrait or row.behavior or row.social):
            raise InputError(
                f"{self.row} has no network, so it has nothing to tune. Choose another --row."
            )
        if not (used := {key: among for key, among in space.items() if row.uses(key, relations)}):
            raise InputError(f"The space has no setting that {self.row} uses. Change either one.")
        return used

    def check(self) -> None:
        super().check()
        self.load_space()
