"""Loss terms common to the encoder and the sequence model. Each keeps a trailing axis of size 1."""

import torch
from torch import Tensor
from torch.nn import functional as F

from ..eyes.simulator import CLOSED_THRESHOLD
from .dataset import Targets
from .encoder import Estimate

_X_WEIGHT = 4 / 3  # from the paper's weighted mean squared error
_DISTANCE_SMOOTHING = 0.002  # about one pixel in 640
_CLOSED_CLASS_WEIGHT = 2.0


def compute_weighted_distance(position: Tensor, target: Tensor) -> Tensor:
    x_error, y_error = torch.split(position - target, 1, -1)
    return (_X_WEIGHT * x_error.square() + y_error.square() + _DISTANCE_SMOOTHING**2).sqrt()


def compute_attribute_loss(estimate: Estimate, targets: Targets) -> Tensor:
    """Return the summed losses of the iris radius, the closed-eye classifier and the eye classifier."""
    has_radius = targets.log_iris_radius.isfinite()
    radius_loss = has_radius * (estimate.log_iris_radius - targets.log_iris_radius.nan_to_num()).abs()
    closed_target = (20 * (targets.closure - CLOSED_THRESHOLD)).sigmoid()
    closed_loss = F.binary_cross_entropy_with_logits(estimate.closed_logit, closed_target, reduction="none")
    closed_loss = closed_loss * targets.has_eye * (1 + (_CLOSED_CLASS_WEIGHT - 1) * closed_target)
    eye_loss = F.binary_cross_entropy_with_logits(estimate.eye_logit, targets.has_eye, reduction="none")
    return 2 * radius_loss + 0.5 * closed_loss + 0.5 * eye_loss
