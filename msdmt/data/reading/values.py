"""What the text of a cell means: an id, a name or a number.

A series here is named with its column's name in quotes, which Polars cannot take for a pattern.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress

import polars as pl

from msdmt.data.codes import distinct

MISSING = ["", "NULL", "null", "NaN", "nan", "NA", "N/A", "n/a", "#N/A", r"\N", "None", "<NA>"]

_FORMS = {
    ".": r"^[+-]?(\d{1,3}(,\d{2,3})*,\d{3}|\d*)(\.\d*)?([eE][+-]?\d+)?$",
    ",": r"^[+-]?(\d{1,3}(\.\d{3})+|\d*)(,\d*)?([eE][+-]?\d+)?$",
}
_UNCLEAR = 'where the mark may set off thousands or decimals. Set `decimal` to "." or ",".'
_EITHER = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"


class BadValue(ValueError):
    """A cell that cannot be read. The table's reader adds which file it is in."""


def refuse(values: pl.Series, bad: pl.Series, problem: str) -> None:
    if bad.any():
        raise BadValue(f"column {values.name} holds {str(values.filter(bad)[0])[:80]!r}, {problem}")


def decoded(values: pl.Series) -> pl.Series:
    """Binary values as the text that they spell or, if they are true binary, in hex."""
    with suppress(pl.exceptions.PolarsError):
        spelled = values.cast(pl.String)
        if not spelled.str.contains(r"[\p{Cc}--\s]").any():
            return spelled
    return values.bin.encode("hex")


def text(values: pl.Series) -> pl.Series:
    """Trimmed text, null where blank. A whole number is spelled without `.0`."""
    if values.dtype.is_nested():
        raise BadValue(f"column {values.name} is nested. Name a field in it, with a dot.")
    clean = values.cast(pl.String).str.strip_chars()
    if (clean.str.len_bytes() != clean.str.len_chars()).any():  # ASCII has only one form
        clean = clean.str.normalize("NFC")
    if clean.str.contains(".0", literal=True).any():
        clean = clean.str.replace(r"^(-?\d+)\.0+$", "$1")
    return clean.replace("", None)


def present(values: pl.Series) -> pl.Series:
    """Trimmed text, with each way of writing "no value" as null."""
    clean = values.cast(pl.String).str.strip_chars()
    missing = clean.is_in(MISSING).fill_null(False)
    return clean.set(missing, None) if missing.any() else clean


def ids(values: pl.Series) -> pl.Series:
    if values.dtype.is_integer():
        return values.cast(pl.String)
    lost = "an id whose last digits were lost as a float. Export the ids as text."
    if values.dtype.is_float():
        values = values.fill_nan(None)
        refuse(values, values.abs() >= 2 ** (24 if values.dtype == pl.Float32 else 53), lost)
    clean = present(text(values))
    refuse(values, clean.str.contains(r"^-?\d([.,]\d+)?[eE]\+\d+$"), lost)
    return clean


def keys(values: pl.Series) -> pl.Series:
    """Ids that are too many to code. Where all are plain integers they stay so, for speed."""
    if values.dtype == pl.String:
        whole = values.cast(pl.Int64, strict=False)
        values = whole if whole.cast(pl.String).equals(values) else values
    return values if values.dtype.is_integer() else ids(values)


