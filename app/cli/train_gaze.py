"""The `foveate train` commands for webcams."""

import json
from pathlib import Path
from typing import Annotated

import typer

from ..session.outputs import refuse_overwriting
from .options import Force
from .progress import show_progress
from .train_options import (
    ALL_CORES,
    Cores,
    Device,
    HeadModel,
    LearningRate,
    Output,
    Seed,
    StartFrom,
    Work,
    require_train_extra,
)

People = Annotated[int, typer.Option(min=1, help="The number of people to render, 32 frames each.")]


def gaze(
    work: Work,
    output: Output,
    head_model: Annotated[Path | None, typer.Option(help="Render people from this ICT face model.")] = None,
    sessions: Annotated[Path | None, typer.Option(help="Fine-tune on the sessions below this directory.")] = None,
    mpii: Annotated[Path | None, typer.Option(help="Fine-tune on this MPIIFaceGaze directory.")] = None,
    leave_out: Annotated[
        list[str] | None, typer.Option(help="A participant to test on; may repeat. [default: one in five]")
    ] = None,
    config: Annotated[
        str, typer.Option(help="foveate: an estimate per eye; single: one for both eyes; paper: the paper's sizes.")
    ] = "foveate",
    people: People = 6000,
    steps: Annotated[int | None, typer.Option(min=0, help="[default: 20000; fine-tuning 2000]")] = None,
    batch_size: Annotated[int, typer.Option(min=16, help="Frames per step; rounded down to a multiple of 8.")] = 64,
    classifier_steps: Annotated[int, typer.Option(min=0, help="Further steps for the eye classifier alone.")] = 500,
    learning_rate: Annotated[float | None, typer.Option(min=0, help="[default: 3e-3; fine-tuning 3e-4]")] = None,
    exact: Annotated[
        bool, typer.Option("--exact", help="Export in 32 bits, which takes twice as long to run.")
    ] = False,
    start_from: StartFrom = None,
    seed: Seed = 0,
    cores: Cores = ALL_CORES,
    device: Device = "cpu",
    force: Force = False,
) -> None:
    """Train FA-iTracker on rendered people, fine-tune it on real ones, or both; and export it."""
    if not (head_model or sessions or mpii):
        raise typer.BadParameter("give --head-model, --sessions or --mpii")
    with require_train_extra():
        from ..training.gaze.recipe import PRODUCER, SHIPPED_WEIGHTS, GazeRecipe, make_model
        from ..training.preparation import check_model_output, initialize_torch
    is_fine_tuning = bool(sessions or mpii)
    recipe = GazeRecipe(
        config=config,
        person_count=people if head_model else 0,
        steps=(2000 if is_fine_tuning else 20000) if steps is None else steps,
        batch_size=batch_size,
        classifier_steps=classifier_steps,
        learning_rate=(3e-4 if is_fine_tuning else 3e-3) if learning_rate is None else learning_rate,
        seed=seed,
        start_from=start_from or (SHIPPED_WEIGHTS if is_fine_tuning and config != "paper" else None),
        sessions=sessions,
        mpii=mpii,
        leave_out=tuple(leave_out or ()),
        exact=exact,
    )
    check_model_output(output, PRODUCER, [recipe.start_from, head_model], force)
    with show_progress() as report_progress:
        results = make_model(recipe, head_model, work, output, initialize_torch(seed, cores, device), report_progress)
    print(json.dumps(results, indent=2))


def calibrator(
    head_model: HeadModel,
    work: Work,
    output: Annotated[Path, typer.Option("--output", "-o", help="The .npz file: models/fpgc_prior.npz.")],
    weights: Annotated[Path | None, typer.Option(help="The gaze network's .npz file. [default: the bundled]")] = None,
    people: People = 6000,
    steps: Annotated[int, typer.Option(min=1, help="Batches of 32 people.")] = 400,
    learning_rate: LearningRate = 1e-4,
    seed: Seed = 0,
    cores: Cores = ALL_CORES,
    device: Device = "cpu",
    force: Force = False,
) -> None:
    """Meta-learn FPGC's starting weights over rendered people."""
    with require_train_extra():
        from ..training.gaze.fpgc_recipe import is_fpgc_prior, make_fpgc_prior
        from ..training.gaze.recipe import SHIPPED_WEIGHTS
        from ..training.loop import Schedule
        from ..training.preparation import initialize_torch
    weights = weights or SHIPPED_WEIGHTS
    refuse_overwriting([head_model, weights], [output], is_fpgc_prior, force)
    schedule = Schedule(steps, learning_rate, seed)
    torch_device = initialize_torch(seed, cores, device)
    with show_progress() as report_progress:
        results = make_fpgc_prior(weights, head_model, people, schedule, work, output, torch_device, report_progress)
    print(json.dumps(results, indent=2))


def mesh(
    source: Annotated[Path, typer.Option(help="A directory that contains MediaPipe 0.10.21's .tflite files.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The mesh's .onnx file; the detectors go beside it.")],
    force: Force = False,
) -> None:
    """Convert MediaPipe's face mesh and both face detectors for ONNX Runtime. Nothing is trained."""
    with require_train_extra():
        from ..training.mesh.convert import convert_face_models
    convert_face_models(source, output, force)


def participant(
    head_model: HeadModel,
    output: Annotated[Path, typer.Option("--output", "-o", help="The .npz file: assets/participant.npz.")],
    seed: Seed = 11,
    force: Force = False,
) -> None:
    """Render a simulated participant."""
    with require_train_extra():
        from ..training.faces.head_model import load_head_model
        from ..training.faces.participant import is_participant_file, render_participant
    refuse_overwriting([head_model], [output], is_participant_file, force)
    render_participant(load_head_model(head_model), seed, output)


COMMANDS = (gaze, calibrator, mesh, participant)
