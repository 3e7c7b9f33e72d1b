"""Meta-learns FPGC's initial weights from rendered examples and a gaze network, and saves them."""

import math
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch

from ...calibration.fpgc import MAP_OUTPUT_LAYER
from ...calibration.fpgc_prior import PRIOR_PREFIX
from ...core.files import write_atomically
from ...core.progress import ProgressCallback
from ..checkpoint import compute_run_id
from ..faces.samples import FRAMES_PER_SESSION, SESSIONS_PER_PERSON
from ..loop import Schedule
from .dataset import load_examples
from .fpgc_meta_learning import Episodes, MetaLearner, build_episodes, train_meta_learner
from .network import create_network
from .recipe import render_people

TEST_FRACTION = 0.05  # of the people
MAX_TEST_PEOPLE = 200
TEST_CALIBRATION_FRAMES = 10


def make_fpgc_prior(
    gaze_weights: Path,
    head_model: Path,
    person_count: int,
    schedule: Schedule,
    work: Path,
    output: Path,
    device: torch.device,
    report: ProgressCallback,
) -> dict[str, object]:
    """Write the prior to `output`. Returns the error on held-out people, before and after meta-learning."""
    network = create_network("foveate", gaze_weights).to(device)
    shards = render_people(head_model, person_count, schedule.seed, network.crop_px, work, report)
    torch.manual_seed(schedule.seed)
    episodes = build_episodes(
        network, load_examples(shards).to(device), FRAMES_PER_SESSION, SESSIONS_PER_PERSON * FRAMES_PER_SESSION
    )
    test_count = min(MAX_TEST_PEOPLE, math.ceil(TEST_FRACTION * len(episodes)))
    learner = MetaLearner(episodes.maps.shape[2:], schedule.seed).to(device)
    initial_error_cm = _measure_error_cm(learner, episodes[:test_count])
    checkpoint = work / f"checkpoint-{compute_run_id((person_count, schedule), gaze_weights)}.npz"
    for step in train_meta_learner(learner, episodes[test_count:], schedule, checkpoint):
        report("Meta-learning FPGC", step, schedule.steps)
    with write_atomically(output) as temporary_path:
        np.savez_compressed(temporary_path, allow_pickle=False, **learner.to_prior().to_arrays())
    return {
        "people": len(episodes),
        "held_out_error_before_cm": initial_error_cm,
        "held_out_error_cm": _measure_error_cm(learner, episodes[:test_count]),
    }


def is_fpgc_prior(path: Path) -> bool:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as file:
        return f"{PRIOR_PREFIX}{MAP_OUTPUT_LAYER}.npy" in file.namelist()
    return False


@torch.no_grad()
def _measure_error_cm(learner: MetaLearner, episodes: Episodes) -> float:
    torch.manual_seed(0)
    return round(learner.forward(episodes, TEST_CALIBRATION_FRAMES).item() / 10, 2)
