"""Detects a file's format from its signature, or from its suffix if the format has no signature."""

import codecs
from pathlib import Path

from ...core.format_errors import FileFormatError, wrap_format_errors
from ..file_options import EVENT_FILE_SUFFIXES, TimeUnit
from . import aerdat, prophesee, text
from .label_files import has_label_file_name
from .recording import EventRecording
from .source import EventSource, SensorSize, UnknownFormatError

_PREFIX_BYTES = 65_536


def open_recording(
    path: Path, sensor_px: SensorSize | None = None, time_unit: TimeUnit | None = None
) -> EventRecording:
    """Read the header and the first events.

    `sensor_px` overrides the file's width and height. `time_unit` applies to text files that declare no unit.
    """
    with wrap_format_errors(path):
        return EventRecording(path, _open_source(path, time_unit), sensor_px)


def find_recordings(directory: Path) -> list[Path]:
    """The event files in `directory` and its subdirectories, sorted. Hidden files, labels and other text are omitted.

    A corrupt event file is included, so that opening it reports the error.
    """
    return [
        path
        for path in sorted(directory.rglob("*"))
        if path.suffix.lower() in EVENT_FILE_SUFFIXES
        and not any(part.startswith(".") for part in path.relative_to(directory).parts)
        and not has_label_file_name(path)
        and path.is_file()
        and _has_event_format(path)
    ]


def _has_event_format(path: Path) -> bool:
    try:
        _open_source(path, TimeUnit.MICROSECONDS)
    except (FileFormatError, OSError) as error:
        return not isinstance(error, UnknownFormatError)
    return True


def _open_source(path: Path, time_unit: TimeUnit | None) -> EventSource:
    if not path.is_file():
        raise FileFormatError("is a directory, not an event file" if path.is_dir() else "is not a regular file")
    with path.open("rb") as file:
        prefix = file.read(_PREFIX_BYTES)
    suffix = path.suffix.lower()
    if not prefix:
        raise FileFormatError("is empty")
    if prefix.startswith(b"\x89HDF") or suffix in (".h5", ".hdf5"):
        from . import hdf5

        return hdf5.open_source(path)
    if prefix.startswith(b"#!AER-DAT"):
        from . import aedat4

        return aedat4.open_source(path)
    if suffix == ".aerdat":
        return aerdat.open_source(path)
    if source := prophesee.open_source(path, prefix):
        return source
    if b"\0" not in prefix or prefix.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return text.open_source(path, time_unit)
    raise UnknownFormatError(
        "is not in a known event format: HDF5, .aerdat, AEDAT 4, Prophesee RAW or DAT, text or CSV"
    )
