"""Statistics of a calibration's frames, used to detect later mirroring or cropping of the camera image."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..core.arrays import Array
from .features import Features

SHAPE_COMPONENT_COUNT = 4
MAX_FRAME_COUNT = 200
LANDMARK_NOISE = 0.008  # in eye distances; smaller differences in shape are no evidence


def align_shapes(shapes: Array, reference: Array) -> Array:
    """Procrustes alignment of (..., landmarks, 3) `shapes` with the centred `reference`."""
    centred_shapes = shapes - shapes.mean(-2, keepdims=True)
    left_vectors, singular_values, right_vectors = np.linalg.svd(centred_shapes.mT @ reference)
    scale = singular_values.sum(-1) / ((centred_shapes**2).sum((-2, -1)) + 1e-9)
    return np.asarray(centred_shapes @ left_vectors @ right_vectors * scale[..., None, None])


@dataclass(frozen=True)
class CaptureReference:
    focal_px: float
    distance_mm: float
    mean_shape: Array  # (landmarks, 3), centred
    shape_components: Array  # (components, landmarks * 3) the principal axes of its variation with pose and expression
    mean_face_map: Array
    face_map_variance: float  # the median squared distance from `mean_face_map`

    @classmethod
    def from_features(cls, features: Features) -> Self:
        features = features[:: -(-len(features.estimate) // MAX_FRAME_COUNT)]
        mean_shape = features.face_shape.mean(0)
        shapes = align_shapes(features.face_shape, mean_shape - mean_shape.mean(0))
        deviations = (shapes - shapes.mean(0)).reshape(len(shapes), -1)
        face_maps = features.maps[:, 0]
        return cls(
            focal_px=float(np.median(features.focal_px)),
            distance_mm=float(np.median(np.linalg.norm(features.position_mm, axis=1))),
            mean_shape=shapes.mean(0),
            shape_components=np.linalg.svd(deviations, full_matrices=False).Vh[:SHAPE_COMPONENT_COUNT],
            mean_face_map=face_maps.mean(0),
            face_map_variance=float(np.median(((face_maps - face_maps.mean(0)) ** 2).sum((1, 2, 3)))),
        )

    def measure_log_distances(self, features: Features) -> Array:
        """(2,) the logarithms of one frame's squared distances from the mean shape and from the mean face map."""
        deviation = (align_shapes(features.face_shape, self.mean_shape) - self.mean_shape).ravel()
        deviation -= self.shape_components @ deviation @ self.shape_components
        squared_distances = (
            deviation @ deviation + len(self.mean_shape) * LANDMARK_NOISE**2,
            ((features.maps[0] - self.mean_face_map) ** 2).sum(),
        )
        return np.asarray(np.log(np.array(squared_distances) + 1e-9))
