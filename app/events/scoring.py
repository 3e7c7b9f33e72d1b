"""Pupil error metrics on the scale of the published results: pixels of an 80x60 sensor."""

from typing import NamedTuple

import numpy as np

from ..core.arrays import Array
from .reading import PupilLabels
from .windows import STEP_US

PUBLISHED_SCALE_PX = (80, 60)
_MAX_PLAUSIBLE_SCALE = 1.25
_MISMATCH_ERROR_RATIO = 1 / 3


class Scores(NamedTuple):
    label_count: int
    mean_px: float
    p3: float  # fraction of errors below 3 px
    p5: float
    p10: float

    @classmethod
    def from_errors(cls, errors_px: Array) -> Scores:
        fractions = (float((errors_px < threshold_px).mean()) for threshold_px in (3, 5, 10))
        return cls(len(errors_px), float(errors_px.mean()), *fractions)

    def __str__(self) -> str:
        return f"mean error {self.mean_px:.2f} px, p3 {self.p3:.3f}, p5 {self.p5:.3f}, p10 {self.p10:.3f}"


def compute_label_errors_px(track: Array, labels: PupilLabels, sensor_px: tuple[int, int]) -> Array:
    """Return one error per label, against the latest estimate at its time. `track` has the columns time_s, x and y.

    A label during missing estimates is compared with the preceding estimate. Labels after the end of `track`, as in a
    truncated recording, are excluded. The result is empty if `track` has no estimate.
    """
    estimates_px, labels_px = _pair_with_labels(track, labels)
    errors_px: Array = np.linalg.norm((estimates_px - labels_px) * PUBLISHED_SCALE_PX / sensor_px, axis=1)
    return errors_px


def find_label_scale_error(track: Array, labels: PupilLabels) -> float | None:
    """Return the factor that makes `labels` fit `track`, if they are evidently in the pixels of another image size."""
    estimates_px, labels_px = _pair_with_labels(track, labels)
    if not labels_px.any():
        return None
    factor = float((estimates_px * labels_px).sum() / np.square(labels_px).sum())
    error_px, scaled_error_px = (
        np.median(np.linalg.norm(estimates_px - scale * labels_px, axis=1)) for scale in (1, factor)
    )
    is_plausible = 1 / _MAX_PLAUSIBLE_SCALE <= factor <= _MAX_PLAUSIBLE_SCALE
    return None if is_plausible or scaled_error_px >= _MISMATCH_ERROR_RATIO * error_px else factor


def _pair_with_labels(track: Array, labels: PupilLabels) -> tuple[Array, Array]:
    """Return the (n, 2) estimates and labels that are compared."""
    label_count = np.searchsorted(labels.time_s, track[-1, 0] + 1.5 * STEP_US / 1e6)
    track = track[np.isfinite(track[:, 1])]
    if not len(track):
        return np.empty((0, 2)), np.empty((0, 2))
    latest_indices = np.maximum(np.searchsorted(track[:, 0], labels.time_s[:label_count] + 1e-6, "right") - 1, 0)
    return track[latest_indices, 1:3], labels.points_px[:label_count]
