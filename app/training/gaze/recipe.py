"""Trains the network and its eye classifier on renders or recordings, and exports an ONNX file."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import torch

from ...core.errors import FoveateError
from ...core.onnx_model import get_bundled_model_path
from ...core.progress import ProgressCallback
from ...gaze.features import EYE_PROBABILITY_THRESHOLD
from ..checkpoint import compute_run_id, save_checkpoint
from ..examples import EXAMPLE_VERSION
from ..loop import Schedule
from ..onnx_file import save_onnx
from .dataset import Examples, load_examples
from .export import export_network
from .eye_classifier import train_eye_classifier
from .metrics import Evaluation
from .network import FAiTracker, create_network
from .quantize import quantize_model
from .recordings import prepare_recordings
from .trainer import train_gaze

PRODUCER = "foveate train gaze"
SHIPPED_WEIGHTS = get_bundled_model_path("fa_itracker").with_suffix(".npz")
MIN_BLINK_FRAMES = 20


@dataclass(frozen=True)
class GazeRecipe:
    """All options that affect the trained weights."""

    config: str
    person_count: int
    steps: int
    batch_size: int
    classifier_steps: int
    learning_rate: float
    seed: int
    start_from: Path | None
    sessions: Path | None
    mpii: Path | None
    leave_out: tuple[str, ...]
    exact: bool


def make_model(
    recipe: GazeRecipe,
    head_model: Path | None,
    work_directory: Path,
    output_path: Path,
    device: torch.device,
    report_progress: ProgressCallback,
) -> dict[str, object]:
    """Write the model to `output_path` and its weights to an .npz file. Returns the held-out metrics."""
    network = create_network(recipe.config, recipe.start_from).to(device)
    recordings, held_out_people = prepare_recordings(
        recipe.sessions, recipe.mpii, recipe.leave_out, work_directory, network.crop_px, report_progress
    )
    shards = []
    if head_model:
        shards = render_people(
            head_model, recipe.person_count, recipe.seed, network.crop_px, work_directory, report_progress
        )
    examples = load_examples(shards, recordings).to(device)
    real_test_set = examples[examples.is_held_out & examples.is_real]
    initial_error_deg = Evaluation.run(network, real_test_set).compute_error_deg() if recordings else None

    # The eye classifier reads the eye maps. Without blinks to retrain it, those maps must not change.
    blink_count = int((examples.mask_blinks() & ~examples.is_held_out).sum())
    freeze_eyes = blink_count < MIN_BLINK_FRAMES and not head_model
    if freeze_eyes and not recipe.start_from:
        raise FoveateError(f"{blink_count} blink frames are too few to train from random weights; add --head-model")
    network.eye_branch.requires_grad_(not freeze_eyes)
    settings = (replace(recipe, classifier_steps=0, exact=False), recordings, EXAMPLE_VERSION)
    checkpoint_path = work_directory / f"checkpoint-{compute_run_id(settings, recipe.start_from)}.npz"
    schedule = Schedule(recipe.steps, recipe.learning_rate, recipe.seed)
    for step in train_gaze(network, examples, schedule, recipe.batch_size, checkpoint_path):
        report_progress("Training gaze", step, recipe.steps)
    for step in train_eye_classifier(network, examples, 0 if freeze_eyes else recipe.classifier_steps, recipe.seed):
        report_progress("Training the eye classifier", step, recipe.classifier_steps)

    results = _evaluate_on_renders(network, examples) if shards else {}
    if recordings:
        results |= {
            "recorded_frames": int(examples.is_real.sum()),
            "eye_branch": "frozen, for lack of blinks" if freeze_eyes else "trained",
            "left_out": held_out_people,
            "left_out_error_before_deg": initial_error_deg,
            "left_out_error_deg": Evaluation.run(network, real_test_set).compute_error_deg(),
        }
    save_checkpoint(output_path.with_suffix(".npz"), network.cpu())
    model = export_network(network)
    save_onnx(model if recipe.exact else quantize_model(model, examples), output_path, PRODUCER)
    return results


def render_people(
    head_model: Path,
    person_count: int,
    seed: int,
    crop_px: int,
    work_directory: Path,
    report_progress: ProgressCallback,
) -> list[Path]:
    """Render missing shards in `work_directory`, with one process per PyTorch thread. Return all shard paths."""
    from ..faces.shards import PEOPLE_PER_SHARD, render_shards  # only rendering needs OpenGL

    directory = work_directory / f"renders-v{EXAMPLE_VERSION}-{crop_px}px-seed{seed}"
    shard_count = math.ceil(person_count / PEOPLE_PER_SHARD)
    shards = []
    for shard in render_shards(head_model, directory, shard_count, seed, crop_px, torch.get_num_threads()):
        shards.append(shard)
        report_progress("Rendering", len(shards), shard_count)
    return shards


def _evaluate_on_renders(network: FAiTracker, examples: Examples) -> dict[str, object]:
    evaluation = Evaluation.run(network, examples[examples.is_held_out & ~examples.is_real])
    return {
        "renders": int((~examples.is_real).sum()),
        "held_out_error_deg": evaluation.compute_error_deg(),
        "held_out_error_by_group_deg": evaluation.compute_error_by_group_deg(),
        "held_out_eye_recall": evaluation.compute_eye_recall(EYE_PROBABILITY_THRESHOLD),
    }
