"""The totals of each day that the audit judges. Shards hold whole players, so theirs add up."""

import polars as pl

from msdmt.data.days import day_range
from msdmt.data.logs import Logs

MULTIPLES = (2, 3)


def summarise_days(logs: Logs) -> pl.DataFrame:
    """A row for every day of the log."""
    player, day, events = pl.col("player"), pl.col("day"), pl.col("events")
    again = player.eq_missing(player.shift())
    totals = [
        logs.scan(f"daily-{shard}")
        .filter(events > 0)
        .select("day", "events", new=~again, returned=again & (day.diff().dt.total_days() == 1))
        .group_by("day")
        .agg(
            pl.sum("new", "returned"),
            *((events % n == 0).sum().alias(f"multiples of {n}") for n in MULTIPLES),
            players=pl.len(),
            log_events=events.log().sum(),
        )
        for shard in range(logs.contents.shards)
    ]
    if logs.payments is not None:
        totals.append(logs.payments.lazy().group_by("day").agg(payers=player.n_unique()))
    if logs.portrait is not None and logs.game.portrait and logs.game.portrait.day:
        totals.append(logs.portrait.group_by("day").agg(portraits=pl.len()))
    summed = pl.concat(totals, how="diagonal").group_by("day").agg(pl.all().cast(pl.Float64).sum())
    days = pl.DataFrame({"day": day_range(logs.first_day, logs.until)})
    return days.join(summed.collect(), "day", "left", maintain_order="left").fill_null(0)
