from pathlib import Path

import pytest

from msdmt.forecast.scoring.monitoring import due
from tests.data.games import day, read, steady


@pytest.mark.parametrize(("until", "cutoffs"), [(12, range(5, 1, -1)), (60, range(53, 23, -1))])
def test_only_the_newest_thirty_scores_with_an_outcome_are_read(tmp_path, until, cutoffs):
    logs = read(tmp_path, {"events.parquet": steady(["a", "b"], until)}, until=day(until))
    kept = [Path(f"{day(n)}.parquet") for n in range(70, 0, -1)]
    assert [file.stem for file in due(kept, logs)] == [str(day(n)) for n in cutoffs]
