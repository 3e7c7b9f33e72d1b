"""The linear stages of a calibrator. Offsets and predictions are in normalized screen coordinates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..core.arrays import Array
from ..core.screen import Screen
from ..gaze.features import Features
from .regressors import (
    ESTIMATE_REGRESSOR_COUNT,
    POSE_REGRESSOR_COUNT,
    build_appearance_regressors,
    build_estimate_regressors,
    build_head_regressors,
    build_pose_regressors,
)


@dataclass(frozen=True)
class GeometryStage:
    """The first stage of every calibrator: a correction that is affine in `build_pose_regressors`."""

    screen_mm: Array
    offset: Array  # (2,)
    weights: Array  # (regressors, 2)

    @classmethod
    def from_offset(cls, screen: Screen, offset: Array) -> Self:
        return cls(screen.size_mm, offset, np.zeros((POSE_REGRESSOR_COUNT, 2)))

    def apply(self, features: Features) -> Array:
        points: Array = features.estimate + self.offset + build_pose_regressors(features, self.screen_mm) @ self.weights
        return points


@dataclass(frozen=True)
class AppearanceStage:
    """A second stage: a correction that is affine in `build_appearance_regressors`."""

    offset: Array  # (2,)
    weights: Array  # (regressors, 2)

    def apply(self, features: Features, points: Array) -> Array:
        corrected_points: Array = points + self.offset + build_appearance_regressors(features) @ self.weights
        return corrected_points


@dataclass(frozen=True)
class AdaptationStage:
    """The last stage, learned online: a correction that is affine in both sets of regressors."""

    offset: Array  # (2,)
    pose_weights: Array  # (regressors, 2)
    appearance_weights: Array  # (regressors, 2)

    def add(self, other: AdaptationStage) -> AdaptationStage:
        """The stage that applies both corrections."""
        return AdaptationStage(
            self.offset + other.offset,
            self.pose_weights + other.pose_weights,
            self.appearance_weights + other.appearance_weights,
        )


type LinearStages = tuple[GeometryStage, AppearanceStage | None, AdaptationStage | None]


class MergedStages:
    """The linear stages of several estimates, summed and stacked, so that a frame needs three matrix products."""

    def __init__(self, chains: Sequence[LinearStages]) -> None:
        self._screen_mm = chains[0][0].screen_mm
        self._offsets = np.array([sum(stage.offset for stage in chain if stage) for chain in chains])
        pose_weights = np.array(
            [geometry.weights + (adaptation.pose_weights if adaptation else 0) for geometry, _, adaptation in chains]
        )
        self._estimate_weights = pose_weights[:, :ESTIMATE_REGRESSOR_COUNT]
        self._head_weights = np.hstack(list(pose_weights[:, ESTIMATE_REGRESSOR_COUNT:]))
        map_weights = [
            (appearance.weights if appearance else 0) + (adaptation.appearance_weights if adaptation else np.zeros(2))
            for _, appearance, adaptation in chains
        ]
        has_map_weights = any(weights.ndim == 2 for weights in map_weights)
        self._map_weights = (
            np.asfortranarray(np.hstack(np.broadcast_arrays(*map_weights)), np.float32) if has_map_weights else None
        )

    def apply(self, estimates: Array, features: Features) -> Array:
        """Correct (..., chains, 2) `estimates`."""
        corrections = build_head_regressors(features) @ self._head_weights
        if self._map_weights is not None:
            corrections += build_appearance_regressors(features) @ self._map_weights
        polynomial = np.vecmat(build_estimate_regressors(estimates, self._screen_mm), self._estimate_weights)
        points: Array = estimates + self._offsets + polynomial + corrections.reshape(estimates.shape)
        return points
