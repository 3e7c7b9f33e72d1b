"""Meta-learns FPGC's hidden layers, and the priors of its output layers, over rendered people.

An episode calibrates on some frames of one person and is scored on the others. The calibration is a ridge regression
of the output layers, which is differentiable (Bertinetto et al., ICLR 2019).
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from ...calibration import fpgc
from ...calibration.fpgc_prior import REFERENCE_SCREEN_MM, FpgcPrior
from ...calibration.kernel_regression import OFFSET_PRIOR_MM2
from ...calibration.ridge import convert_spread_to_noise_mm
from ..loop import Schedule, run_training_loop
from .augment import augment
from .dataset import Examples
from .network import FAiTracker

EPISODES_PER_BATCH = 32
MIN_CALIBRATION_FRAMES = 6
MIN_TEST_FRAMES = 6
VIEWING_DISTANCE_MM = 600.0
INITIAL_PRIOR_MM = 35.0  # of each scope's correction
INITIAL_MAP_BIAS = 3.0  # keeps most ReLU units active, so FPGC starts close to linear in the maps
LOG_PRIOR_RATE = 300  # the priors' logarithms learn this many times faster than the weights


@dataclass(frozen=True)
class Episodes:
    """The gaze network's outputs. Each tensor starts with the axes (person, frame)."""

    maps: Tensor  # (..., height, width, branches, channels)
    logits: Tensor  # (..., 2) of the estimate, centered on the reference screen
    errors_mm: Tensor  # (..., 2) the correction that the estimate needs
    noise_mm: Tensor  # (..., 2)
    is_valid: Tensor  # the frame shows an open eye

    def __len__(self) -> int:
        return len(self.maps)

    def __getitem__(self, person_indices: Tensor | slice) -> Episodes:
        return Episodes(*(getattr(self, field.name)[person_indices] for field in fields(self)))


@torch.no_grad()
def build_episodes(network: FAiTracker, examples: Examples, session_frames: int, person_frames: int) -> Episodes:
    """Augmentation is constant within a session, so that it causes the systematic errors that calibration corrects.

    People with fewer than `person_frames` examples, after a failed landmark fit, are skipped.
    """
    person_ids, frame_counts = torch.unique(examples.person_id, return_counts=True)
    rows = torch.isin(examples.person_id, person_ids[frame_counts == person_frames]).nonzero()[:, 0]
    parts = []
    for batch_rows in torch.split(rows, EPISODES_PER_BATCH * person_frames):
        batch = augment(examples[batch_rows], False, person_rows=person_frames, camera_rows=session_frames)
        outputs = network.eval()(batch.crops, batch.cues)
        maps = outputs.maps.permute(0, 3, 4, 1, 2).half()
        parts.append((maps, outputs.angles_rad, outputs.spread_rad, batch.angles_rad, batch.mask_open_eyes()))
    columns = (torch.unflatten(torch.cat(column), 0, (-1, person_frames)) for column in zip(*parts, strict=True))
    return convert_to_episodes(*columns)


def convert_to_episodes(
    maps: Tensor, estimates_rad: Tensor, spread_rad: Tensor, labels_rad: Tensor, is_valid: Tensor
) -> Episodes:
    """Screen x decreases with yaw, and screen y increases with pitch."""
    mm_per_rad = VIEWING_DISTANCE_MM * np.array([-1, 1])
    estimates_mm, labels_mm = (angles.cpu().numpy() * mm_per_rad for angles in (estimates_rad, labels_rad))
    spread_mm = VIEWING_DISTANCE_MM * spread_rad.cpu().numpy()
    logits = fpgc.convert_to_logits(0.5 + (estimates_mm - estimates_mm.mean(1, keepdims=True)) / REFERENCE_SCREEN_MM)
    noise_mm = convert_spread_to_noise_mm(spread_mm, np.median(spread_mm, axis=1, keepdims=True))
    arrays = (logits, labels_mm - estimates_mm, noise_mm)
    logit_tensor, errors, noise = (torch.tensor(array, dtype=torch.float32, device=maps.device) for array in arrays)
    return Episodes(maps, logit_tensor, errors, noise, is_valid)


