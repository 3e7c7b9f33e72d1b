"""The training recipe: simulate, train the encoder, train the inter-sample LSTM, and export."""

import multiprocessing
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

from ...core.progress import ProgressCallback
from ..checkpoint import compute_run_id, save_checkpoint
from ..loop import Schedule
from .config import Config
from .dataset import Targets, WindowSet
from .encoder_training import train_encoder
from .etrack import build_etrack_window_set
from .export import export_onnx
from .network import PupilNetwork, load_initial_weights
from .sequence_training import EncodedSequences, encode_sequences, train_sequence_model
from .shards import ENCODER_SPLIT, SEQUENCE_SPLIT, initialize_worker, plan_shards, read_shard, write_shard
from .user_recordings import read_labeled_recordings

SEQUENCE_LEARNING_RATE = 4e-3
_SHORT_EYE_FRACTION = 0.4
_WINDOWS_PER_SEQUENCE = 4  # ratio of the encoder's batch size to the sequence model's


@dataclass(frozen=True)
class PupilRecipe:
    config: Config
    eye_count: int
    step_count: int
    sequence_eye_count: int
    sequence_step_count: int
    batch_size: int
    learning_rate: float
    seed: int
    etrack_path: Path | None = None
    recordings_directory: Path | None = None
    initial_weights_path: Path | None = None


class TrainingRun:
    """The stages of a recipe. Each resumes from its checkpoint in `work_directory`."""

    def __init__(
        self, recipe: PupilRecipe, work_directory: Path, device: torch.device, report_progress: ProgressCallback
    ) -> None:
        self.recipe = recipe
        self._work_directory = work_directory
        self._report_progress = report_progress
        self._device = device
        torch.backends.cuda.matmul.allow_tf32 = True
        torch.manual_seed(recipe.seed)
        self.network = PupilNetwork(recipe.config)
        if recipe.initial_weights_path:
            load_initial_weights(recipe.initial_weights_path, self.network)
        self.network.to(self._device)
        cloud = recipe.config.cloud
        directory = recipe.recordings_directory
        rng = np.random.default_rng(recipe.seed)
        self._user_sets = read_labeled_recordings(directory, cloud, rng) if directory else []
        etrack_sets = [build_etrack_window_set(recipe.etrack_path, cloud)] if recipe.etrack_path else []
        self._real_sets = self._user_sets + etrack_sets
        self._short_sets: list[WindowSet] = []

    def run_encoder_stage(self, shard_paths: Iterable[Path]) -> None:
        recipe = self.recipe
        shards = []
        for path in shard_paths:
            shards.append(read_shard(path).move_to(self._device))
            self._report_progress("Simulating", len(shards), -(-recipe.eye_count // ENCODER_SPLIT.eyes_per_shard))
        simulated_windows = WindowSet.concatenate(shards)
        # For diversity, the sequence stage reuses the encoder's short recordings: all distractors, and some eyes.
        eye_shard_count = int(_SHORT_EYE_FRACTION * len(shards))
        self._short_sets = shards[:eye_shard_count] + [_select_distractors(shard) for shard in shards[eye_shard_count:]]
        shards.clear()
        real_windows = WindowSet.concatenate(self._real_sets).move_to(self._device) if self._real_sets else None
        schedule = Schedule(recipe.step_count, recipe.learning_rate, recipe.seed)
        checkpoint_path = self._get_checkpoint_path(
            "encoder", replace(recipe, sequence_eye_count=0, sequence_step_count=0)
        )
        for step in train_encoder(
            self.network.encoder,
            recipe.config.cloud,
            simulated_windows,
            real_windows,
            recipe.batch_size,
            schedule,
            checkpoint_path,
        ):
            self._report_progress("Training on single windows", step, recipe.step_count)

    def encode_recordings(self, shard_paths: Iterable[Path]) -> EncodedSequences:
        recipe = self.recipe
        torch.manual_seed(recipe.seed)
        encoded_sequences = [
            self._encode_windows(windows) for windows in self._user_sets + self._short_sets if windows.window_count
        ]
        shard_count = -(-recipe.sequence_eye_count // SEQUENCE_SPLIT.eyes_per_shard)
        for completed_count, path in enumerate(shard_paths, 1):
            encoded_sequences.append(self._encode_windows(read_shard(path)))
            self._report_progress("Encoding sequences", completed_count, shard_count)
        return EncodedSequences.concatenate(encoded_sequences)

    def run_sequence_stage(self, sequences: EncodedSequences) -> None:
        recipe = self.recipe
        assert self.network.sequence_model is not None
        schedule = Schedule(recipe.sequence_step_count, SEQUENCE_LEARNING_RATE, recipe.seed)
        batch_size = max(recipe.batch_size // _WINDOWS_PER_SEQUENCE, 1)
        checkpoint_path = self._get_checkpoint_path("sequence", recipe)
        for step in train_sequence_model(self.network.sequence_model, sequences, batch_size, schedule, checkpoint_path):
            self._report_progress("Training on sequences", step, recipe.sequence_step_count)

    def _encode_windows(self, windows: WindowSet) -> EncodedSequences:
        recipe = self.recipe
        return encode_sequences(
            self.network.encoder, recipe.config.cloud, windows.move_to(self._device), recipe.batch_size
        )

    def _get_checkpoint_path(self, stage: str, recipe: PupilRecipe) -> Path:
        data_fingerprint = [(windows.window_count, float(windows.targets.nansum())) for windows in self._real_sets]
        run_id = compute_run_id((recipe, data_fingerprint), recipe.initial_weights_path)
        return self._work_directory / f"pupil-{stage}-{run_id}.npz"


def _select_distractors(windows: WindowSet) -> WindowSet:
    return windows.select_rows(Targets.from_tensor(windows.targets).has_eye[:, 0] == 0)


def train_pupil_model(
    recipe: PupilRecipe,
    work_directory: Path,
    output_path: Path,
    device: torch.device,
    core_count: int,
    report_progress: ProgressCallback,
) -> None:
    """Write the model to `output_path`, and its weights to the same name with the suffix .npz."""
    run = TrainingRun(recipe, work_directory, device, report_progress)
    config = recipe.config
    encoder_shards = plan_shards(ENCODER_SPLIT, config.cloud, recipe.seed, recipe.eye_count)
    sequence_shards = plan_shards(SEQUENCE_SPLIT, config.cloud, recipe.seed, recipe.sequence_eye_count)
    write_cached_shard = partial(write_shard, work_directory=work_directory)
    pool = ProcessPoolExecutor(core_count, multiprocessing.get_context("spawn"), initialize_worker)
    try:
        # The pool simulates the sequences while the encoder trains.
        map_shards = pool.map if core_count > 1 else map
        encoder_paths = map_shards(write_cached_shard, encoder_shards)
        sequence_paths = map_shards(write_cached_shard, sequence_shards if config.has_inter_sample_lstm else [])
        run.run_encoder_stage(encoder_paths)
        if config.has_inter_sample_lstm:
            run.run_sequence_stage(run.encode_recordings(sequence_paths))
    finally:
        pool.shutdown(cancel_futures=True)
    save_checkpoint(output_path.with_suffix(".npz"), run.network)
    export_onnx(run.network.cpu(), output_path)
