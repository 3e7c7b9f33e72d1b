"""The second training stage: the inter-sample LSTM, on the frozen encoder's outputs for long recordings."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

from ..loop import Schedule, run_training_loop
from .augmentation import augment_windows
from .config import CloudConfig
from .dataset import Targets, WindowSet
from .encoder import Estimate, WindowEncoder
from .encoder_training import run_encoder
from .losses import compute_attribute_loss, compute_weighted_distance
from .sequence_model import STATE_SIZE, SequenceModel

SEQUENCE_LENGTH = 384  # keyframes, about 7 s
# Some sequences start from a previous pass's final state, so that training covers long runs and scene changes.
_SAME_SCENE_STATE_PROBABILITY = 0.25
_OTHER_SCENE_STATE_PROBABILITY = 0.12
_REACQUISITION_LENGTH = 25  # keyframes without a position loss after such a discontinuity
_MAX_LOSS_WEIGHT = 5


class EncodedSequences(NamedTuple):
    """Tensors with one row per keyframe. The keyframes of a recording are consecutive, in the order of processing."""

    features: Tensor  # float16
    estimates: Tensor  # packed `Estimate`
    summary: Tensor
    interval: Tensor  # (n, 1) steps since the previous keyframe
    targets: Tensor  # packed `Targets`
    is_first: Tensor

    @classmethod
    def concatenate(cls, parts: Sequence[EncodedSequences]) -> EncodedSequences:
        return cls(*map(torch.cat, zip(*parts, strict=True)))


@torch.no_grad()
def encode_sequences(
    encoder: WindowEncoder, cloud: CloudConfig, windows: WindowSet, batch_size: int
) -> EncodedSequences:
    """Encode `windows` with one random transform per recording."""
    encoder.eval()
    batch = augment_windows(windows, cloud, windows.is_first.cumsum(0) - 1)
    features = []
    estimates = []
    for start in range(0, windows.window_count, batch_size):
        rows = slice(start, start + batch_size)
        sub_batch = batch._replace(points=batch.points[rows], groups=[members[rows] for members in batch.groups])
        output = run_encoder(encoder, sub_batch)
        features.append(output.features.half())
        estimates.append(output.estimate.to_tensor())
    starts, ends = _find_recording_bounds(windows.is_first)
    indices = torch.arange(windows.window_count, device=starts.device)
    order = torch.where(batch.is_reversed, starts + ends - 1 - indices, indices)
    step_index = windows.step_index[order]
    interval = torch.where(windows.is_first, 1, (step_index - step_index.roll(1)).abs())
    return EncodedSequences(
        features=torch.cat(features)[order],
        estimates=torch.cat(estimates)[order],
        summary=windows.summary[order],
        interval=interval[:, None].float(),
        targets=torch.cat(batch.targets, 1)[order],
        is_first=windows.is_first,
    )


def train_sequence_model(
    model: SequenceModel, sequences: EncodedSequences, batch_size: int, schedule: Schedule, checkpoint_path: Path
) -> Iterator[int]:
    """Train in place, and yield the number of completed steps."""
    device = sequences.features.device
    starts, ends = _find_recording_bounds(sequences.is_first)
    offsets = torch.arange(SEQUENCE_LENGTH, device=device)

    def compute_batch_loss() -> Tensor:
        anchor_rows = torch.randint(len(starts), (batch_size,), device=device)
        max_shifts = (ends[anchor_rows] - starts[anchor_rows] - SEQUENCE_LENGTH // 2).clamp(min=0)
        rows = (starts[anchor_rows] + (max_shifts * torch.rand(batch_size, device=device) ** 2).long())[
            :, None
        ] + offsets
        last_rows = ends[anchor_rows, None] - 1
        is_valid = (rows <= last_rows)[..., None]
        # A short recording is padded by reflection in time, so that the final state stays realistic.
        rows = torch.where(rows <= last_rows, rows, 2 * last_rows - rows).maximum(starts[anchor_rows, None])
        interval = sequences.interval[rows]
        window = Estimate.from_tensor(sequences.estimates[rows])
        inputs = sequences.features[rows].float(), window, sequences.summary[rows], interval

        with torch.no_grad():
            _, final_state = model(*inputs, torch.zeros(batch_size, STATE_SIZE, device=device))
        uniform_samples = torch.rand(batch_size, 1, device=device)
        is_continued = uniform_samples < _SAME_SCENE_STATE_PROBABILITY + _OTHER_SCENE_STATE_PROBABILITY
        state = is_continued * torch.where(
            uniform_samples < _SAME_SCENE_STATE_PROBABILITY, final_state, final_state.roll(1, 0)
        )
        estimate, _ = model(*inputs, state)

        targets = Targets.from_tensor(sequences.targets[rows])
        is_reacquiring = (is_continued & (offsets < _REACQUISITION_LENGTH))[..., None]
        position_loss = _compute_position_loss(estimate, targets) * targets.has_eye * ~is_reacquiring
        weights = is_valid * interval.roll(-1, 1).clamp(max=_MAX_LOSS_WEIGHT)  # the steps that reuse each estimate
        return (weights * (position_loss + compute_attribute_loss(estimate, targets))).sum() / weights.sum()

    return run_training_loop(model, compute_batch_loss, schedule, checkpoint_path)


def _compute_position_loss(estimate: Estimate, targets: Targets) -> Tensor:
    distance = compute_weighted_distance(estimate.position, targets.position)
    likelihood_loss = distance.detach() / estimate.log_spread.exp() + estimate.log_spread
    return 5 * (distance / 0.1).log1p() + 0.2 * likelihood_loss


def _find_recording_bounds(is_first: Tensor) -> tuple[Tensor, Tensor]:
    """Return, for each row, the start and the exclusive end of its recording."""
    starts = is_first.nonzero()[:, 0]
    ends = torch.cat([starts[1:], starts.new_tensor([len(is_first)])])
    recording_indices = is_first.cumsum(0) - 1
    return starts[recording_indices], ends[recording_indices]
