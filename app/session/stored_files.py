"""Readers for the JSON, JSON Lines and CSV files of a session. An unterminated last line is a partial write."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import BaseModel, ValidationError

from ..core.errors import FoveateError, format_validation_error
from ..core.files import read_text, wrap_read_errors
from .schema import MAX_FILE_BYTES, MAX_LINE_BYTES, TableSchema

MAX_JSON_BYTES = 100_000_000
MAX_MAGNITUDE = 1e7
_MAX_PARTIAL_WRITE_BYTES = 1_000_000  # a power failure can leave the unsynchronized end of a file as zero bytes
_POLARS_TYPES = {int: pl.Int64, float: pl.Float64, str: pl.String}


def read_json[Model: BaseModel](path: Path, model: type[Model]) -> Model:
    try:
        return model.model_validate_json(read_text(path, MAX_JSON_BYTES))
    except ValidationError as error:
        raise FoveateError(f"{path}: is damaged: {format_validation_error(error)}") from error


def read_json_lines(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield the line number and the object of each complete, non-empty line."""
    with wrap_read_errors(path, MAX_FILE_BYTES), path.open("rb") as file:
        for line_number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES + 1), b""), 1):
            if len(line) > MAX_LINE_BYTES:
                raise FoveateError(f"{path}: line {line_number} exceeds the limit of {MAX_LINE_BYTES / 1e6:g} MB")
            if not line.endswith(b"\n") or line.isspace():
                continue
            try:
                content = json.loads(line)
            except ValueError, RecursionError:
                content = None
            if not isinstance(content, dict):
                raise FoveateError(f"{path}: line {line_number} is damaged: it is not a JSON object")
            yield line_number, content


def read_table(path: Path, schema: TableSchema, required: TableSchema | None = None) -> pl.DataFrame:
    """Read the columns of `schema`, which includes `time_s`. An absent column is null, unless it is `required`."""
    column_types = {name: _POLARS_TYPES[column_type] for name, column_type in schema.items()}
    content = _read_complete_lines(path)
    if not content:
        return pl.DataFrame(schema=column_types)
    stored_names = content[: content.index(b"\n")].decode("utf-8-sig", "replace").strip().replace('"', "").split(",")
    if missing_columns := [name for name in required or schema if name not in stored_names]:
        raise FoveateError(f"{path}: is damaged, or another program saved it: it has no column {missing_columns[0]}")
    stored_types = {name: column_types[name] for name in column_types if name in stored_names}
    try:
        table = pl.read_csv(content, columns=list(stored_types), schema_overrides=stored_types, infer_schema=False)
    except pl.exceptions.PolarsError as error:
        raise FoveateError(f"{path}: is damaged, or another program saved it: {str(error).splitlines()[0]}") from error
    if table["time_s"].has_nulls():
        table = table.filter(~pl.all_horizontal(pl.all().is_null()))
    if table["time_s"].has_nulls():
        raise FoveateError(f"{path}: is damaged: a row has no time_s")
    # Polars orders NaN above every number.
    if table.select(pl.any_horizontal((pl.col(pl.Float64).abs() > MAX_MAGNITUDE).any())).item():
        raise FoveateError(
            f"{path}: is damaged: a cell is not a number between -{MAX_MAGNITUDE:g} and {MAX_MAGNITUDE:g}"
        )
    return table.select(
        name if name in stored_types else pl.lit(None, column_types[name]).alias(name) for name in column_types
    )


def _read_complete_lines(path: Path) -> bytes:
    with wrap_read_errors(path, MAX_FILE_BYTES), path.open("rb") as file:
        tail_offset = file.seek(max(0, file.seek(0, os.SEEK_END) - _MAX_PARTIAL_WRITE_BYTES))
        tail_length = file.read().rfind(b"\n") + 1
        file.seek(0)
        if tail_offset and not (tail_length and file.readline(_MAX_PARTIAL_WRITE_BYTES).endswith(b"\n")):
            raise FoveateError(f"{path}: is damaged: a line exceeds {_MAX_PARTIAL_WRITE_BYTES / 1e6:g} MB")
        file.seek(0)
        return file.read(tail_offset + tail_length)
