"""MediaPipe's face mesh on ONNX Runtime. `foveate train mesh` converts it."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from ..core.arrays import Array
from ..core.onnx_model import get_bundled_model_path, open_model
from .region import Region

MESH_INPUT_PX = 192
MESH_OUTPUTS = ("landmarks", "face_logit")
MAX_ITERATION_COUNT = 3


@dataclass(frozen=True)
class MeshFit:
    landmarks_px: Array  # (478, 3), with depth on the scale of x and y
    region: Region  # around the landmarks
    face_logit: float


class FaceMesh:
    """Estimates 478 landmarks, including the irises."""

    def __init__(self, path: Path | None = None) -> None:
        self._session, _ = open_model(path or get_bundled_model_path("face_mesh"), MESH_OUTPUTS, "foveate train mesh")

    def __call__(self, image_bgr: Array) -> Array | None:
        """Return (478, 3) landmarks in units of the image's side, or None if there is no face.

        The face must be upright and fill two thirds of a square of `MESH_INPUT_PX`.
        """
        landmarks, face_logit = self._run_model(image_bgr)
        return landmarks if face_logit > 0 else None

    def fit_region(self, frame_bgr: Array, region: Region) -> MeshFit | None:
        """Fit the face in or near `region`, and repeat on the resulting region until it converges."""
        for _ in range(MAX_ITERATION_COUNT):
            fit = self._fit_once(frame_bgr, region)
            if fit is None or region.has_converged_to(fit.region):
                break
            region = fit.region
        return fit

    def _fit_once(self, frame_bgr: Array, region: Region) -> MeshFit | None:
        patch, to_frame = region.extract_patch(frame_bgr, MESH_INPUT_PX)
        landmarks, face_logit = self._run_model(patch)
        if face_logit <= 0:
            return None
        # Column-major: NumPy is several times slower along rows of three.
        landmarks_px = np.empty(landmarks.shape, order="F")
        landmarks_px.T[:2] = MESH_INPUT_PX * to_frame[:, :2] @ landmarks.T[:2] + to_frame[:, 2:]
        landmarks_px[:, 2] = region.side_px * landmarks[:, 2]
        return MeshFit(landmarks_px, Region.around_landmarks(landmarks_px), face_logit)

    def _run_model(self, image_bgr: Array) -> tuple[Array, float]:
        landmarks, face_logit = self._session.run(MESH_OUTPUTS, {"planes_bgr": np.array(cv2.split(image_bgr))})
        return landmarks, float(face_logit)
