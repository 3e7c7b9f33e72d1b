"""Calibration samples: frame features, labelled with target positions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np

from ..core.arrays import Array, Mask
from ..core.clock import MAX_FRAME_GAP_S
from ..core.errors import FoveateError
from ..core.screen import Screen
from ..gaze.features import EYE_PROBABILITY_THRESHOLD, Eye, Features, Observation
from ..gaze.reason import Reason
from ..targets.timeline import Timeline

GROUP_RADIUS = 0.14  # in normalized screen coordinates
MAX_PURSUIT_SPEED_MM_S = 600.0  # faster target motion is a step
MIN_RELATIVE_EYE_VISIBILITY = 0.5


class CalibrationError(FoveateError):
    """The samples cannot give a valid calibration. The message says what to change."""


@dataclass(frozen=True)
class Samples:
    """One row per frame in which the eye region was visible, in time order."""

    time_s: Array
    targets: Array  # (n, 2) screen points
    features: Features
    settled: Mask  # the target's reaction time has passed
    has_gaze: Mask  # the tracker gives gaze for the frame
    frame_px: tuple[int, int]
    missed_targets: Array  # (m, 2) the targets of settled frames that have no row
    is_mirrored: bool = False  # the sample filter found that the frames are mirrored; `features` is as measured

    @classmethod
    def from_observations(
        cls, observations: Sequence[Observation], targets: Array, settled: Mask | None = None
    ) -> Self:
        """Label `observations` with (n, 2) `targets`. Raises CalibrationError if none has a face."""
        settled = np.ones(len(targets), bool) if settled is None else settled
        is_visible = np.array([observation.reason in (None, Reason.EYES_CLOSED) for observation in observations], bool)
        visible_observations = list(compress(observations, is_visible))
        is_new = np.array([observation.reason is not Reason.REPEATED for observation in observations], bool)
        if not visible_observations:
            if any(observation.reason is Reason.IMAGE_ROTATED for observation in observations):
                raise CalibrationError("the face is sideways or upside down. Rotate the camera or the video upright")
            raise CalibrationError("no face was seen. Face the camera, with the light in front of you")
        return cls(
            time_s=np.array([observation.time_s for observation in visible_observations]),
            targets=targets[is_visible],
            features=Features.stack(
                [observation.features for observation in visible_observations if observation.features]
            ),
            settled=settled[is_visible],
            has_gaze=np.array([observation.reason is None for observation in visible_observations]),
            frame_px=visible_observations[0].frame_px,
            missed_targets=targets[settled & is_new & ~is_visible],
        )

    @classmethod
    def from_timeline(cls, timeline: Timeline, observations: Sequence[Observation]) -> Self:
        """Label each observation made during a task with the target at its frame's capture time."""
        labels = [timeline.get_target(observation.time_s) for observation in observations]
        labelled_observations = [observation for observation, label in zip(observations, labels, strict=True) if label]
        table = np.array([label for label in labels if label]).reshape(-1, 3)
        return cls.from_observations(labelled_observations, table[:, :2], table[:, 2].astype(bool))

    def __len__(self) -> int:
        return len(self.time_s)

    def __getitem__(self, rows: Array) -> Self:
        columns = {name: getattr(self, name)[rows] for name in ("time_s", "targets", "features", "settled", "has_gaze")}
        return replace(self, **columns)

    def subsample(self, max_count: int) -> Self:
        """At most `max_count` evenly spaced rows."""
        if len(self) <= max_count:
            return self
        return self[np.linspace(0, len(self) - 1, max_count).round().astype(int)]

    def unmirror(self) -> Self:
        """These samples with the features of unmirrored frames."""
        return replace(self, features=self.features.mirror(), is_mirrored=False) if self.is_mirrored else self

    def select_eye(self, eye: Eye | None) -> Self:
        """These samples with `Features.select_eye`; unchanged if `eye` is None."""
        return self if eye is None else replace(self, features=self.features.select_eye(eye))

    def find_visible_eyes(self) -> list[Eye]:
        """Both eyes, or only one if the other is occluded in most frames."""
        detection_counts = (self.features.eye_probabilities >= EYE_PROBABILITY_THRESHOLD).sum(0)
        return [eye for eye in Eye if detection_counts[eye] >= MIN_RELATIVE_EYE_VISIBILITY * detection_counts.max()]

    def mask_visible_eyes(self) -> Mask:
        """The paper's first rule: each eye of `find_visible_eyes` is detected, and the frame has gaze."""
        is_detected = self.features.eye_probabilities[:, self.find_visible_eyes()] >= EYE_PROBABILITY_THRESHOLD
        return np.asarray(is_detected.all(1) & self.has_gaze)

    def split_continuous_runs(self, screen: Screen) -> list[Array]:
        """The row indices of each run of continuous video without a target step."""
        intervals_s = np.diff(self.time_s)
        steps_mm = screen.distance_mm(self.targets[1:], self.targets[:-1])
        is_boundary = (intervals_s >= MAX_FRAME_GAP_S) | (steps_mm > MAX_PURSUIT_SPEED_MM_S * intervals_s)
        return np.split(np.arange(len(self)), np.flatnonzero(is_boundary) + 1)


def group_targets(targets: Array) -> Array:
    """Cluster targets by position, and return each one's group index, in order of first appearance.

    The frames of one group are strongly correlated, so cross-validation holds out entire groups.
    """
    groups = np.full(len(targets), -1)
    while (unassigned := np.flatnonzero(groups < 0)).size:
        is_near = np.linalg.norm(targets[unassigned] - targets[unassigned[0]], axis=1) <= GROUP_RADIUS
        groups[unassigned[is_near]] = groups.max() + 1
    return groups
