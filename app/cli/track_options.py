"""Options of the commands that track a camera or a video."""

from pathlib import Path
from typing import Annotated

import typer

from ..core import directories
from ..core.errors import FoveateError

Mirrored = Annotated[bool, typer.Option("--mirrored", help="The camera or video shows a mirror image.")]
ProfileOption = Annotated[
    str | None, typer.Option("--profile", metavar="NAME|FILE", help="A saved profile's name, or a profile file.")
]


def resolve_profile(name_or_path: str | None) -> Path | None:
    """Return the file for a `ProfileOption`: an existing file, or else the saved profile with that name."""
    if name_or_path is None:
        return None
    from ..calibration.store import resolve_profile_path

    path = resolve_profile_path(name_or_path, directories.DATA_DIRECTORY / "profiles")
    if not path.is_file():
        raise FoveateError(f"{name_or_path}: no such file, and no saved profile has this name")
    return path
