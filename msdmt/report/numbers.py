"""Numbers as readers see them."""

from collections.abc import Mapping

MISSING = "n/a"
_IN_MONEY = ("rmse", "mae")


def money(value: float, sign: str = "") -> str:
    """In the game's own currency, whose name is not known."""
    return f"{value:{sign},.{0 if abs(value) >= 100 else 2}f}"


def plain(value: float | None) -> str:
    """Whole from 10 up; below that, two significant digits."""
    if value is None:
        return MISSING
    return f"{value:,.0f}" if abs(value) >= 10 else f"{value:.2g}"


def metric(scores: Mapping[str, float], name: str) -> str:
    if name not in scores:
        return MISSING
    return money(scores[name]) if name in _IN_MONEY else f"{scores[name]:.3f}"
