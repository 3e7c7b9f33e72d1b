"""Writes a session's files. Tables and events are append-only, so an interrupted session is a valid, shorter one."""

import errno
import os
import shutil
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO

from ..core.errors import FoveateError
from ..core.files import wrap_write_errors, write_text
from ..core.table_writing import encode_rows
from . import schema
from .file_names import EVENTS, GAZE, HEADER, LSL_GAZE, SESSION_FILE_PATTERNS, STIMULI, VIDEO_INDEX
from .schema import Event, SessionHeader
from .video_writer import sync_file

type Row = Mapping[str, object]  # by column name; an absent column is empty

_MAX_BUFFERED_ROWS = 1000
_FIRST_ROW_BYTES = 4096


def check_unused_directory(path: Path) -> None:
    with wrap_write_errors(path):
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise FoveateError(f"{path}: already exists, and a session never overwrites files; choose a new directory")


class SessionDirectory:
    """Creates a session in a new or empty directory. Use it from one thread at a time. Its methods raise OSError."""

    def __init__(self, path: Path) -> None:
        check_unused_directory(path)
        self.path = path
        self._created_directory = not path.exists()
        self._exit_stack = ExitStack()
        self._files: dict[str, BinaryIO] = {}
        self._schemas = {
            GAZE: schema.GAZE_SCHEMA,
            LSL_GAZE: schema.TRACE_SCHEMA,
            VIDEO_INDEX: schema.VIDEO_INDEX_SCHEMA,
        }
        self._buffered_rows: dict[str, list[Row]] = {}
        with wrap_write_errors(path):
            path.mkdir(parents=True, exist_ok=True)
            self._get_file(GAZE)  # created exclusively, so that two recorders cannot use the same directory
            self._get_file(EVENTS)

    def write_header(self, header: SessionHeader) -> None:
        """Write or atomically replace the header. Raises FoveateError."""
        write_text(self.path / HEADER, header.model_dump_json(indent=2) + "\n")

    def add_row(self, file_name: str, row: Row) -> None:
        rows = self._buffered_rows.setdefault(file_name, [])
        rows.append(row)
        if len(rows) >= _MAX_BUFFERED_ROWS:
            self.flush()

    def add_event(self, event: Event) -> None:
        self._append_bytes(EVENTS, event.model_dump_json(exclude_none=True).encode() + b"\n")

    def add_stimulus(self, name: str, content: bytes) -> None:
        path = self.path / STIMULI / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content)
        sync_file(path)

    def flush(self) -> None:
        """Flush all buffers to the operating system, so that the data persists if this process terminates."""
        while self._buffered_rows:
            file_name, rows = self._buffered_rows.popitem()
            columns = list(self._schemas[file_name])
            needs_header = self._get_file(file_name).tell() == 0
            self._append_bytes(file_name, encode_rows(columns, (map(row.get, columns) for row in rows), needs_header))
        for file in self._files.values():
            file.flush()

    def sync_to_disk(self) -> None:
        """Flush and fsync every file, so that the data persists after a power failure."""
        self.flush()
        for file in self._files.values():
            os.fsync(file.fileno())

    def close(self) -> None:
        with self._exit_stack:
            self.sync_to_disk()

    def has_frames(self) -> bool:
        """Whether a complete gaze row was written. True if that cannot be determined, so that no data is removed."""
        with suppress(OSError), (self.path / GAZE).open("rb") as file:
            return file.read(_FIRST_ROW_BYTES).count(b"\n") > 1
        return True

    def discard(self) -> None:
        """Remove the files of a session that has no frames, or that can be computed again."""
        with suppress(OSError):
            self._exit_stack.close()
        shutil.rmtree(self.path / STIMULI, ignore_errors=True)
        with suppress(OSError):
            for path in [path for pattern in SESSION_FILE_PATTERNS for path in self.path.glob(pattern)]:
                path.unlink()
            if self._created_directory:
                self.path.rmdir()

    def _get_file(self, name: str) -> BinaryIO:
        if name not in self._files:
            self._files[name] = self._exit_stack.enter_context((self.path / name).open("xb"))
        return self._files[name]

    def _append_bytes(self, name: str, content: bytes) -> None:
        file = self._get_file(name)
        if file.tell() + len(content) > schema.MAX_FILE_BYTES:
            raise OSError(errno.EFBIG, f"{name} has reached the limit of {schema.MAX_FILE_BYTES / 1e6:g} MB")
        file.write(content)
