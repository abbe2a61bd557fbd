"""The payments table, as net amounts in one currency."""

import polars as pl

from msdmt.data.game import Payments
from msdmt.data.reading.values import BadValue, text
from msdmt.errors import InputError

LARGEST_AMOUNT = 1e18


def check_currencies(table: Payments, column: pl.Series, seen: set[str]) -> None:
    """Add a batch's currencies, or else its amounts' signs, to `seen`. Several need their rates."""
    found = text(column.unique()).str.to_uppercase().fill_null("")
    seen.update(found if table.currency else found.str.extract(r"(\p{Sc})").drop_nulls())
    missing = sorted(seen - set(map(str.upper, table.rates)))[:20]
    if missing and (table.rates or len(seen) > 1):
        raise BadValue(
            f"column {column.name} holds {' and '.join(map(repr, missing))}, with no rate to add "
            "them up by. Set `payments.currency`, and `payments.rates` like {USD: 1, JPY: 0.0067}."
        )


def net_amounts(table: Payments, rows: pl.DataFrame) -> pl.Series:
    """What each of a reader's rows is worth in the currency of the results."""
    amount = rows["amount"] * table.scale * rows.get_column("quantity", default=1)
    if rates := {name.upper(): rate for name, rate in table.rates.items()}:
        currencies = rows["currency"].cast(pl.String).str.to_uppercase().fill_null("")
        amount *= currencies.replace_strict(rates, return_dtype=pl.Float64)
    if (amount.abs() > LARGEST_AMOUNT).any():
        raise InputError(
            f"{table.path}: column {table.amount!r} gives an amount over {LARGEST_AMOUNT:g}. "
            "Fix it, or check `payments.scale`."
        )
    return amount
