"""A fitted calibration: a person-specific correction of the geometric gaze estimate."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ..core.arrays import Array
from ..core.screen import Screen
from ..gaze.features import Eye, Features
from ..gaze.reference import CaptureReference
from ..gaze.validity import mask_hidden_eyes
from .fpgc_stage import FpgcStage
from .method import Method
from .stages import AdaptationStage, AppearanceStage, GeometryStage, MergedStages

EYE_PROBABILITY_SOFTENING = 0.2  # keeps the ratio of two low probabilities from dominating the fusion


class Prediction(NamedTuple):
    """Calibrated gaze for one frame. A batch has a leading axis."""

    point: Array  # (2,)
    eye_points: Array  # (2, 2) from each eye alone; NaN if that eye is hidden or has no calibrator


@dataclass(frozen=True)
class Calibrator:
    """A chain of stages for the binocular estimate, and optionally one calibrator for each eye's estimate."""

    name: str  # shown to the user
    geometry: GeometryStage
    appearance: AppearanceStage | None = None
    fpgc: FpgcStage | None = None
    error_std: Array = field(default_factory=lambda: np.zeros(2))  # (2,) normalized screen coordinates; 0 if unknown
    median_spread_mm: Array = field(default_factory=lambda: np.zeros(2))  # (2,) of the calibration frames; 0 if unknown
    held_out_error_cm: float | None = None
    adaptation: AdaptationStage | None = None
    eyes: dict[Eye, Calibrator] = field(default_factory=dict)  # without an eye that was hidden during the calibration
    calibrated_eyes: frozenset[Eye] = frozenset(Eye)  # those that were visible during the calibration
    is_mirrored: bool = False  # the calibration's frames were mirrored; the stages expect `Features.mirror`
    reference: CaptureReference | None = None

    @classmethod
    def from_camera_position(cls, screen: Screen, has_per_eye_estimates: bool) -> Self:
        """The uncalibrated mapping for a camera at `screen.camera_mm`."""
        calibrator = cls(Method.OFFSET, GeometryStage.from_offset(screen, screen.camera_offset))
        return replace(calibrator, eyes=dict.fromkeys(Eye, calibrator)) if has_per_eye_estimates else calibrator

    @cached_property
    def required_eyes(self) -> frozenset[Eye]:
        """The eyes, as `Features` indexes them before mirroring, whose occlusion makes a prediction invalid."""
        unmirrored_eyes = frozenset() if len(self.eyes) == len(Eye) else self.calibrated_eyes
        return frozenset(Eye(1 - eye) for eye in unmirrored_eyes) if self.is_mirrored else unmirrored_eyes

    def with_offset(self, offset: Array) -> Self:
        """A calibrator whose predictions are translated by `offset`."""
        geometry = replace(self.geometry, offset=self.geometry.offset + offset)
        return replace(self, geometry=geometry, eyes={eye: self.eyes[eye].with_offset(offset) for eye in self.eyes})

    def get_relative_uncertainty(self, features: Features) -> Array:
        """(2,) the network's predicted error for this frame, divided by its median during the calibration."""
        return features.spread_mm / self.median_spread_mm if self.median_spread_mm.all() else np.ones(2)

    def unmirror(self, features: Features) -> Features:
        return features.mirror() if self.is_mirrored else features

    def predict(self, features: Features) -> Array:
        """Screen points for one frame or a batch, as the extractor measured it."""
        return self.predict_unmirrored(self.unmirror(features)).point

    def predict_unmirrored(self, features: Features) -> Prediction:
        """Fuse the eyes by inverse variance.

        The binocular stages replace the part of the weighted mean in which both eyes have equal weight, because a joint
        fit is more accurate than the mean of two monocular fits.
        """
        point, eye_points = self.predict_each_estimate(features)
        is_hidden = mask_hidden_eyes(features.eye_probabilities)
        if len(self.eyes) == len(Eye):
            weights = self._compute_eye_weights(features, is_hidden)
            point = point + np.vecmat(np.maximum(2 * weights - 1, 0), eye_points - point[..., None, :])
        else:
            is_hidden |= [eye not in self.eyes for eye in Eye]
            point = eye_points[..., next(iter(self.eyes)), :] if self.eyes else point
        return Prediction(point, np.where(is_hidden[..., None], np.nan, eye_points))

    def apply_stages(self, features: Features) -> Array:
        """The binocular prediction for unmirrored `features`, without fusion."""
        return self.predict_each_estimate(features)[0]

    def predict_each_estimate(self, features: Features) -> tuple[Array, Array]:
        """The (..., 2) binocular and the (..., 2, 2) monocular predictions for unmirrored `features`."""
        estimates = np.concatenate([features.estimate[..., None, :], features.eye_estimates], -2)
        points = self._merged_stages.apply(estimates, features)
        point, eye_points = points[..., 0, :], points[..., 1:, :]
        if self.fpgc:
            geometry_point = self.geometry.apply(features)
            ridge_point = self.appearance.apply(features, geometry_point) if self.appearance else geometry_point
            point = point + self.fpgc.blend_weight * (self.fpgc.apply(features, geometry_point) - ridge_point)
        return point, eye_points

    @cached_property
    def _merged_stages(self) -> MergedStages:
        calibrators = [self, *(self.eyes.get(eye, self) for eye in Eye)]
        return MergedStages(
            [(calibrator.geometry, calibrator.appearance, calibrator.adaptation) for calibrator in calibrators]
        )

    @cached_property
    def _median_eye_spreads_mm2(self) -> Array:
        """(2,) the product of each eye's median spreads; 1 if they are unknown."""
        products = np.array([self.eyes[eye].median_spread_mm.prod() for eye in Eye])
        return products if products.all() else np.ones(2)

    def _compute_eye_weights(self, features: Features, is_hidden: Array) -> Array:
        """(..., 2) normalized inverse variances, relative to those for which the binocular stages were fitted."""
        precisions = self._median_eye_spreads_mm2 / (features.eye_spreads_mm.prod(-1) + 1e-9)
        precisions *= (features.eye_probabilities + EYE_PROBABILITY_SOFTENING) * ~is_hidden
        return np.asarray(precisions / precisions.sum(-1, keepdims=True))
