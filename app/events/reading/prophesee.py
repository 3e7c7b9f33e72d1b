"""The `% key value` header of Prophesee's RAW and DAT files, which declares the encoding."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from ...core.format_errors import FileFormatError
from . import dat, raw_evt2, raw_evt3
from .source import Blocks, EventSource, SensorSize

# Events can begin with a percent sign too, so a header line must not contain binary control bytes.
_HEADER = re.compile(rb"(?:% (?!end\r?\n)[^\x00-\x08\x0e-\x1f\n]*\n)*(?:% end\r?\n)?")
_RAW_READERS: dict[str, Callable[[Path, int, Any], Blocks]] = {"2": raw_evt2.read_blocks, "3": raw_evt3.read_blocks}
# Older files name only the camera's plug-in.
_SENSOR_PX_BY_PLUGIN = {"genx320": (320, 320), "gen3": (640, 480), "gen4": (1280, 720), "imx636": (1280, 720)}


def open_source(path: Path, prefix: bytes) -> EventSource | None:
    """None if `prefix`, the file's first bytes, is not that of a Prophesee file."""
    match = _HEADER.match(prefix)
    if not match or not match[0]:
        return None
    start_offset = match.end()
    header = match[0].decode("latin-1").lower()
    default_sensor_px = next((size for name, size in _SENSOR_PX_BY_PLUGIN.items() if f"plugin_{name}" in header), None)
    if prefix[start_offset : start_offset + 2] in dat.SIGNATURES:
        if re.search(r"^% version [01]\b", header, re.M):
            raise FileFormatError("is a DAT file older than version 2, which cannot be read")
        if not re.search(r"^% (evt|format) ", header, re.M) or path.suffix.lower() == ".dat":
            return EventSource(
                "DAT", partial(dat.read_blocks, path, start_offset + 2), _parse_sensor_size(header), default_sensor_px
            )
    if encoding := re.search(r"^% (?:evt |format evt)([\d.]+)", header, re.M):
        version = encoding[1].removesuffix(".0")
        if version not in _RAW_READERS:
            raise FileFormatError(f"is encoded as EVT{version}; only EVT2 and EVT3 can be read")
        return EventSource(
            f"EVT{version}",
            partial(_RAW_READERS[version], path, start_offset),
            _parse_sensor_size(header),
            default_sensor_px,
        )
    if path.suffix.lower() == ".raw":
        raise FileFormatError("has a header that does not declare whether it is EVT2 or EVT3")
    return None


def _parse_sensor_size(header: str) -> SensorSize | None:
    if geometry := re.search(r"geometry (\d{1,9})x(\d{1,9})", header):
        return int(geometry[1]), int(geometry[2])
    width, height = (re.search(rf"\b{side}[ =](\d{{1,9}})", header) for side in ("width", "height"))
    return (int(width[1]), int(height[1])) if width and height else None
