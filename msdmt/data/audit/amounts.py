"""Money that cannot be added up, and single payments that dwarf the rest."""

import re
from collections.abc import Mapping

import numpy as np
import polars as pl

from msdmt.data.audit.findings import Findings, refusal
from msdmt.data.game import Payments

_CURRENCY = re.compile(
    "AED|ARS|AUD|BDT|BRL|CAD|CHF|CLP|CNY|COP|CZK|DKK|EGP|EUR|GBP|HKD|HUF|IDR|ILS|INR|JPY|KRW|KZT|"
    "MXN|MYR|NGN|NOK|NZD|PEN|PHP|PKR|PLN|RMB|RON|RUB|SAR|SEK|SGD|THB|TRY|TWD|UAH|USD|VND|ZAR|"
    "[$€£¥₩₽₹]"
)
_UNIT_CHANGE = 8
"""No sale or new pack moves the typical purchase by this factor."""
_UNITS = (100, 1000, 1_000_000)
_PAYERS = 5
"""Forecasts withstand the wild payments of this many accounts."""
_FAR = 100
_OUTLYING = 20
_NAMED = 3


def refuse_unnamed_currencies(table: Payments, others: Mapping[str, set[str]]) -> None:
    """`others` has the values of the short text columns that game.yaml does not name."""
    converted = any(code in table.amount.upper() for code in ("USD", "EUR", "GBP"))
    if table.currency or converted:
        return
    for name, values in others.items():
        if len(codes := sorted(filter(_CURRENCY.fullmatch, values))) > 1 and 2 * len(codes) > len(
            values
        ):
            raise refusal(
                "payments",
                "currencies",
                f"column {name!r} holds {', '.join(codes[:5])}, so the amounts may be in several "
                "currencies, unless they were converted",
                f"Set `payments.currency` to {name!r} and give `payments.rates`",
            )


def refuse_mixed_units(payments: pl.DataFrame) -> None:
    purchases = payments.filter(pl.col("amount") > 0)
    if purchases.is_empty():
        return
    if cause := _change_of_unit(purchases) or _second_unit(purchases) or _far_cluster(purchases):
        raise refusal(
            "payments",
            "amounts",
            f"{cause}, as if some amounts were in another unit or currency",
            "Export them all in one unit, which `payments.scale` converts, or name the column "
            "that tells them apart as `payments.currency` and give `payments.rates`",
        )


def _change_of_unit(purchases: pl.DataFrame) -> str | None:
    """Days on which the typical purchase is far from that of the other days."""
    size = pl.col("amount").log()
    # Each payer counts once a day, so that no single account can set a day's level.
    paid = purchases.group_by("day", "player").agg(size=size.median())
    days = paid.group_by("day").agg(size=pl.mean("size"), payers=pl.len()).sort("day")
    if len(days) < 2:
        return None
    sizes, payers = days["size"].to_numpy(), days["payers"].to_numpy()
    usual = np.median(np.repeat(sizes, payers))
    for sign in (1, -1):
        evidence = np.r_[0, (payers * (sign * (sizes - usual) - np.log(_UNIT_CHANGE) / 2)).cumsum()]
        stop = int((evidence - np.minimum.accumulate(evidence)).argmax())
        start = int(evidence[: stop + 1].argmin())
        if stop == start:
            continue
        inside = pl.col("day").is_between(days["day"][start], days["day"][stop - 1])
        odd, rest = paid.filter(inside), paid.filter(~inside)
        if min(odd["player"].n_unique(), rest["player"].n_unique()) < 2 * _PAYERS:
            continue
        # Quartiles, since a new cheap pack or a few whales move only one end.
        shifts = np.subtract(*(np.quantile(part["size"], [0.25, 0.75]) for part in (odd, rest)))
        levels = odd["size"].to_numpy().mean(), rest["size"].to_numpy().mean()
        if sign * (levels[0] - levels[1]) > np.log(_UNIT_CHANGE) and all(sign * shifts > 1):
            return (
                f"the typical purchase is {np.exp(levels[0]):,.2f} from {days['day'][start]} to "
                f"{days['day'][stop - 1]}, and {np.exp(levels[1]):,.2f} on the other days"
            )
    return None


def _second_unit(purchases: pl.DataFrame) -> str | None:
    """A price list that appears again in cents or micros, and makes much of the revenue."""
    amount = purchases["amount"]
    for unit in _UNITS:
        scaled = purchases.filter(
            (amount / unit).round(6).is_in(amount.round(6).unique().implode())
        )
        if _matters(scaled, purchases) and scaled["amount"].n_unique() > 1:
            large = scaled["amount"].mode().sort()[0]
            return (
                f"{len(scaled):,} purchases are exactly {unit:,} times another price, such as "
                f"{large:,.10g} beside {large / unit:,.10g}"
            )
    return None


def _far_cluster(purchases: pl.DataFrame) -> str | None:
    """Amounts with nothing near them. Real whales' lead up from everybody else's."""
    prices = purchases["amount"].filter(purchases["amount"] >= purchases["amount"].median())
    prices = prices.unique().sort()
    for jump in np.flatnonzero(np.diff(np.log(prices.to_numpy())) > np.log(_FAR)).tolist():
        below, above = prices[jump : jump + 2]
        if _matters(far := purchases.filter(pl.col("amount") >= above), purchases):
            rest = f"the rest of {below:,.2f} or less"
            return f"{len(far):,} purchases are of {above:,.2f} or more, and {rest}"
    return None


def _matters(some: pl.DataFrame, purchases: pl.DataFrame) -> bool:
    several = some["player"].n_unique() > _PAYERS
    return several and 5 * some["amount"].sum() > purchases["amount"].sum()


def name_outliers(payments: pl.DataFrame, findings: Findings) -> None:
    """They stay in the logs, since a whale's look the same. Forecasts limit their influence."""
    sizes = payments["amount"].abs()
    sizes = sizes.filter(sizes > 0).sort(descending=True)
    if len(sizes) < 4 * _PAYERS:
        return
    large = sizes[max(len(sizes) // 100, _PAYERS)]
    outliers = payments.filter(pl.col("amount").abs() > _OUTLYING * large)
    if outliers.is_empty():
        return
    outliers = outliers.sort(-pl.col("amount").abs(), "time", "player")
    shown = outliers.select("amount", "day", "player").head(_NAMED).rows()
    findings.notes.append(
        f"payments: amounts over {_OUTLYING} times a large one ({large:,.2f}) are kept, "
        f"{len(outliers):,} in all. The largest: "
        + "; ".join(f"{amount:,.2f} on {day} by {player!r}" for amount, day, player in shown)
        + "."
    )
    if (share := float(outliers["amount"].abs().sum()) / float(sizes.sum())) > 0.1:
        findings.warnings.append(
            f"Outlying payments make {share:.0%} of all revenue; the largest is {shown[0][0]:,.2f} "
            f"on {shown[0][1]}. They count in totals and errors, but do not move other players' "
            "forecasts. Leave out a test account with `payments.exclude`."
        )
