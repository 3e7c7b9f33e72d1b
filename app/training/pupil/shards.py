"""Simulated training data, generated in parallel and cached on disk in shards."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator

from ...core.files import write_atomically
from ...events.windows import STEP_US, split_into_windows
from ..checkpoint import compute_run_id
from ..eyes.distractors import simulate_distractor
from ..eyes.sensor import SENSOR_PX
from ..eyes.simulator import simulate_eye
from .config import CloudConfig
from .dataset import WindowLabels, WindowSet, build_window_set, sample_windowing

_EYES_PER_DISTRACTOR = 5
_DISTRACTOR_DURATION_FRACTION = 0.2  # nearly all of a distractor's windows are keyframes
_MARGIN_S = 0.05  # simulated after the last window, which extends into the future


@dataclass(frozen=True)
class Split:
    seed_stream: int
    duration_s: float
    eyes_per_shard: int


ENCODER_SPLIT = Split(seed_stream=0, duration_s=1.5, eyes_per_shard=50)
# The sequence model needs separate eyes: the encoder is more accurate on its training set than at inference.
SEQUENCE_SPLIT = Split(seed_stream=1, duration_s=10, eyes_per_shard=10)


@dataclass(frozen=True)
class Shard:
    split: Split
    cloud: CloudConfig
    seed: int
    eye_indices: range

    def get_path(self, work_directory: Path) -> Path:
        return work_directory / "pupil-shards" / f"{compute_run_id(self, None)}.npz"


def plan_shards(split: Split, cloud: CloudConfig, seed: int, eye_count: int) -> list[Shard]:
    starts = range(0, eye_count, split.eyes_per_shard)
    return [Shard(split, cloud, seed, range(start, min(start + split.eyes_per_shard, eye_count))) for start in starts]


def initialize_worker() -> None:
    cv2.setNumThreads(1)
    torch.set_num_threads(1)


def write_shard(shard: Shard, work_directory: Path) -> Path:
    """Simulate `shard` unless it is cached, and return its path."""
    path = shard.get_path(work_directory)
    if not path.exists():
        window_sets = []
        for index in shard.eye_indices:
            rng = np.random.default_rng([shard.seed, shard.split.seed_stream, index])
            window_sets.append(simulate_eye_windows(shard.split.duration_s, shard.cloud, rng))
            if index % _EYES_PER_DISTRACTOR == 0:
                duration_s = _DISTRACTOR_DURATION_FRACTION * shard.split.duration_s
                window_sets.append(_simulate_distractor_windows(duration_s, shard.cloud, rng))
        arrays = {name: tensor.numpy() for name, tensor in WindowSet.concatenate(window_sets)._asdict().items()}
        with write_atomically(path) as temporary_path:
            np.savez(temporary_path, allow_pickle=False, **arrays)
    return path


def read_shard(path: Path) -> WindowSet:
    with np.load(path) as arrays:
        return WindowSet(*(torch.from_numpy(arrays[name]) for name in WindowSet._fields))


def simulate_eye_windows(duration_s: float, cloud: CloudConfig, rng: Generator) -> WindowSet:
    recording = simulate_eye(duration_s + _MARGIN_S, rng)
    labels = WindowLabels(recording.pupil_px[: _count_steps(duration_s)], recording.closure, recording.iris_radius_px)
    windows = split_into_windows([recording.events], SENSOR_PX, 0, sample_windowing(cloud, rng))
    return build_window_set(windows, SENSOR_PX, labels, cloud)


def _simulate_distractor_windows(duration_s: float, cloud: CloudConfig, rng: Generator) -> WindowSet:
    step_count = _count_steps(duration_s)
    labels = WindowLabels(np.zeros((step_count, 2)), np.zeros(step_count), has_eye=False)
    windows = split_into_windows(
        [simulate_distractor(duration_s + _MARGIN_S, rng)], SENSOR_PX, 0, sample_windowing(cloud, rng)
    )
    return build_window_set(windows, SENSOR_PX, labels, cloud)


def _count_steps(duration_s: float) -> int:
    return round(duration_s * 1e6 / STEP_US)
