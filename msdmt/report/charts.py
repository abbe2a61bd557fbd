"""The style of every figure, and turning a figure into a block of the page."""

import warnings
from base64 import b64encode
from collections.abc import Callable
from functools import wraps
from io import BytesIO
from textwrap import fill
from threading import Lock
from typing import Any, ParamSpec

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from msdmt.report.page import Chart

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#6b7785", "#c9bb1f"]
BLUE, ORANGE, GREEN, RED = COLOURS[:4]
GREY, PALE = "#8794a3", "#d8dee6"
GROUP_COLOURS = [RED, BLUE, GREEN]
"""Of those who churned, stayed and paid."""

_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "figure.constrained_layout.use": True,
    "font.family": ["DejaVu Sans", "sans-serif"],
    "font.size": 9,
    "legend.frameon": False,
    "svg.fonttype": "none",  # the browser draws text, so names in any script show
    "svg.hashsalt": "msdmt",
    "text.parse_math": False,  # `$` in a user's name is a dollar sign
}

_DRAWING = Lock()  # Matplotlib's style is global, and reports are drawn side by side

P = ParamSpec("P")


def chart(draw: Callable[P, tuple[Figure, str]]) -> Callable[P, Chart]:
    """Turn a function that returns a figure (at most 11 inches wide) and a caption into a block."""

    @wraps(draw)
    def block(*args: P.args, **kwargs: P.kwargs) -> Chart:
        svg = BytesIO()
        with _DRAWING, rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure, caption = draw(*args, **kwargs)
            figure.savefig(svg, format="svg", dpi=130, metadata={"Date": None, "Creator": None})
        image = f"data:image/svg+xml;base64,{b64encode(svg.getvalue()).decode()}"
        return Chart(caption=caption, image=image)

    return block


def short(name: str, width: int = 32, lines: int = 1) -> str:
    """A user's name as a label: printable, wrapped, and cut to `lines` of `width` characters."""
    name, most = "".join(c if c.isprintable() else " " for c in name), width * lines
    return fill(name if len(name) <= most else f"{name[: most - 1]}…", width)
