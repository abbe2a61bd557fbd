"""Formatting numbers for readers."""

MISSING = "n/a"


def money(value: float, sign: str = "") -> str:
    """In the game's own currency, whose name is not known."""
    return f"{value:{sign},.{0 if abs(value) >= 100 else 2}f}"


def plain(value: float | None) -> str:
    """Whole from 10 up; below that, two significant digits."""
    if value is None:
        return MISSING
    return f"{value:,.0f}" if abs(value) >= 10 else f"{value:.2g}"


def exact(value: float | None) -> str:
    """A count, or an amount to the cent."""
    if value is None:
        return "unavailable"
    return f"{value:,.2f}" if isinstance(value, float) else f"{value:,}"


def percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.095 else f"{share:.0%}"
