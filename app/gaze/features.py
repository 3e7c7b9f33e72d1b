"""The measurements of one frame, before calibration."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ..core.arrays import Array
from ..core.screen import Screen
from ..face.pose import HeadPose
from .geometry import angles_to_direction
from .reason import Reason

if TYPE_CHECKING:
    from .network import GazeNetwork, Outputs

EYE_PROBABILITY_THRESHOLD = 0.35  # from the paper
MIN_RELATIVE_UNCERTAINTY = 0.7
SHAPE_LANDMARKS = slice(0, 468, 4)  # every fourth landmark, without the irises

# How `face.pose.compute_face_cues` changes under a horizontal flip: the eyes swap, and yaw and iris x change sign.
_MIRRORED_CUE_ORDER = [0, 1, 6, 7, 8, 9, 2, 3, 4, 5]
_MIRRORED_CUE_SIGNS = np.array([-1, 1, -1, 1, 1, 1, -1, 1, 1, 1], np.float32)


class Eye(IntEnum):
    """The index of one of the person's eyes in every per-eye array."""

    RIGHT = 0
    LEFT = 1


def compute_noise_ratio(relative_uncertainty: Array | float) -> Array:
    """A frame's noise relative to the median, from its predicted error relative to the median."""
    return np.asarray(np.maximum(relative_uncertainty, MIN_RELATIVE_UNCERTAINTY) ** 2)


@dataclass(frozen=True)
class Features:
    """Uncalibrated gaze, head pose and network features. Shapes are for one frame; a batch has a leading axis."""

    estimate: Array  # (2,) the geometric estimate of the screen point
    spread_mm: Array  # (2,) its predicted error
    position_mm: Array  # (3,) the midpoint between the eyes, in the camera frame
    roll_rad: Array  # ()
    cues: Array  # see `face.pose.compute_face_cues`
    maps: Array  # (3, channels, height, width) face, right eye, and the left eye's mirror image
    eye_probabilities: Array  # (2,)
    eye_estimates: Array  # (2, 2) `estimate` from each eye alone; NaN if the model has no per-eye outputs
    eye_spreads_mm: Array  # (2, 2)
    face_shape: Array  # (landmarks, 3) `SHAPE_LANDMARKS` of `HeadPose.shape`
    focal_px: Array  # () the focal length that `position_mm` assumes

    @classmethod
    def from_outputs(cls, outputs: Outputs, cues: Array, head: HeadPose, screen: Screen) -> Self:
        view = head.view
        distance_mm = head.distance_mm
        position_mm = head.position_mm
        angles_rad = [outputs.angles_rad.tolist(), *outputs.eye_angles_rad.tolist()]
        points = [screen.intersect_ray(position_mm, angles_to_direction(angles) @ view) for angles in angles_rad]
        return cls(
            estimate=points[0],
            spread_mm=outputs.spread_rad * distance_mm,
            position_mm=position_mm,
            roll_rad=np.arctan2(view[0, 1], view[0, 0]),
            cues=cues,
            maps=outputs.maps,
            eye_probabilities=outputs.eye_probabilities,
            eye_estimates=np.array(points[1:]),
            eye_spreads_mm=outputs.eye_spread_rad * distance_mm,
            face_shape=head.shape[SHAPE_LANDMARKS].astype(np.float32),
            focal_px=np.array(head.intrinsics.focal_px),
        )

    @classmethod
    def create_zeros(cls, network: GazeNetwork) -> Self:
        """Zeros in the shapes that `network` produces."""
        landmark_count = len(range(SHAPE_LANDMARKS.stop)[SHAPE_LANDMARKS])
        shapes = (2, 2, 3, (), network.cue_count, network.maps_shape, 2, (2, 2), (2, 2), (landmark_count, 3), ())
        return cls(*(np.zeros(shape, np.float32) for shape in shapes))

    @classmethod
    def stack(cls, frames: Sequence[Features]) -> Self:
        return cls(*map(np.stack, zip(*(vars(frame).values() for frame in frames), strict=True)))

    def __getitem__(self, rows: Any) -> Features:
        return Features(*(array[rows] for array in vars(self).values()))

    @property
    def has_per_eye_estimates(self) -> bool:
        return not math.isnan(self.eye_spreads_mm.flat[0])

    def select_eye(self, eye: Eye) -> Features:
        """These features with the estimate and the spread of `eye` alone."""
        eye_fields = {"estimate": self.eye_estimates[..., eye, :], "spread_mm": self.eye_spreads_mm[..., eye, :]}
        return Features(**vars(self) | eye_fields)  # `replace` is several times slower

    def mirror(self) -> Features:
        """The features of the horizontally flipped frame, except that `face_shape` and the face map are unchanged."""
        return replace(
            self,
            estimate=self.estimate * (-1, 1) + (1, 0),
            position_mm=self.position_mm * (-1, 1, 1),
            roll_rad=-self.roll_rad,
            cues=self.cues[..., _MIRRORED_CUE_ORDER] * _MIRRORED_CUE_SIGNS,
            maps=self.maps[..., [0, 2, 1], :, :, :],
            eye_probabilities=self.eye_probabilities[..., ::-1],
            eye_estimates=self.eye_estimates[..., ::-1, :] * (-1, 1) + (1, 0),
            eye_spreads_mm=self.eye_spreads_mm[..., ::-1, :],
        )


@dataclass(frozen=True)
class Observation:
    """The result of feature extraction for one frame. It contains no image."""

    time_s: float
    frame_px: tuple[int, int]  # width, height
    features: Features | None  # None without a face
    reason: Reason | None  # None if the frame has gaze; it does not depend on the profile
    confidence: float = 1.0  # lower while the lids close or open
    is_flipped: bool = False  # the frame is mirrored relative to the frames of the profile's calibration
