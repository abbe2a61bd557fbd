"""What the check report's sections share: a colour for each group, and how values are spelled."""

from msdmt.report.charts import COLOURS

BLUE, _, GREEN, RED = COLOURS[:4]
PALE = "#d8dee6"
GROUP_COLOURS = [RED, BLUE, GREEN]


def percent(share: float, _position: object = None) -> str:
    return f"{100 * share:g}%"


def figure_text(value: float | None) -> str:
    if value is None:
        return "unavailable"
    return f"{value:,.2f}" if isinstance(value, float) else f"{value:,}"


def short(name: str, length: int = 32) -> str:
    name = "".join(c if c.isprintable() else " " for c in name)
    return name if len(name) <= length else name[: length - 1] + "…"
