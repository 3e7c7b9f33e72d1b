"""Output paths for commands that take several inputs."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePath

import typer


def build_output_paths(input_paths: Sequence[Path], output_directory: Path, suffix: str = ".csv") -> list[Path]:
    """Mirror the inputs' directory tree under `output_directory`. Inputs with one stem keep their suffix: a.h5.csv."""
    absolute_paths = [Path(os.path.abspath(path)) for path in input_paths]  # noqa: PTH100 (links keep their names)
    relative_paths = strip_common_directory(absolute_paths)
    stem_counts = Counter(str(path.with_suffix("")).lower() for path in relative_paths)
    return [
        output_directory
        / (f"{path}{suffix}" if stem_counts[str(path.with_suffix("")).lower()] > 1 else path.with_suffix(suffix))
        for path in relative_paths
    ]


def strip_common_directory(absolute_paths: Sequence[PurePath]) -> list[PurePath]:
    """Return the paths relative to the deepest directory that contains all of them."""
    for directory in (absolute_paths[0].parent, *absolute_paths[0].parent.parents):
        if all(path.parent.is_relative_to(directory) for path in absolute_paths):
            return [path.relative_to(directory) for path in absolute_paths]
    raise typer.BadParameter("the inputs are on different drives; run the command once for each drive")
