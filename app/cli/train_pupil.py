"""The `foveate train` commands for event cameras."""

from pathlib import Path
from typing import Annotated

import typer

from .options import Force
from .progress import show_progress
from .train_options import ALL_CORES, Cores, Device, LearningRate, Output, Seed, StartFrom, Work, require_train_extra

_CONFIG_HELP = "foveate; paper, for the paper's larger point clouds; pepnet; pepnet-paper; fixed-windows; or no-lstm."


def pupil(
    work: Work,
    output: Output,
    etrack: Annotated[Path | None, typer.Option(help="An .npz of real E-Track windows to train on too.")] = None,
    recordings: Annotated[Path | None, typer.Option(help="A 3ET+ or SEET directory to train on too.")] = None,
    config: Annotated[str, typer.Option(help=_CONFIG_HELP)] = "foveate",
    eyes: Annotated[int, typer.Option(min=1, help="Simulated eyes for the encoder, 1.5 s each.")] = 2000,
    steps: Annotated[int, typer.Option(min=0, help="Training steps of the encoder.")] = 20_000,
    sequence_eyes: Annotated[int, typer.Option(min=1, help="Simulated eyes for the LSTM, 10 s each.")] = 300,
    sequence_steps: Annotated[int, typer.Option(min=0, help="Training steps of the inter-sample LSTM.")] = 3000,
    batch_size: Annotated[int, typer.Option(min=2, help="Windows per step; a quarter as many sequences.")] = 32,
    learning_rate: LearningRate = 3e-3,
    start_from: StartFrom = None,
    seed: Seed = 0,
    device: Device = "cpu",
    cores: Cores = ALL_CORES,
    force: Force = False,
) -> None:
    """Simulate event recordings of eyes, train FAPNet or PEPNet on them, and export it."""
    with require_train_extra():
        from ..events.model import PRODUCER
        from ..training.preparation import check_model_output, get_config, initialize_torch
        from ..training.pupil.config import CONFIGS
        from ..training.pupil.recipe import PupilRecipe, train_pupil_model
    recipe = PupilRecipe(
        config=get_config(CONFIGS, config),
        eye_count=eyes,
        step_count=steps,
        sequence_eye_count=sequence_eyes,
        sequence_step_count=sequence_steps,
        batch_size=batch_size,
        learning_rate=learning_rate,
        seed=seed,
        etrack_path=etrack,
        recordings_directory=recordings,
        initial_weights_path=start_from,
    )
    check_model_output(output, PRODUCER, [start_from, etrack], force)
    with show_progress() as report_progress:
        train_pupil_model(recipe, work, output, initialize_torch(seed, cores, device), cores, report_progress)


def sample_eye(
    output: Annotated[Path, typer.Option("--output", "-o", help="The .h5 file; its labels are saved beside it.")],
    seconds: Annotated[float, typer.Option(min=0.1, max=600)] = 8,
    seed: Seed = 1,
    force: Force = False,
) -> None:
    """Simulate a labeled event recording of an eye."""
    from ..training.eyes.to_file import write_simulated_recording

    write_simulated_recording(output, seconds, seed, force)


COMMANDS = (pupil, sample_eye)
