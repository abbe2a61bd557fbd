"""The payments table: each order once, by a known player, and whether it is a renewal."""

from collections import defaultdict
from dataclasses import dataclass

import polars as pl

from msdmt.data.days import DAY, INSTANT, MINUTE, game_days
from msdmt.data.game import Game, Payments
from msdmt.data.read.payments import net_amounts
from msdmt.data.read.players import Aliases, KnownPlayers
from msdmt.data.read.repeats import PART, with_part, without_overlaps, without_resent
from msdmt.data.read.tables import Reader

_WEEKS = [7, 14]
_MONTHS = [*range(27, 33), *range(89, 94), *range(180, 186), *range(364, 368)]
_MOST_CODES = 200


@dataclass(frozen=True)
class Orders:
    rows: pl.DataFrame
    """player, time, day, amount, renewal, and `rest`, a hash of the unnamed columns."""
    codes: dict[str, set[str]]
    """The values of the unnamed columns that hold short codes."""


def read_orders(
    game: Game, table: Payments, reader: Reader, aliases: Aliases, known: KnownPlayers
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
    empty = pl.DataFrame(schema={"player": pl.String, "time": INSTANT, **kinds})
    rows = pl.concat(batches or [empty], how="vertical_relaxed").cast({"player": pl.String})
    # A refund may bear its order's id.
    rows = rows.with_columns(refund=pl.col("amount") < 0)
    rows = without_resent(reader, rows, scope=["refund"])
    if len(reader.parts) > 1:
        tied = rows.select("player", "time").is_duplicated().arg_true()
        rows = without_overlaps(reader, rows, tied)
    rows = rows.select("player", "time", game_days(game, rows["time"]), "amount", "rest")
    return Orders(_with_renewals(rows.sort("player", "time", "amount")), dict(codes))


def _with_renewals(rows: pl.DataFrame) -> pl.DataFrame:
    """A renewal comes a billing period after the player's last charge, or last of its amount."""
    same, amount = ["player", "amount"], pl.col("amount")
    micros = pl.col("time").to_physical()
    rows = rows.with_columns(any=micros.diff().over("player"), same=micros.diff().over(same))
    days, same_days = ((pl.col(gap) / DAY).round().cast(pl.Int64) for gap in ("any", "same"))

    def punctual(gap: str, days: pl.Expr) -> pl.Expr:
        return (pl.col(gap) - days * DAY).abs() <= 61 * MINUTE  # the clocks may have changed

    # A week between two purchases is a common chance, unless it is to the hour or happens again.
    rows = rows.with_columns(weekly=same_days.is_in(_WEEKS))
    weekly = pl.col("weekly") & (punctual("same", same_days) | pl.col("weekly").shift().over(same))
    timed = pl.col("time").dt.time().n_unique() > 2
    repriced = timed & punctual("any", days) & days.is_in(_WEEKS + _MONTHS)
    renewal = (weekly | same_days.is_in(_MONTHS) | repriced) & (amount > 0)
    return rows.with_columns(renewal=renewal.fill_null(False)).drop("any", "same", "weekly")
