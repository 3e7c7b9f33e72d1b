"""One subject in the layout of MPIIFaceGaze (Zhang, Sugano, Fritz and Bulling, 2017)."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from scipy.io import savemat

from ..core.arrays import Array
from ..session.schema import SessionHeader
from .face_labels import LabeledFrame, LabeledVideo

_SCREEN_ROTATION_RAD = np.array([[0], [np.pi], [0]])  # the screen's x axis is opposite to the camera's


def get_subject_name(index: int) -> str:
    return f"p{index:02d}"


def get_image_name(video_index: int, index_in_video: int, index_in_subject: int) -> str:
    return f"day{video_index + 1:02d}/{index_in_video:04d}.jpg"


def write_annotations(directory: Path, videos: Sequence[LabeledVideo], image_names: Sequence[str], split: str) -> None:
    """All `videos` must have the same screen and frame size. The layout has no field for `split`."""
    header = videos[0].session.header
    frames = [frame for video in videos for frame in video.frames]
    lines = [_format_line(name, frame, header) for name, frame in zip(image_names, frames, strict=True)]
    (directory / f"{directory.name}.txt").write_text("".join(lines), "ascii", newline="\n")
    _write_calibration(directory / "Calibration", header, frames[0].face.camera_matrix)


def _format_line(image_name: str, frame: LabeledFrame, header: SessionHeader) -> str:
    face = frame.face
    pixels = np.append(frame.point * header.screen_px, face.key_points_px)
    rotation_rad = cv2.Rodrigues(face.rotation)[0].ravel()
    geometry = [
        *rotation_rad,
        *face.eye_center_mm,
        *face.key_points_mm.mean(0),
        *header.screen.to_camera_mm(frame.point),
    ]
    eye = "right" if face.key_points_mm[0, 2] < face.key_points_mm[3, 2] else "left"  # the one nearer to the camera
    return " ".join([image_name, *(str(round(x)) for x in pixels), *(f"{x:.6f}" for x in geometry), eye]) + "\n"


def _write_calibration(directory: Path, header: SessionHeader, camera_matrix: Array) -> None:
    width_px, height_px = header.screen_px
    width_mm, height_mm = header.screen_mm
    origin_mm = header.screen.to_camera_mm(np.zeros(2))[:, None]
    variables_by_file = {
        # The camera was not calibrated, so it has no reprojection error.
        "Camera.mat": {"cameraMatrix": camera_matrix, "distCoeffs": np.zeros((1, 5)), "retval": np.nan, "nominal": 1},
        # The published description and the published files spell the rotation differently.
        "monitorPose.mat": {"rvecs": _SCREEN_ROTATION_RAD, "rvects": _SCREEN_ROTATION_RAD, "tvecs": origin_mm},
        "screenSize.mat": {
            "width_pixel": width_px,
            "height_pixel": height_px,
            "width_mm": width_mm,
            "height_mm": height_mm,
        },
    }
    directory.mkdir()
    for name, variables in variables_by_file.items():
        with (directory / name).open("wb") as file:
            savemat(file, variables)
