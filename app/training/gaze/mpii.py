"""Training examples from MPIIFaceGaze (Zhang, Sugano, Fritz and Bulling, 2017) in its published layout."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from scipy.io import loadmat

from ...core.arrays import Array
from ...core.errors import FoveateError
from ...core.files import read_text, wrap_read_errors
from ...core.progress import ProgressCallback
from ...face.landmarks import LandmarkTracker
from ...face.pose import CameraIntrinsics, estimate_head_pose
from ...face.region import Region
from ..examples import Example, EyeState, make_training_example

MAX_FILE_BYTES = 50_000_000

# The numbers of an annotation line, which lie between the image's name and the name of an eye.
_VALUE_COUNT = 26
_EYE_CORNERS_PX = slice(2, 10)
_MOUTH_CORNERS_PX = slice(10, 14)
_FACE_CENTER_MM = slice(20, 23)
_TARGET_MM = slice(23, 26)


def find_annotation_files(directory: Path) -> list[Path]:
    """One file per person, such as p00/p00.txt."""
    paths = sorted(path for path in directory.glob("p*/p*.txt") if path.stem == path.parent.name)
    if not paths:
        raise FoveateError(f"{directory}: is not MPIIFaceGaze: it has no annotation file such as p00/p00.txt")
    return paths


def read_mpii_examples(annotations: Path, crop_px: int, report: ProgressCallback) -> Iterator[Example]:
    """Images in which no face is found are skipped."""
    intrinsics = _read_intrinsics(annotations.parent / "Calibration" / "Camera.mat")
    landmark_tracker = LandmarkTracker()
    lines = read_text(annotations, MAX_FILE_BYTES).splitlines()
    for line_number, fields in enumerate(map(str.split, lines), 1):
        if not fields:
            continue
        try:
            values = np.asarray_chkfinite(fields[1:-1], float).reshape(_VALUE_COUNT)
        except ValueError as error:
            expected_format = f"an image name, {_VALUE_COUNT} numbers and an eye"
            raise FoveateError(f"{annotations}: line {line_number}: expected {expected_format}") from error
        frame = _read_image(annotations.parent / fields[0])
        corners = values[_EYE_CORNERS_PX].reshape(4, 2)
        right_eye, left_eye = corners[corners[:, 0].argsort()].reshape(2, 2, 2).mean(1)
        mouth = values[_MOUTH_CORNERS_PX].reshape(2, 2).mean(0)
        landmarks = landmark_tracker.fit_landmarks(frame, Region.around_features(right_eye, left_eye, mouth))
        if landmarks is not None:
            head = estimate_head_pose(landmarks, intrinsics)
            eyes_mm = head.view[2] * np.linalg.norm(values[_FACE_CENTER_MM])  # the data set's measured distance
            yield make_training_example(frame, head, values[_TARGET_MM] - eyes_mm, np.full(2, EyeState.OPEN), crop_px)
        report(f"Reading {annotations.stem}", line_number, len(lines))


def _read_intrinsics(path: Path) -> CameraIntrinsics:
    with wrap_read_errors(path, MAX_FILE_BYTES), path.open("rb") as file:
        try:
            (focal_x, _, center_x), (_, focal_y, center_y), _ = loadmat(file)["cameraMatrix"]
        except Exception as error:  # SciPy's errors have no narrower base class
            raise FoveateError(f"{path}: has no variable cameraMatrix") from error
    return CameraIntrinsics((focal_x + focal_y) / 2, center_x, center_y)


def _read_image(path: Path) -> Array:
    with wrap_read_errors(path, MAX_FILE_BYTES):
        content = np.fromfile(path, np.uint8)
    image = cv2.imdecode(content, cv2.IMREAD_COLOR) if len(content) else None
    if image is None:
        raise FoveateError(f"{path}: is not an image, or is damaged")
    return image
