"""Reads the manifest of `foveate import`: one row per participant."""

import re
from dataclasses import dataclass
from pathlib import Path

from ..core.errors import FoveateError
from ..core.format_errors import FileFormatError
from ..core.screen import Screen
from ..core.sizes import parse_screen_mm, parse_size_px
from ..core.table_reading import open_table
from ..session.schema import normalize_participant_code
from .enrollment import check_code

COLUMNS = ("participant", "video", "log", "screen_px", "screen_mm")
MAX_FILE_BYTES = 20_000_000
MAX_ASPECT_RATIO_MISMATCH = 1.35  # a browser's viewport has a wider aspect ratio; a larger factor is an invalid size


@dataclass(frozen=True)
class ManifestEntry:
    participant: str
    video_path: Path
    log_path: Path
    screen_px: tuple[int, int]
    screen_mm: tuple[float, float]
    attributes: dict[str, str]


def read_manifest(path: Path) -> tuple[list[ManifestEntry], list[FoveateError]]:
    """Return the valid rows, and an error for each invalid row. Paths are relative to the manifest."""
    entries, errors = [], []
    line_numbers_by_key: dict[object, int] = {}
    with open_table(path, COLUMNS, MAX_FILE_BYTES) as table:
        for line_number, cells, attributes in table.read_records(*COLUMNS):
            try:
                entry = _parse_entry(path.parent, dict(zip(COLUMNS, cells, strict=True)), attributes)
                keys = {"participant": normalize_participant_code(entry.participant), "video": entry.video_path}
                for column, key in keys.items():
                    if (first_line_number := line_numbers_by_key.setdefault(key, line_number)) != line_number:
                        raise FoveateError(f"has the same {column} as line {first_line_number}")
                entries.append(entry)
            except FoveateError as error:
                errors.append(FoveateError(f"{path}: line {line_number}: {error}"))
        if not entries and not errors:
            raise FileFormatError("has no participants")
    return entries, errors


def _parse_entry(directory: Path, cells: dict[str, str], attributes: dict[str, str]) -> ManifestEntry:
    if empty_columns := [column for column, text in cells.items() if not text]:
        raise FoveateError(f"{empty_columns[0]} is empty")
    try:
        screen_px = parse_size_px(cells["screen_px"])
    except FoveateError as error:
        raise FoveateError(f"screen_px: {error}") from error
    try:
        screen = Screen(*parse_screen_mm(cells["screen_mm"]))
    except FoveateError as error:
        raise FoveateError(f"screen_mm: {error}") from error
    mismatch = screen_px[0] / screen_px[1] / (screen.width_mm / screen.height_mm)
    if max(mismatch, 1 / mismatch) > MAX_ASPECT_RATIO_MISMATCH:
        raise FoveateError(f"screen_px {cells['screen_px']} and screen_mm {cells['screen_mm']} differ in aspect ratio")
    video_path, log_path = (_resolve_file(directory, column, cells[column]) for column in ("video", "log"))
    screen_mm = screen.width_mm, screen.height_mm
    return ManifestEntry(check_code(cells["participant"]), video_path, log_path, screen_px, screen_mm, attributes)


def _resolve_file(directory: Path, column: str, text: str) -> Path:
    path = directory / re.sub(r"\\+", "/", text)  # a manifest from Windows may be imported elsewhere
    if not path.is_file():
        raise FoveateError(f"{column}: {path}: no such file")
    return path.resolve()
