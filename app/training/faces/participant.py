"""Renders the simulated participant that `capture.simulated` displays."""

import zipfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from ...capture.simulated import Portrait
from ...core.arrays import Array
from ...core.files import write_atomically
from ...face.pose import CameraIntrinsics
from .head_model import HeadModel
from .lighting import sample_lighting
from .person import sample_person
from .poses import PoseSample, build_head_rotation
from .renderer import Renderer
from .skin import paint_skin

FRAME_PX = (640, 480)
EYES_CM = np.array([0, -1.0, 52])
GRID_X_MM, GRID_Y_MM = np.arange(-420, 421, 30), np.arange(-60, 451, 30)
_EYE_BOX_PX = (132, 48)


def render_participant(model: HeadModel, seed: int, path: Path) -> None:
    # Training seeds each person with two integers, so a seed of three gives a person outside the training set.
    rng = np.random.default_rng([seed, 0, 1])
    renderer = Renderer(model)
    person, lighting = sample_person(model, rng), replace(sample_lighting(rng), brightness=0.33)
    coloring = replace(person.coloring, shirt_rgb=np.array([0.03, 0.05, 0.095]))  # to match the shoulders
    renderer.set_person(replace(person, glasses=None, skin_rgb=paint_skin(model, coloring, 0.2, rng)))
    render_px = (2 * FRAME_PX[0], 2 * FRAME_PX[1])
    intrinsics, background = CameraIntrinsics.from_frame_size(*render_px), _draw_background(*render_px)

    def render_image(x_mm: float, y_mm: float, blink: float = 0) -> Array:
        pose = PoseSample(build_head_rotation(0, -9, 0), EYES_CM, np.array([x_mm, y_mm, 0]) / 10, (blink, blink))
        image = renderer.render(pose, lighting, intrinsics, background, np.random.default_rng(seed)).image_bgr
        return cv2.resize(image, FRAME_PX, interpolation=cv2.INTER_AREA)

    left, top = corner = (
        CameraIntrinsics.from_frame_size(*FRAME_PX).project(EYES_CM) - np.array(_EYE_BOX_PX) / 2
    ).astype(int)
    eye_region = np.s_[top : top + _EYE_BOX_PX[1], left : left + _EYE_BOX_PX[0]]
    eyes = np.vstack(
        [np.hstack([render_image(float(x), float(y))[eye_region].copy() for x in GRID_X_MM]) for y in GRID_Y_MM]
    )
    face, eyes = (
        cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 95])[1] for image in (render_image(0, 150), eyes)
    )
    portrait = Portrait(face, eyes, render_image(0, 150, blink=1)[eye_region], corner, GRID_X_MM, GRID_Y_MM)
    with write_atomically(path) as temporary_path:
        np.savez_compressed(temporary_path, **portrait._asdict())


def is_participant_file(path: Path) -> bool:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as file:
        return "closed_eyes.npy" in file.namelist()
    return False


def _draw_background(width: int, height: int) -> Array:
    """A plain wall, and the shoulders that the head model lacks."""
    corner_colors_bgr = np.array([[(150, 138, 128), (122, 112, 104)], [(112, 102, 96), (92, 84, 80)]], np.uint8)
    background = cv2.resize(corner_colors_bgr, (width, height), interpolation=cv2.INTER_LINEAR)
    cv2.ellipse(
        background,
        (width // 2, int(1.03 * height)),
        (int(0.35 * width), int(0.3 * height)),
        0,
        0,
        360,
        (84, 62, 48),
        -1,
    )
    return background
