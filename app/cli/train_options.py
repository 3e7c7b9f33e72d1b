"""Options common to the `foveate train` commands."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import typer

from ..core.errors import FoveateError

ALL_CORES = os.cpu_count() or 1

HeadModel = Annotated[Path, typer.Option(help="The ICT face model: upstream's FaceXModel directory, or a packed .npz.")]
Work = Annotated[Path, typer.Option(help="A directory for training data and checkpoints. Run again to resume.")]
Output = Annotated[
    Path, typer.Option("--output", "-o", help="The .onnx file; its weights are saved beside it as .npz.")
]
StartFrom = Annotated[Path | None, typer.Option(help="Initial weights, such as the .npz in models/.")]
LearningRate = Annotated[float, typer.Option(min=0)]
Seed = Annotated[int, typer.Option(min=0)]
Device = Annotated[Literal["cpu", "cuda"], typer.Option(help="Where to train.")]
Cores = Annotated[int, typer.Option(min=1)]


@contextmanager
def require_train_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise FoveateError(f'training needs {error.name}: in the checkout, run pip install ".[train]"') from error
