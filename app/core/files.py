"""File input and output, with errors that name the file."""

import math
import os
import re
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import TracebackType
from typing import Self, TextIO

from .errors import FoveateError


class OutputTransaction:
    """Replaces several files together. After any failure, no file has changed and no new directory remains."""

    def __init__(self) -> None:
        self._staged_files: dict[Path, tuple[Path, bool]] = {}
        self._created_directories: list[Path] = []

    def __enter__(self) -> Self:
        return self

    def stage(self, path: Path, exclusive: bool = False) -> Path:
        """Return an empty temporary file that becomes `path` when the block ends.

        With `exclusive`, the transaction fails if `path` exists by then.
        """
        with wrap_write_errors(path):
            with suppress(FileNotFoundError):  # any other error, such as an overlong name, is reported now
                if not stat.S_ISREG(path.stat().st_mode):
                    raise FoveateError(f"{path}: cannot be written: it is not a regular file")
            destination = path.resolve()
            self._created_directories += [parent for parent in destination.parents if not parent.exists()]
            destination.parent.mkdir(parents=True, exist_ok=True)
            temporary_path = destination.with_name(f".foveate-{secrets.token_hex(4)}{path.suffix}")
            self._staged_files[temporary_path] = destination, exclusive
            temporary_path.touch(0o600 if destination.exists() else 0o666)
        return temporary_path

    def __exit__(self, error_type: type[BaseException] | None, *_: BaseException | TracebackType | None) -> None:
        is_committed = False
        try:
            if error_type is None:
                self._commit()
                is_committed = True
        finally:
            for temporary_path in self._staged_files:
                with suppress(OSError):
                    temporary_path.unlink()
            if not is_committed:
                for directory in sorted(self._created_directories, reverse=True):
                    with suppress(OSError):
                        directory.rmdir()

    def _commit(self) -> None:
        for temporary_path, (destination, _) in self._staged_files.items():
            with wrap_write_errors(destination):
                with temporary_path.open("r+b") as file:
                    os.fsync(file.fileno())
                if destination.exists():
                    shutil.copymode(destination, temporary_path)
        backups = []
        with ExitStack() as rollback:
            for destination in sorted(
                destination for destination, exclusive in self._staged_files.values() if exclusive
            ):
                with wrap_write_errors(destination):
                    destination.touch(exist_ok=False)
                rollback.callback(destination.unlink, missing_ok=True)
            for file_number, (temporary_path, (destination, exclusive)) in enumerate(self._staged_files.items(), 1):
                with wrap_write_errors(destination):
                    if not destination.exists():
                        rollback.callback(destination.unlink, missing_ok=True)
                    elif not exclusive and file_number < len(self._staged_files):
                        # A later replacement can fail, such as that of a locked file.
                        backups.append(destination.replace(temporary_path.with_name(f"{temporary_path.name}.old")))
                        rollback.callback(backups[-1].replace, destination)
                    temporary_path.replace(destination)
            rollback.pop_all()
        for backup in backups:
            with suppress(OSError):
                backup.unlink()


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary file that replaces `path`, and takes its mode, when the block ends without an error."""
    with OutputTransaction() as transaction, wrap_write_errors(path):
        yield transaction.stage(path)


@contextmanager
def wrap_write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FoveateError(f"{path}: cannot be written: {error.strerror or error}") from error


@contextmanager
def wrap_read_errors(path: Path, max_bytes: float = math.inf) -> Iterator[None]:
    try:
        if path.stat().st_size > max_bytes:
            raise FoveateError(f"{path}: is larger than the limit of {max_bytes / 1e6:g} MB")
        yield
    except OSError as error:
        raise FoveateError(f"{path}: cannot be read: {error.strerror or error}") from error
    except UnicodeDecodeError as error:
        raise FoveateError(f"{path}: is not UTF-8 text; save it as UTF-8") from error


@contextmanager
def open_text(path: Path, max_bytes: int, errors: str = "strict") -> Iterator[TextIO]:
    """Open UTF-8 text, with or without a byte order mark."""
    with wrap_read_errors(path, max_bytes), path.open(encoding="utf-8-sig", errors=errors) as file:
        yield file


def read_text(path: Path, max_bytes: int) -> str:
    with open_text(path, max_bytes) as file:
        return file.read(max_bytes)


def write_text(path: Path, text: str) -> None:
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8")


def sanitize_file_name(text: str, default: str) -> str:
    """The part of `text` that is safe in a file name on any system, or `default` if there is none."""
    return re.sub(r"[^A-Za-z0-9]+", "-", text)[:24].strip("-") or default
