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
        currencies = rows["currency"].cast(pl.String).str.to_uppercase().fill_null("")
        found, rates = sorted(currencies.unique()), {c.upper(): r for c, r in table.rates.items()}
        if (rates or len(found) > 1) and (missing := [c for c in found if c not in rates][:20]):
            raise InputError(
                f"{table.path}: column {table.currency!r} holds {', '.join(map(repr, missing))}, "
                "with no rate to add them up by. Give each one in `payments.rates`, "
                "like {USD: 1, JPY: 0.0067}."
            )
        amount *= currencies.replace_strict(rates, return_dtype=pl.Float64) if rates else 1
    if (amount.abs() > LARGEST_AMOUNT).any():
        raise InputError(
            f"{table.path}: column {table.amount!r} gives an amount over {LARGEST_AMOUNT:g}. "
            "Fix it, or check `payments.scale`."
        )
    return amount
