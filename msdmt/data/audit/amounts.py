"""Money that cannot be added up, and single payments that dwarf the rest."""

import re
from collections.abc import Mapping

import numpy as np
import polars as pl

from msdmt.data.audit.findings import Findings, refusal
from msdmt.data.audit.stretches import best_stretch
from msdmt.data.game import Payments

_CURRENCY = re.compile(
    "AED|ARS|AUD|BDT|BRL|CAD|CHF|CLP|CNY|COP|CZK|DKK|EGP|EUR|GBP|HKD|HUF|IDR|ILS|INR|JPY|KRW|KZT|"
    "MXN|MYR|NGN|NOK|NZD|PEN|PHP|PKR|PLN|RMB|RON|RUB|SAR|SEK|SGD|THB|TRY|TWD|UAH|USD|VND|ZAR|"
    "[$€£¥₩₽₹]"
)
_CODE = re.compile(f"[A-Z]{{3}}|{_CURRENCY.pattern}")
_UNIT_CHANGE = 6
"""No sale moves every price by this factor."""
_UNITS = (100, 1000, 1_000_000)
_PAYERS = 5
"""Forecasts withstand the wild payments of this many accounts."""
_OTHER_CURRENCY, _FAR = 60, 100
_OUTLYING = 20
_NAMED = 3


def refuse_unnamed_currencies(table: Payments, others: Mapping[str, set[str]]) -> None:
    """`others` has the values of the short text columns that game.yaml does not name."""
    converted = any(code in table.amount.upper() for code in ("USD", "EUR", "GBP"))
    if table.currency or converted:
        return
    for name, values in others.items():
        # One well-known code shows that the other three-letter words are currencies too.
        codes = sorted(filter(_CODE.fullmatch, values))
        if any(map(_CURRENCY.fullmatch, codes)) and len(codes) > max(1, len(values) / 2):
            raise refusal(
                "payments",
                "currencies",
                f"column {name!r} holds {', '.join(codes[:5])}, so the amounts may be in several "
                "currencies, unless they were converted",
                f"Set `payments.currency` to {name!r} and give `payments.rates`",
            )


def refuse_mixed_units(payments: pl.DataFrame) -> None:
    purchases = payments.select("player", "day", "amount").filter(pl.col("amount") > 0)
    if purchases.is_empty():
        return
    signs = (_change_of_unit, _second_unit, _second_price_list, _far_cluster)
    for cause in filter(None, (sign(purchases) for sign in signs)):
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
        stretch = best_stretch(payers * (sign * (sizes - usual) - np.log(_UNIT_CHANGE) / 2))
        if not len(dates := days["day"][stretch]):
            continue
        inside = pl.col("day").is_between(dates[0], dates[-1])
        odd, rest = paid.filter(inside), paid.filter(~inside)
        if min(odd["player"].n_unique(), rest["player"].n_unique()) < 2 * _PAYERS:
            continue
        levels = odd["size"].to_numpy().mean(), rest["size"].to_numpy().mean()
        sides = purchases.filter(inside), purchases.filter(~inside)
        replaced = _prices_vanish(*sides) and _prices_vanish(*reversed(sides))
        if sign * (levels[0] - levels[1]) > np.log(_UNIT_CHANGE) and replaced:
            return (
                f"the typical purchase is {np.exp(levels[0]):,.2f} from {dates[0]} to {dates[-1]}, "
                f"and {np.exp(levels[1]):,.2f} on the other days"
            )
    return None


def _prices_vanish(own: pl.DataFrame, other: pl.DataFrame) -> bool:
    """Whether the usual prices of some days are rare on others. Beside a new pack, they go on."""
    usual = pl.col("amount").is_between(*np.quantile(own["amount"], [0.25, 0.75]))
    here, there = (len(rows.filter(usual)) / rows["day"].n_unique() for rows in (own, other))
    return there < 0.4 * here


def _second_unit(purchases: pl.DataFrame) -> str | None:
    """A price list that appears again in cents or micros, and makes much of the revenue."""
    prices = purchases["amount"].unique()
    for unit in _UNITS:
        twins = prices.filter((prices / unit).round(6).is_in(prices.round(6).implode()))
        # Prices such as 1, 5, 100 and 500 are twins by chance, unless most of the list has one.
        odd = (twins / 10 ** twins.log10().floor()).round(6) % 1 != 0
        if len(twins) < 2 or (odd.sum() < 2 and len(twins) < 0.75 * (len(prices) - len(twins))):
            continue
        if _matters(scaled := purchases.filter(pl.col("amount").is_in(twins.implode())), purchases):
            large = scaled["amount"].mode().sort()[0]
            return (
                f"{len(scaled):,} purchases are exactly {unit:,} times another price, such as "
                f"{large:,.10g} beside {large / unit:,.10g}"
            )
    return None


def _second_price_list(purchases: pl.DataFrame) -> str | None:
    """Players with far higher prices of their own, as in yen. Whales buy what others do."""
    typical = pl.col("amount").log().mean().exp()
    payers = purchases.group_by("player").agg(typical)
    usual = np.median(payers["amount"])
    rich = pl.col("player").is_in(payers.filter(pl.col("amount") > 15 * usual)["player"].implode())
    theirs, prices = purchases.filter(rich), purchases.filter(~rich)["amount"].unique()
    if theirs["player"].n_unique() < 2 * _PAYERS or not _matters(theirs, purchases):
        return None
    amounts, level = theirs["amount"], theirs.select(typical).item()
    listed = 3 <= amounts.n_unique() <= len(amounts) / 3
    apart = 20 * amounts.is_in(prices.implode()).sum() < len(amounts)
    if listed and apart and level > _OTHER_CURRENCY * usual:
        return (
            f"{theirs['player'].n_unique():,} players pay only prices that nobody else does, such "
            f"as {amounts.mode().sort()[0]:,.2f} where {usual:,.2f} is typical"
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
