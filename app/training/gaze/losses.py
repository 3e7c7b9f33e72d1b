"""FA-iTracker's training losses."""

import torch
from torch import Tensor
from torch.nn import functional as F

from ..examples import EyeState
from .dataset import GROUP_SIZE
from .layers import BatchOutputs

# Calibration removes a person's constant bias, and part of it (the kappa angle) is unobservable.
# The loss therefore subtracts this fraction of each group's mean error.
BIAS_REMOVAL_FRACTION = 0.6
_SMOOTHING_RAD = 0.005  # of the absolute value near zero


def compute_gaze_loss(outputs: BatchOutputs, angles_rad: Tensor) -> Tensor:
    """The mean of the fused estimate's loss and each eye's. An occluded eye is trained toward a large spread."""
    fused_loss = _compute_laplace_loss(outputs.angles_rad - angles_rad, outputs.spread_rad)
    eye_loss = _compute_laplace_loss(outputs.eye_angles_rad - angles_rad[:, None], outputs.eye_spread_rad)
    return (fused_loss + eye_loss) / 2


def compute_classifier_loss(eye_logits: Tensor, eye_states: Tensor) -> Tensor:
    """Open eyes are positive; closed and occluded eyes are negative."""
    is_open = (eye_states == EyeState.OPEN).float()
    return F.binary_cross_entropy_with_logits(eye_logits, is_open, (eye_states != EyeState.UNKNOWN).float())


def _compute_laplace_loss(errors: Tensor, spread: Tensor) -> Tensor:
    """The negative log-likelihood, reweighted to keep high-variance gradients (Seitzer et al., ICLR 2022)."""
    errors, spread = (values.reshape(-1, GROUP_SIZE, *values.shape[1:]) for values in (errors, spread))
    precision = spread.detach() ** -2
    bias = (errors * precision).sum(1, keepdim=True) / precision.sum(1, keepdim=True)
    distance = torch.sqrt((errors - BIAS_REMOVAL_FRACTION * bias).square() + _SMOOTHING_RAD**2)
    return ((distance / spread + spread.log()) * spread.detach().sqrt()).mean()
