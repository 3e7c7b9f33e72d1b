"""The first training stage: the encoder, on single windows."""

from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor

from ..loop import Schedule, enable_mixed_precision, run_training_loop
from .augmentation import Batch, augment_windows
from .config import CloudConfig
from .dataset import WindowSet
from .encoder import EncoderOutput, WindowEncoder
from .losses import compute_attribute_loss, compute_weighted_distance

REAL_WINDOW_FRACTION = 1 / 12
_MIN_SAMPLING_WEIGHT = 0.25
_REFERENCE_ERROR = 0.03


def run_encoder(encoder: WindowEncoder, batch: Batch) -> EncoderOutput:
    """Run `encoder` in mixed precision."""
    with enable_mixed_precision(batch.points.device.type):
        output: EncoderOutput = encoder(batch.points, batch.groups)
    return output


def train_encoder(
    encoder: WindowEncoder,
    cloud: CloudConfig,
    simulated_windows: WindowSet,
    real_windows: WindowSet | None,
    batch_size: int,
    schedule: Schedule,
    checkpoint_path: Path,
) -> Iterator[int]:
    """Train in place, and yield the number of completed steps."""
    device = simulated_windows.points.device
    # The sparse windows of a stationary eye contain little information, so they are sampled less often.
    weights = (simulated_windows.point_count / cloud.point_count).clamp(min=_MIN_SAMPLING_WEIGHT)
    cumulative_weights = weights.double().cumsum(0)
    real_count = round(REAL_WINDOW_FRACTION * batch_size) if real_windows else 0

    def compute_batch_loss() -> Tensor:
        quantiles = torch.rand(batch_size - real_count, dtype=torch.float64, device=device)
        window_sets = [
            simulated_windows.select_rows(torch.searchsorted(cumulative_weights, quantiles * cumulative_weights[-1]))
        ]
        if real_windows:
            window_sets.append(
                real_windows.select_rows(torch.randint(real_windows.window_count, (real_count,), device=device))
            )
        batch = augment_windows(WindowSet.concatenate(window_sets), cloud, torch.arange(batch_size, device=device))
        return _compute_loss(run_encoder(encoder, batch), batch)

    return run_training_loop(encoder, compute_batch_loss, schedule, checkpoint_path)


def _compute_loss(output: EncoderOutput, batch: Batch) -> Tensor:
    estimate, targets = output.estimate, batch.targets
    spread = estimate.log_spread.exp()
    # A Laplace likelihood, because many windows are ambiguous, and the sequence model needs their uncertainty.
    # The weight keeps uncertain windows from being ignored (Seitzer et al., 2022).
    likelihood_loss = compute_weighted_distance(estimate.position, targets.position) / spread + estimate.log_spread
    likelihood_loss = likelihood_loss * (spread.detach() / _REFERENCE_ERROR).sqrt()
    vote_loss = (compute_weighted_distance(output.votes, targets.position[:, None]) + _REFERENCE_ERROR).log().mean(1)
    coarse_loss = (compute_weighted_distance(output.coarse_position, targets.position) + _REFERENCE_ERROR).log()
    position_loss = likelihood_loss + 0.3 * vote_loss + coarse_loss
    # Without an eye, the spread is trained toward a large value.
    spread_loss = 0.05 * (estimate.log_spread + 2.3).abs()
    loss = torch.where(targets.has_eye > 0, position_loss, spread_loss) + compute_attribute_loss(estimate, targets)
    return loss.mean()
