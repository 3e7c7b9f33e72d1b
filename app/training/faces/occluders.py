"""Occludes an eye in a rendered frame, so that the face mesh's errors under occlusion are in the training data."""

import cv2
import numpy as np
from numpy.random import Generator

from ...core.arrays import Array
from .skin import sample_smooth_noise

GLARE_FRACTION = 0.35  # the other occluders are opaque


def draw_occluder(image_bgr: Array, eye_px: Array, px_per_cm: float, rng: Generator) -> None:
    """Draw saturating glare, or an opaque patch in a random or skin-like color, over the eye at `eye_px`."""
    size_px = image_bgr.shape[1::-1]
    center_px = eye_px + px_per_cm * rng.normal(0, 0.25, 2)
    box = (tuple(center_px), tuple(px_per_cm * rng.uniform((3.6, 2.4), (6.5, 6.5))), rng.normal(0, 12))
    mask = np.zeros(image_bgr.shape[:2], np.uint8)
    if rng.random() < 0.5:
        cv2.ellipse(mask, box, (255,), cv2.FILLED)
    else:
        cv2.fillConvexPoly(mask, cv2.boxPoints(box).astype(np.int32), (255,))
    is_glare = rng.random() < GLARE_FRACTION
    blur_px = 1 + 2 * int(px_per_cm * rng.uniform(0, 0.6 if is_glare else 0.15))
    alpha = cv2.blur(mask, (blur_px, blur_px))[..., None] / np.float32(255)
    if is_glare:
        image_bgr[:] = (image_bgr + alpha * np.float32(rng.uniform(240, 450))).clip(0, 255)
        return
    skin_bgr = np.array(cv2.mean(image_bgr, mask)[:3]) * rng.uniform(0.8, 1.5)
    color_bgr = skin_bgr if rng.random() < 0.4 else np.full(3, 255 * rng.random() ** 1.5)
    cell_counts = (int(rng.integers(4, 40)), int(rng.integers(4, 40)))
    texture = 1 + 0.25 * rng.random() ** 2 * sample_smooth_noise(rng, cell_counts, (size_px[0], size_px[1]))
    image_bgr[:] = (image_bgr + alpha * (texture[..., None] * color_bgr.astype(np.float32) - image_bgr)).clip(0, 255)
