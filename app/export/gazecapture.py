"""One subject in the layout of GazeCapture (Krafka et al., 2016)."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..core.arrays import Array
from .face_labels import FaceGeometry, LabeledVideo

FACE_GRID_SIZE = 25
EYE_BOX_FRACTION = 0.3  # of the face box's side
CAMERA_ABOVE_ORIENTATION = 1  # "portrait"
DEVICE_NAME = "Webcam"


def get_subject_name(index: int) -> str:
    return f"{index:05d}"


def get_image_name(video_index: int, index_in_video: int, index_in_subject: int) -> str:
    return f"frames/{index_in_subject:05d}.jpg"


def write_annotations(directory: Path, videos: Sequence[LabeledVideo], image_names: Sequence[str], split: str) -> None:
    """All `videos` must have the same screen and frame size."""
    header, frame_px = videos[0].session.header, np.array(videos[0].frame_px)
    frames = [frame for video in videos for frame in video.frames]
    frame_count = len(frames)
    boxes = np.array([_compute_boxes(frame.face, frame_px) for frame in frames])
    points = np.array([frame.point for frame in frames])
    points_px = points * header.screen_px
    points_cm = -header.screen.to_camera_mm(points) / 10  # to the participant's right of the camera, and above it
    dot_numbers, dot_times_s = _assign_dot_numbers(points, np.array([frame.time_s for frame in frames]))
    dot_columns = {
        "DotNum": dot_numbers,
        "XPts": points_px[:, 0],
        "YPts": points_px[:, 1],
        "XCam": points_cm[:, 0],
        "YCam": points_cm[:, 1],
        "Time": dot_times_s,
    }
    width_px, height_px = header.screen_px
    content_by_name: dict[str, object] = {
        "appleFace": _to_box_columns(boxes[:, 0]),
        "appleRightEye": _to_box_columns(boxes[:, 1]),
        "appleLeftEye": _to_box_columns(boxes[:, 2]),
        "faceGrid": _to_box_columns(_compute_grid_boxes(boxes[:, 0], frame_px)),
        "dotInfo": {name: values.round(5).tolist() for name, values in dot_columns.items()},
        "frames": [Path(name).name for name in image_names],
        "info": dict.fromkeys(("TotalFrames", "NumFaceDetections", "NumEyeDetections"), frame_count)
        | {"Dataset": split, "DeviceName": DEVICE_NAME},
        "motion": [],
        "screen": {
            "H": [height_px] * frame_count,
            "W": [width_px] * frame_count,
            "Orientation": [CAMERA_ABOVE_ORIENTATION] * frame_count,
        },
    }
    for name, content in content_by_name.items():
        (directory / f"{name}.json").write_text(json.dumps(content), "ascii")


def _compute_boxes(face: FaceGeometry, frame_px: Array) -> Array:
    """(3, 4) left, top, width, height: the face in the frame, then the right and the left eye in the face box."""
    side_px = min(np.ptp(face.bounds_px, axis=0).max().round(), frame_px.min())
    corner_px = (face.bounds_px.mean(0) - side_px / 2).round().clip(0, frame_px - side_px)
    eye_side_px = round(EYE_BOX_FRACTION * side_px)
    eye_centers_px = face.key_points_px[:4].reshape(2, 2, 2).mean(1) - corner_px
    eye_corners_px = (eye_centers_px - eye_side_px / 2).round().clip(0, side_px - eye_side_px)
    eye_boxes = [(*eye_corner_px, eye_side_px, eye_side_px) for eye_corner_px in eye_corners_px]
    return np.array([(*corner_px, side_px, side_px), *eye_boxes], int)


def _compute_grid_boxes(face_boxes: Array, frame_px: Array) -> Array:
    """The face boxes in grid cells, which are numbered from 1."""
    cells = (face_boxes * FACE_GRID_SIZE / np.tile(frame_px, 2)).round().astype(int)
    corners = cells[:, :2].clip(0, FACE_GRID_SIZE - 1)
    return np.hstack([corners + 1, cells[:, 2:].clip(1, FACE_GRID_SIZE - corners)])


def _to_box_columns(boxes: Array) -> dict[str, list[int]]:
    return dict(zip("XYWH", boxes.T.tolist(), strict=True)) | {"IsValid": [1] * len(boxes)}


def _assign_dot_numbers(points: Array, time_s: Array) -> tuple[Array, Array]:
    """Return each frame's dot number and time since that dot's onset. A dot is a run of equal `points`."""
    is_first = np.append(True, np.diff(points, axis=0).any(1) | (np.diff(time_s) <= 0))
    dot_numbers = is_first.cumsum() - 1
    return dot_numbers, time_s - time_s[is_first][dot_numbers]
