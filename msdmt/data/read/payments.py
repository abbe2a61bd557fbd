"""The payments table, as net amounts in one currency."""

import polars as pl

from msdmt.data.game import Payments
from msdmt.errors import InputError

LARGEST_AMOUNT = 1e18


def net_amounts(table: Payments, rows: pl.DataFrame) -> pl.Series:
    """What each of a reader's rows is worth in the currency of the results."""
    amount = rows["amount"] * table.scale
    if "quantity" in rows.columns:
        amount *= rows["quantity"]
    if "currency" in rows.columns:
        amount *= _rates(table, rows["currency"].cast(pl.String).str.to_uppercase().fill_null(""))
    if (amount.abs() > LARGEST_AMOUNT).any():
        raise InputError(
            f"{table.path}: column {table.amount!r} gives an amount over {LARGEST_AMOUNT:g}. "
            "Fix it, or check `payments.scale`."
        )
    return amount


def _rates(table: Payments, currencies: pl.Series) -> pl.Series | float:
    found = currencies.unique().sort().to_list()
    if not table.rates and len(found) <= 1:
        return 1.0
    rates = {name.upper(): rate for name, rate in table.rates.items()}
    if missing := [name for name in found if name not in rates]:
        raise InputError(
            f"{table.path}: column {table.currency!r} holds {', '.join(map(repr, missing[:20]))}, "
            "with no rate to add them up by. Give each one in `payments.rates`, "
            "like {USD: 1, JPY: 0.0067}."
        )
    return currencies.replace_strict(rates, return_dtype=pl.Float64)
