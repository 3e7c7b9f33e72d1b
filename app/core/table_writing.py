"""The table writer. Missing values are empty, and no text is written in a form that a spreadsheet would evaluate."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched
from pathlib import Path

import polars as pl

from .files import write_atomically

DECIMAL_COUNT = 5
_BATCH_ROW_COUNT = 20_000
# A formula starts with an operator. A lone operator or a number, such as + or -1e3, is harmless.
_FORMULA = r"^\s*[=+\-@]"
_HARMLESS = r"^\s*([=+\-@]+|[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?)\s*$"


def encode_table(table: pl.DataFrame, separator: str = ",", missing: str = "", header: bool = True) -> bytes:
    """UTF-8 lines. Text that starts like a formula is prefixed with an apostrophe, as spreadsheets mark text."""
    table = table.with_columns(
        _encode_text(pl.col(pl.String, pl.Enum, pl.Categorical).cast(pl.String), separator),
        pl.col(pl.Boolean).cast(pl.Int8),
        _encode_floats(pl.col(pl.Float32, pl.Float64).cast(pl.Float64)),
    )
    names = pl.DataFrame({"name": table.columns}, {"name": pl.String}).select(_encode_text(pl.col("name"), separator))
    header_line = separator.join(names["name"].fill_null("")) + "\n" if header else ""
    rows = table.write_csv(
        separator=separator, null_value=missing, include_header=False, float_scientific=False, quote_style="never"
    )
    return (header_line + rows).encode()


def encode_rows(columns: Sequence[str], rows: Iterable[Iterable[object]], header: bool = True) -> bytes:
    """As `encode_table`, for rows of Python values."""
    table = _build_table(columns, rows)
    while True:
        try:
            return encode_table(table, header=header)
        except KeyboardInterrupt:
            # Polars raises it on every thread that runs a query. A session's writer thread must finish its rows.
            if threading.current_thread() is threading.main_thread():
                raise


def write_table(
    path: Path, table: pl.DataFrame | Iterable[pl.DataFrame], separator: str = ",", missing: str = ""
) -> None:
    """Write a table, or consecutive parts of one, in bounded memory. The file appears only when it is complete."""
    with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
        header = True
        for part in [table] if isinstance(table, pl.DataFrame) else table:
            for offset in range(0, max(len(part), 1), _BATCH_ROW_COUNT):
                file.write(encode_table(part.slice(offset, _BATCH_ROW_COUNT), separator, missing, header))
                header = False


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """As `write_table`, for rows of Python values. `rows` is first read after `path` was found to be writable."""

    def build_parts() -> Iterator[pl.DataFrame]:
        yield _build_table(columns, [])
        for batch in batched(rows, _BATCH_ROW_COUNT, strict=False):
            yield _build_table(columns, batch)

    write_table(path, build_parts())


def _build_table(columns: Sequence[str], rows: Iterable[Iterable[object]]) -> pl.DataFrame:
    values = list(zip(*rows, strict=True)) or [()] * len(columns)
    return pl.DataFrame([_build_column(name, column) for name, column in zip(columns, values, strict=True)])


def _build_column(name: str, values: Sequence[object]) -> pl.Series:
    if any(isinstance(value, str) for value in values):  # a StrEnum would become an enum column without nulls
        return pl.Series(name, [None if value is None else _escape_surrogates(value) for value in values], pl.String)
    return pl.Series(name, values, strict=False)


def _escape_surrogates(value: object) -> str:
    """A file name that is not UTF-8 contains lone surrogates, which Polars rejects."""
    return str(value).encode(errors="backslashreplace").decode()


def _encode_floats(numbers: pl.Expr) -> pl.Expr:
    rounded = numbers.fill_nan(None).round(DECIMAL_COUNT)
    return pl.when(rounded == 0).then(rounded.abs()).otherwise(rounded)  # no negative zero


def _encode_text(text: pl.Expr, separator: str) -> pl.Expr:
    is_formula = text.str.contains(_FORMULA) & ~text.str.contains(_HARMLESS)
    text = pl.when(is_formula).then(text.str.replace("^", "'")).when(text != "").then(text)
    if separator == "\t":  # few readers of tab-separated files support quoted line breaks
        text = text.str.replace_all(r"[\t\r\n]", " ")
    # A spreadsheet that splits at a delimiter other than `separator` must not find a formula after it.
    needs_quotes = text.str.contains(r'["\r\n]|[,;]\s*[=+\-@]' if separator == "\t" else r'["\r\n\t,;]')
    quoted = text.str.replace_all('"', '""').str.replace("^", '"').str.replace("$", '"')
    return pl.when(needs_quotes).then(quoted).otherwise(text)