class MetaLearner(nn.Module):
    def __init__(self, map_shape: tuple[int, ...], seed: int) -> None:
        """`map_shape` is (height, width, branches, channels)."""
        super().__init__()
        height, width, branch_count, channel_count = map_shape
        weights = fpgc.create_random_weights(
            (height, width, branch_count * channel_count), False, np.random.default_rng(seed)
        )
        # Both eyes rotate together and the left eye's map is mirrored, so the difference of the eye maps encodes x and
        # their sum y. Half of the units are initialized for each axis.
        unit_axes = np.arange(fpgc.MAP_UNITS) % 2
        map_weights = weights["fc1"].reshape(*map_shape, -1)
        map_weights[:, :, 2] = map_weights[:, :, 1] * (2 * unit_axes - 1)
        weights["fc1_bias"] += INITIAL_MAP_BIAS
        self.weights = nn.ParameterDict({name: torch.from_numpy(weight) for name, weight in weights.items()})
        log_priors = {name: torch.zeros(len(weights[name]), 2) for name in fpgc.HIDDEN_LAYERS}
        log_priors[fpgc.MAP_OUTPUT_LAYER] -= 2 * torch.from_numpy(unit_axes[:, None] != np.arange(2)) / LOG_PRIOR_RATE
        self.log_priors = nn.ParameterDict({name: values.flatten() for name, values in log_priors.items()})
        self.branch_weights = nn.Buffer(torch.tensor([fpgc.FACE_MAP_WEIGHT, 1, 1]), persistent=False)

    def get_output_std_mm(self, name: str) -> Tensor:
        log_prior: Tensor = LOG_PRIOR_RATE * self.log_priors[name].view(-1, 2)
        return log_prior.exp() * (INITIAL_PRIOR_MM / math.sqrt(len(log_prior)))

    def to_prior(self) -> FpgcPrior:
        return FpgcPrior(
            {name: weight.numpy(force=True) for name, weight in self.weights.items()},
            {name: self.get_output_std_mm(name).numpy(force=True) for name in fpgc.HIDDEN_LAYERS},
        )

    def forward(self, episodes: Episodes, calibration_count: int) -> Tensor:
        """The mean test error in millimeters after calibrating each person on `calibration_count` random frames."""
        frame_ranks = torch.rand(episodes.is_valid.shape, device=episodes.is_valid.device).argsort(1)
        is_calibration = (frame_ranks < calibration_count) & episodes.is_valid
        is_test = ~is_calibration & episodes.is_valid
        design_matrix = self._build_design(episodes, is_calibration / is_calibration.sum(1, keepdim=True).clamp(min=1))
        kernel = (design_matrix @ design_matrix.mT).double() + OFFSET_PRIOR_MM2  # (person, axis, frame, frame)
        kernel = kernel * is_calibration[:, None, None]
        system_matrix = kernel * is_calibration[:, None, :, None] + torch.diag_embed(episodes.noise_mm.mT**2)
        corrections_mm = kernel @ torch.linalg.solve(system_matrix, episodes.errors_mm.mT.double())[..., None]
        distances_mm: Tensor = (corrections_mm[..., 0].mT - episodes.errors_mm).norm(dim=2)
        return distances_mm[is_test].mean()

    def _build_design(self, episodes: Episodes, frame_weights: Tensor) -> Tensor:
        """(person, axis, frame, units) the hidden units times their priors. `frame_weights` standardize the maps."""
        maps = episodes.maps.float()
        maps = maps - torch.einsum("pf,pfhwbc->phwbc", frame_weights, maps)[:, None]
        branch_variance = torch.einsum("pf,pfb->pb", frame_weights, maps.square().mean((2, 3, 5)))
        maps = maps * (self.branch_weights * torch.rsqrt(branch_variance + 1e-6))[:, None, None, None, :, None]
        hidden_units = fpgc.compute_hidden_units(dict(self.weights), maps.flatten(0, 1), episodes.logits.flatten(0, 1))
        design_matrix = torch.cat(
            [values[:, None] * self.get_output_std_mm(name).T for name, values in hidden_units.items()], 2
        )
        return torch.unflatten(design_matrix, 0, frame_weights.shape).transpose(1, 2)


def train_meta_learner(learner: MetaLearner, episodes: Episodes, schedule: Schedule, checkpoint: Path) -> Iterator[int]:
    frame_count = episodes.is_valid.shape[1]

    def compute_batch_loss() -> Tensor:
        batch = episodes[torch.randint(len(episodes), (EPISODES_PER_BATCH,), device=episodes.maps.device)]
        calibration_count = int(torch.randint(MIN_CALIBRATION_FRAMES, frame_count - MIN_TEST_FRAMES + 1, ()))
        return learner.forward(batch, calibration_count)

    return run_training_loop(learner, compute_batch_loss, schedule, checkpoint)
