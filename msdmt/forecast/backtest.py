"""Which earlier cutoffs a forecast may learn from."""

from datetime import date, timedelta

from msdmt.data.cutoffs import usable_cutoffs
from msdmt.data.logs import Logs


def training_cutoffs(logs: Logs, cutoff: date, most: int) -> list[date]:
    """Up to `most` cutoffs whose label windows end by `cutoff`, newest first.

    They are a label window apart, or closer when the logs are too short to hold `most` so.
    """
    label = logs.game.windows.label
    known = [day for day in usable_cutoffs(logs) if day + timedelta(label) <= cutoff]
    stride = min(label, max(1, (len(known) - 1) // max(1, most - 1)))
    return sorted(known, reverse=True)[::stride][:most]
