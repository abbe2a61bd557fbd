"""The payments table: each order once, by a known player, and whether it is a renewal."""

from collections import defaultdict
from dataclasses import dataclass

import polars as pl

from msdmt.data.codes import as_enum, codes_of, distinct, positions
from msdmt.data.days import DAY, INSTANT, MINUTE, game_days
from msdmt.data.game import Game, Payments
from msdmt.data.reading.currency import net_amounts
from msdmt.data.reading.players import AliasMap, KnownPlayers
from msdmt.data.reading.repeats import (
    PART,
    with_part,
    without_copies,
    without_overlaps,
    without_resent,
)
from msdmt.data.reading.tables import Reader

_WEEKS = [7, 14]
_MONTHS = [*range(27, 33), *range(89, 94), *range(180, 186), *range(364, 368)]
_MOST_CODES = 200


@dataclass(frozen=True)
class Orders:
    rows: pl.DataFrame
    """player, time, day, amount, renewal; `rest`, a hash of the unnamed columns; and `series`, a
    number for each player and amount. By player and time."""
    codes: dict[str, set[str]]
    """The values of the unnamed columns that hold short codes."""


def read_payments(
    game: Game, table: Payments, reader: Reader, aliases: AliasMap, known: KnownPlayers
) -> Orders:
    batches, codes = [], defaultdict[str, set[str]](set)
    for rows, others in reader.batches(others=True):
        rest = pl.repeat(0, len(rows), dtype=pl.UInt64, eager=True)
        for name, column in others.items():
            rest += column.hash().zip_with(column.is_not_null(), rest * 0)
            if (
                column.dtype in (pl.String, pl.Categorical, pl.Enum)
                and len(codes[name]) < _MOST_CODES
            ):
                text = column.unique().drop_nulls().cast(pl.String).str.strip_chars()
                codes[name].update(text.filter(text != "").head(_MOST_CODES).str.to_uppercase())
        rows = known.respell(reader, aliases.merge(reader, rows))
        rows = rows.with_columns(amount=net_amounts(table, rows), rest=rest)
        batches.append(with_part(reader, rows.select(pl.col("^(player|time|amount|id|rest)$"))))
    kinds = {"amount": pl.Float64, "rest": pl.UInt64, PART: pl.UInt8}
    empty = pl.DataFrame(schema={"player": pl.Categorical, "time": INSTANT, **kinds})
    rows = pl.concat(batches or [empty], how="vertical_relaxed")
    # Codes in text order sort far faster than text.
    ids = distinct(rows["player"]).sort()
    places = pl.Series(positions(codes_of(rows["player"]), ids))
    rows = rows.with_columns(player=as_enum(ids.cast(pl.String)).gather(places))
    # A refund may bear its order's id.
    rows = rows.with_columns(refund=pl.col("amount") < 0)
    rows = without_resent(reader, rows, scope=["refund"])
    if len(reader.parts) > 1:
        rows = rows.sort("player", "time")
        tied = rows.select("player", "time").is_duplicated().arg_true()
        rows = without_overlaps(reader, rows, tied)
    rows = rows.select("player", "time", "amount", "rest").sort(pl.all())
    rows = _with_renewals(without_copies(reader, rows))
    rows = rows.insert_column(2, game_days(game, rows["time"]))
    return Orders(rows.cast({"player": pl.String}), dict(codes))


def _with_renewals(rows: pl.DataFrame) -> pl.DataFrame:
    """A renewal comes a billing period after the player's last charge, or last of its amount."""
    player, amount, time = pl.col("player"), pl.col("amount"), pl.col("time")
    micros, same_player = time.to_physical(), player == player.shift()
    same_series = (same_player & (amount == amount.shift())).fill_null(False)
    rows = rows.with_row_index("row").with_columns(any=pl.when(same_player).then(micros.diff()))
    series = rows.select("row", player.to_physical(), amount, time).sort(player, amount, "row")
    series = series.select(
        "row", series=(~same_series).cum_sum(), same=pl.when(same_series).then(micros.diff())
    )
    days, same_days = ((pl.col(gap) / DAY).round().cast(pl.Int64) for gap in ("any", "same"))

    def punctual(gap: str, days: pl.Expr) -> pl.Expr:
        # The clocks may have changed.
        return (pl.col(gap) - days * DAY).abs() <= 61 * MINUTE

    timed = rows["time"].dt.time().n_unique() > 2
    # A week between two purchases is a common chance, unless it is to the hour or happens again.
    weekly = same_days.is_in(_WEEKS) & punctual("same", same_days)
    roughly = same_days.is_in([week + late for week in _WEEKS for late in (-1, 0, 1)])
    # So is any other period, unless it is both.
    exact = punctual("same", same_days) & (same_days > 0) & timed
    steady = exact & exact.shift() & (same_days == same_days.shift())
    billed = same_days.is_in(_MONTHS) | weekly | (roughly & roughly.shift()) | steady
    series = series.select("row", "series", billed=billed).sort("row").drop("row")
    repriced = punctual("any", days) & days.is_in(_WEEKS + _MONTHS) & timed
    renewal = ((pl.col("billed") | repriced) & (amount > 0)).fill_null(False)
    return rows.hstack(series).with_columns(renewal=renewal).drop("row", "any", "billed")
