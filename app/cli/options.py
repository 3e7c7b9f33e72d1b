"""Options common to several commands."""

from pathlib import Path
from typing import Annotated

import typer

Force = Annotated[bool, typer.Option("--force", help="Replace an existing file that this command did not write.")]
Model = Annotated[Path | None, typer.Option(help="A model made by `foveate train gaze`, instead of the bundled one.")]
SessionPath = Annotated[Path, typer.Argument(metavar="SESSION", help="A session directory.")]
