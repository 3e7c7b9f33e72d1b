"""Gaze samples as JSON objects, one per line."""

import errno
import json
import math
from collections.abc import Callable
from typing import BinaryIO

from ..core.errors import FoveateError
from ..tracking.sample import GazeSample
from ..tracking.sinks import FrameResult

_DECIMAL_COUNT = 5
_READER_CLOSED_ERRNOS = (errno.EPIPE, errno.ECONNRESET, errno.EINVAL)  # Windows reports a closed pipe as EINVAL


def encode_sample(frame_index: int, sample: GazeSample, **extra_fields: float) -> str:
    """An object with the gaze CSV's columns. Unmeasured fields are null."""
    fields = {name: _encode_value(value) for name, value in (vars(sample) | extra_fields).items()}
    return json.dumps({"frame": frame_index} | fields, separators=(",", ":"), allow_nan=False)


def _encode_value(value: object) -> object:
    if isinstance(value, float):
        return round(value, _DECIMAL_COUNT) if math.isfinite(value) else None
    return value


class JsonOutput:
    """Writes to an unbuffered file. `frame` skips the frames that were dropped while the reader was slow."""

    def __init__(self, file: BinaryIO, on_reader_closed: Callable[[], None]) -> None:
        self._file = file
        self._frame_index = -1
        self._on_reader_closed = on_reader_closed

    def publish(self, result: FrameResult) -> None:
        self._frame_index += 1 + (result.frame.dropped if self._frame_index >= 0 else 0)
        try:
            self._file.write(encode_sample(self._frame_index, result.sample).encode() + b"\n")
        except OSError as error:
            if error.errno not in _READER_CLOSED_ERRNOS:
                raise FoveateError(f"standard output cannot be written: {error.strerror}") from error
            self._on_reader_closed()

    def list_clients(self) -> list[str]:
        return []

    def close(self) -> None:
        """The file belongs to the caller."""
