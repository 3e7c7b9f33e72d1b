"""Glasses, drawn over the rendered face: frame, shadow, refraction and reflections."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from ...core.arrays import Array
from .skin import sample_smooth_noise

type Projection = Callable[[Array], Array]

_OUTLINE_POINT_COUNT = 32
_SUBPIXEL_BITS = 4
_COATINGS_BGR = ((1, 1, 1), (1, 0.5, 0.35), (0.6, 1, 0.55), (1, 0.55, 0.8))
_REFLECTION_COUNTS = (0, 0, 0, 1, 1, 1, 2, 3)  # equally likely


@dataclass(frozen=True)
class Glasses:
    outlines: Array  # (2, 32, 3) in the head frame; each starts at the temple and runs over the top
    rim_cm: float
    lower_rim_cm: float
    frame_bgr: Array
    magnification: float
    transmission: float
    coating_bgr: Array


def sample_glasses(eye_centers: Array, rng: Generator) -> Glasses:
    """Each lens is a superellipse. Half of the frames are wire frames."""
    angle = np.linspace(0, 2 * np.pi, _OUTLINE_POINT_COUNT, endpoint=False)
    exponent = 2 / rng.uniform(2, 4.5)
    x, y = (np.sign(wave) * np.abs(wave) ** exponent for wave in (np.cos(angle), np.sin(angle)))
    half_width = rng.uniform(2.25, 2.85)
    lateral_cm = x * half_width * (1 + y * rng.uniform(0, 0.12)) + half_width + rng.uniform(0.65, 1.0)
    vertical_cm = y * rng.uniform(1.45, 2.6) + x * rng.uniform(0, 0.15) - rng.uniform(0.1, 1.1)
    depth_cm = rng.uniform(2.3, 3.1) - 0.018 * lateral_cm**2 + vertical_cm * rng.uniform(0.03, 0.2)
    left_outline = np.column_stack([lateral_cm, vertical_cm, depth_cm])
    rim_cm = rng.uniform(0.16, 0.42) if rng.random() < 0.5 else rng.uniform(0.04, 0.15)
    frame_level = rng.uniform(5, 45) if rng.random() < 0.68 else rng.uniform(50, 190)
    return Glasses(
        outlines=np.stack([left_outline * (-1, 1, 1), left_outline]) + eye_centers.mean(0),
        rim_cm=rim_cm,
        lower_rim_cm=rim_cm * rng.uniform(0.5, 1) if rng.random() < 0.8 else 0.03,
        frame_bgr=frame_level * rng.uniform(0.7, 1.25, 3),
        magnification=rng.uniform(0.82, 1) if rng.random() < 0.88 else rng.uniform(1, 1.1),
        transmission=1 - 0.35 * rng.random() ** 2,
        coating_bgr=np.array(_COATINGS_BGR[rng.integers(len(_COATINGS_BGR))]),
    )


def draw_glasses(
    image_bgr: Array,
    glasses: Glasses,
    project: Projection,
    camera_cm: Array,
    light_direction: Array,
    reflection_seed: int,
    rng: Generator,
) -> None:
    """Draw in place. `camera_cm` and `light_direction` are in the head frame."""
    session_rng = np.random.default_rng([reflection_seed, 1])
    slip_cm = session_rng.normal(0, 0.15) + rng.normal(0, 0.05)
    outlines = glasses.outlines + np.array([0, slip_cm, 0])
    center = outlines.mean((0, 1))
    px_per_cm = float(np.ptp(project(center + np.array([(0, 0, 0), (0, 1, 0)])), axis=0).max())

    def draw_line(image: Array, points: Array, width_cm: float, color: Array) -> None:
        pixels = (project(points) * 2**_SUBPIXEL_BITS).astype(np.int32)
        width_px = max(1, round(width_cm * px_per_cm))
        cv2.polylines(image, [pixels], False, color.tolist(), width_px, cv2.LINE_AA, _SUBPIXEL_BITS)

    shadow_offset = np.append(np.clip(-1.4 * light_direction[:2] / max(light_direction[2], 0.4), -1.8, 1.8), -1.4)
    shadow = np.zeros(image_bgr.shape[:2], np.uint8)
    shadow_level = np.array([session_rng.uniform(0, 130)])
    for outline in outlines:
        draw_line(shadow, np.vstack([outline, outline[:1]]) + shadow_offset, glasses.rim_cm, shadow_level)
    blur_px = 1 + 2 * int(px_per_cm * session_rng.uniform(0.1, 0.4))
    illumination = cv2.cvtColor(255 - cv2.blur(shadow, (blur_px, blur_px)), cv2.COLOR_GRAY2BGR)
    cv2.multiply(image_bgr, illumination, image_bgr, 1 / 255)

    reflection_shift = camera_cm[:2] / camera_cm[2] * (1, -1) * session_rng.uniform(0.3, 1.5)
    for outline in outlines:
        _draw_lens(image_bgr, glasses, project(outline), reflection_shift, np.random.default_rng(reflection_seed), rng)
    for outline, side in zip(outlines, (-1, 1), strict=True):
        hinge = outline[1]
        visible_cm = 9 if side * camera_cm[0] > 9 else 1.2  # the head occludes the far temple
        temple = hinge + np.array([(0, 0, 0), (0.6 * side, 0, -0.4), ((0.6 + 0.1 * visible_cm) * side, 0, -visible_cm)])
        draw_line(image_bgr, temple, glasses.rim_cm, glasses.frame_bgr)
        draw_line(image_bgr, outline[:17], glasses.rim_cm, glasses.frame_bgr)
        lower_rim = np.vstack([outline[16:], outline[:1]])
        draw_line(image_bgr, lower_rim, glasses.lower_rim_cm, glasses.frame_bgr + 60 * (glasses.lower_rim_cm < 0.05))
        nose_pad = outline[17:20] + (0.15 * -side, 0, -0.6)
        nose_pad_cm = 0.24 if glasses.rim_cm < 0.17 else 0.04
        draw_line(image_bgr, nose_pad, nose_pad_cm, glasses.frame_bgr + session_rng.uniform(0, 90))
        for _ in range(2):
            start = rng.integers(_OUTLINE_POINT_COUNT - 4)
            highlight = outline[start : start + rng.integers(2, 7)]
            draw_line(image_bgr, highlight, 0.04, glasses.frame_bgr + rng.uniform(0, 140))
    bridge = np.array([outlines[0, 14], outlines[:, 14].mean(0) + np.array([0, 0.15, 0.1]), outlines[1, 14]])
    draw_line(image_bgr, bridge, glasses.rim_cm, glasses.frame_bgr)


def _draw_lens(
    image_bgr: Array, glasses: Glasses, outline_px: Array, shift: Array, scene_rng: Generator, lens_rng: Generator
) -> None:
    """`scene_rng` has the same seed for both lenses, which reflect the same scene. `shift` is in lens sizes."""
    left, top = np.maximum(outline_px.min(0), 0).astype(int)
    right, bottom = np.maximum(outline_px.max(0), 0).astype(int) + 1
    region = image_bgr[top:bottom, left:right]
    height, width = region.shape[:2]
    if min(height, width) < 4:
        return
    scaling = cv2.getRotationMatrix2D((width / 2, height * 0.42), 0, glasses.magnification)
    refracted = cv2.warpAffine(region, scaling, (width, height), borderMode=cv2.BORDER_REPLICATE)
    glare: Array = np.zeros((height, width), np.float32)
    for _ in range(scene_rng.choice(_REFLECTION_COUNTS)):
        center = (scene_rng.uniform(0.1, 0.9, 2) + shift + lens_rng.normal(0, (0.1, 0.04))) * (width, height)
        extent = np.exp(scene_rng.uniform(-2.7, 0))
        size = extent * width * scene_rng.uniform(0.5, 1, 2)
        corners = cv2.boxPoints((tuple(center), tuple(size), scene_rng.normal(0, 12))).astype(np.int32)
        level = scene_rng.uniform(15, 130 if extent > 0.18 else 255) * lens_rng.uniform(0.6, 1)
        cv2.fillConvexPoly(glare, corners, (level,))
    cv2.GaussianBlur(glare, (0, 0), scene_rng.uniform(0.005, 0.03) * width, glare)
    glare *= 1 + scene_rng.uniform(0, 0.4) * sample_smooth_noise(scene_rng, (9, 12), (width, height))
    glare += scene_rng.exponential(10) * (1 + 0.6 * sample_smooth_noise(scene_rng, (3, 3), (width, height)))
    reflected = glare.clip(0)[..., None] * glasses.coating_bgr.astype(np.float32)
    composite_bgr = cv2.sqrt(np.square(refracted * np.float32(glasses.transmission)) + np.square(reflected))
    mask = np.zeros((height, width), np.uint8)
    cv2.fillConvexPoly(mask, (outline_px - (left, top)).astype(np.int32), (1,))
    cv2.copyTo(cv2.convertScaleAbs(composite_bgr), mask, region)
