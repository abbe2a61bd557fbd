"""Showing a result as a table, in a notebook or a terminal."""

from html import escape

import polars as pl

_STYLE = pl.Config(
    tbl_rows=30, tbl_hide_column_data_types=True, float_precision=3, apply_on_context_enter=True
)


class ShownAsTable:
    """A dataclass that inherits this needs `repr=False`."""

    def _shown(self) -> tuple[str, pl.DataFrame, bool]:
        """A title, the table, and whether the result is simulated."""
        raise NotImplementedError

    def _titled(self) -> tuple[str, pl.DataFrame]:
        title, table, simulated = self._shown()
        return (f"{title} (simulated)" if simulated else title), table

    def __repr__(self) -> str:
        title, table = self._titled()
        with _STYLE:
            return f"{title}\n{table}"

    def _repr_html_(self) -> str:
        title, table = self._titled()
        with _STYLE:
            return f"<p><b>{escape(title)}</b></p>{table._repr_html_()}"