def coded(values: pl.Series, clean: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """`clean(values)` as a categorical, having cleaned each distinct value once."""
    if values.dtype in (pl.String, pl.Null):
        values = values.cast(pl.Categorical)
    coded_already = values.dtype == pl.Categorical()
    quick = coded_already or (values.dtype in (pl.Int32, pl.Int64) and (values >= 0).all())
    seen = distinct(values) if quick else values.unique().drop_nulls()
    cleaned = clean(seen).cast(pl.Categorical)
    if coded_already and cleaned.equals(seen):
        return values
    codes, seen = values.to_physical(), seen.to_physical()
    if quick and len(seen):
        least, most = seen.sort().gather([0, -1])
        if (size := most - least + 1) < 16 * len(codes):  # a look-up is quicker than hashing
            return cleaned.clear(size).scatter(seen - least, cleaned).gather(codes - least)
    return codes.replace_strict(seen, cleaned, default=None)


def _bare(values: pl.Series) -> pl.Series:
    """Without currency signs and spacing, and with an accountant's (1.50) or 1.50- as -1.50."""
    bare = present(values).str.normalize("NFKC").str.replace(r"^(.*)-$", "-$1")
    bare = bare.str.replace_all(r"[\p{Sc}\s'\u{2019}]", "")
    return bare.str.replace(r"^\((.*)\)$", "-$1").str.replace(r"^\u{2212}", "-")


def is_one_of(values: pl.Series, options: list[str]) -> pl.Series:
    seen = values.unique()
    have, wanted = (text(x).fill_null("").str.to_lowercase() for x in (seen, pl.Series(options)))
    return values.is_in(seen.filter(have.is_in(wanted.implode())).implode(), nulls_equal=True)


class DecimalMark:
    """The one decimal mark of a table, judged from all that has been read of it."""

    def __init__(self, declared: str | None) -> None:
        self._declared, self.semicolons = declared, False
        # An example of each mark: in the table ("") and, before three digits, in each column.
        self._shown: defaultdict[str, dict[str, str]] = defaultdict(dict)

    def of(self, columns: Iterable[pl.Series]) -> str:
        texts = (column for column in columns if column.dtype == pl.String and not self._declared)
        unclear, settled = [], False
        for column in filter(len, (each.filter(each.str.contains(r"[.,]\d")) for each in texts)):
            values = _bare(column.unique(maintain_order=True))
            either, three = values.str.contains(_EITHER), values.str.contains(r"^\D?\d+.\d{3}$")
            for mark, pattern in _FORMS.items():
                marked = values.str.contains(pattern) & values.str.contains(mark, literal=True)
                settled |= self._show("", mark, values.filter(marked & ~either))
                self._show(column.name, mark, values.filter(marked & three))
            unclear.append(values.filter(either))
        for values in () if settled else unclear:
            self._show("", ".", values.filter(~values.str.contains(",") & (not self.semicolons)))
            refuse(values, values.is_not_null() & (not self._shown[""]), _UNCLEAR)
        return self._declared or next(iter(self._shown[""]), ".")

    def _show(self, where: str, mark: str, values: pl.Series) -> bool:
        self._shown[where].update((mark, example) for example in values.head(1))
        if len(shown := self._shown[where]) > 1:
            raise BadValue(
                f"{shown['.']!r} and {shown[',']!r} (column {values.name}) differ in their decimal "
                "mark. Export the table with one mark or, if one is no decimal, set `decimal`."
            )
        return len(values) > 0


def numbers(values: pl.Series, decimal: str) -> pl.Series:
    """Float64, null where a value is missing or no number."""
    if values.dtype == pl.Float32:  # through text, so that 4.99 stays 4.99
        values = values.cast(pl.String).cast(pl.Float64)
    if values.dtype.is_numeric() or values.dtype in (pl.Boolean, pl.Null):
        return values.cast(pl.Float64).fill_nan(None)
    if decimal == ".":
        plain = values.cast(pl.String).cast(pl.Float64, strict=False)
        if plain.null_count() == values.null_count():
            return plain.fill_nan(None)
    bare = _bare(values)
    digits = bare.str.replace_all("," if decimal == "." else r"\.", "").str.replace(",", ".")
    read = digits.cast(pl.Float64, strict=False)
    return read.set(~(bare.str.contains(_FORMS[decimal]) | read.is_infinite()), None)


def strict_numbers(values: pl.Series, decimal: str) -> pl.Series:
    read = numbers(values, decimal)
    odd = values.filter(~read.is_finite().fill_null(False))
    problem = f"which is no finite number with {decimal!r} as its decimal mark. Fix it."
    refuse(odd, present(odd).is_not_null(), problem)
    return read
