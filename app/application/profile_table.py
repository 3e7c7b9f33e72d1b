"""The table of saved profiles, which the window and `foveate profiles` both show."""

from collections.abc import Sequence

from ..calibration.store import ProfileEntry

PROFILE_COLUMNS = ("Name", "Saved", "Error", "Camera", "Screen")


def format_profile_row(entry: ProfileEntry) -> tuple[str, ...]:
    """One string for each of `PROFILE_COLUMNS`. The error is the accuracy check's, or else the held-out error."""
    if (header := entry.header) is None:
        return entry.name, "damaged", "", "", ""
    if header.quality:
        error = f"{header.quality.accuracy_cm:.1f} cm"
    else:
        error = "" if header.held_out_error_cm is None else f"{header.held_out_error_cm:.1f} cm, held out"
    screen = "{:g}x{:g} mm".format(*header.setup.screen_mm)
    return entry.name, f"{header.saved:%Y-%m-%d %H:%M}", error, header.setup.camera, screen


def format_profile_table(entries: Sequence[ProfileEntry]) -> str:
    """Aligned columns for a terminal. Control characters in names are replaced."""
    rows = [PROFILE_COLUMNS, *map(format_profile_row, entries)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows)
    return "\n".join("".join(character if character.isprintable() else "?" for character in line) for line in lines)
