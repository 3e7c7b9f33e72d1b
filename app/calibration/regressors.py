"""The regressors from which a calibrator predicts the error of the geometric estimate, and their priors.

Both eyes rotate together, so a binocular fit uses only their mean, and discards the noise in their difference.
"""

import numpy as np

from ..core.arrays import Array
from ..gaze.features import Eye, Features

POSE_REGRESSOR_COUNT = 23
ESTIMATE_REGRESSOR_COUNT = 5
APPEARANCE_PRIOR_MM = np.array([25.0, 38.0])  # for x and y, per standard deviation of the eye maps

# Prior standard deviations of the weights, in millimetres per unit, for x and for y. The network's vertical estimate
# is less accurate, so the priors for y are wider.
_HEAD_PRIOR_MM = [
    (21, 4),  # the estimate's x and y in decimetres: gain and shear
    (3, 32),
    *[(0.3, 0.4)] * 3,  # their squares and product: a screen that is not perpendicular to the camera axis
    *[(7, 10)] * 3,  # head position in decimetres: errors in the camera's pose and focal length
    (18, 28),  # head roll in radians: the person's angular offset rotates with the head
    *[(28, 42)] * 2,  # head yaw and pitch
]
_EYE_CUE_PRIOR_MM = [(140, 0), *[(0, 220)] * 3]  # iris x, iris y, upper lid, lower lid
MONOCULAR_CUE_SCALE = 0.4  # an occluded eye also disturbs the other eye's landmarks


def build_pose_regressors(features: Features, screen_mm: Array) -> Array:
    """(..., 23): the estimate, the head pose, and the cues of the right eye, the left eye and their mean."""
    return np.concatenate(
        [build_estimate_regressors(features.estimate, screen_mm), build_head_regressors(features)], -1
    )


def build_estimate_regressors(estimate: Array, screen_mm: Array) -> Array:
    """(..., 5) the first of `build_pose_regressors`: a quadratic polynomial in the estimate."""
    estimate_dm = (estimate - 0.5) * (screen_mm / 100)
    return np.concatenate([estimate_dm, estimate_dm**2, estimate_dm[..., :1] * estimate_dm[..., 1:]], -1)


def build_head_regressors(features: Features) -> Array:
    """(..., 18) the rest of `build_pose_regressors`, which are the same for every estimate of one frame."""
    cues = features.cues
    columns = [features.position_mm / 100, features.roll_rad[..., None], cues, (cues[..., 2:6] + cues[..., 6:]) / 2]
    return np.concatenate(columns, -1)


def build_pose_prior_mm(eye: Eye | None) -> Array:
    """(23, 2) the priors of `build_pose_regressors` for a fit to `eye`, or to both eyes if it is None."""
    cue_priors_mm = np.zeros((3, len(_EYE_CUE_PRIOR_MM), 2))
    cue_priors_mm[-1 if eye is None else eye] = np.multiply(
        _EYE_CUE_PRIOR_MM, 1 if eye is None else MONOCULAR_CUE_SCALE
    )
    return np.vstack([_HEAD_PRIOR_MM, *cue_priors_mm])


def build_appearance_regressors(features: Features) -> Array:
    """(..., regressors): both eye maps, flattened. The face map is excluded: it mostly encodes a frame's time."""
    return features.maps[..., 1:, :, :, :].reshape(*features.maps.shape[:-4], -1)


def build_eye_mixing_matrix(eye: Eye | None) -> Array:
    """(2, 2) by screen axis and eye: the coefficient of each eye's map in the combination that is regressed on.

    The left eye's map is that of its mirror image, so it enters the horizontal axis with a negative sign.
    """
    return np.array([[1, -1], [1, 1]]) / 2 if eye is None else np.tile(np.eye(2)[eye], (2, 1))
