"""Errors that a parser raises without knowing its file's path."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import FoveateError
from .files import wrap_read_errors


class FileFormatError(Exception):
    """Invalid content. The message follows the file's path, as in "eye.csv: has no events"."""


class TruncatedFileError(FileFormatError):
    """The rest of the file is unreadable, but the content before it is valid."""


@contextmanager
def wrap_format_errors(path: Path, max_bytes: float = math.inf) -> Iterator[None]:
    """As `wrap_read_errors`, and convert `FileFormatError` to a `FoveateError` that names `path`."""
    try:
        with wrap_read_errors(path, max_bytes):
            yield
    except FileFormatError as error:
        raise FoveateError(f"{path}: {error}") from error
