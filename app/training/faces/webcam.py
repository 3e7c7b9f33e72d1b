"""Simulates a low-cost webcam: optics, tone curve, noise, denoising, sharpening and compression."""

import cv2
import numpy as np
from numpy.random import Generator

from ...core.arrays import Array


def sample_background(side_px: int, rng: Generator) -> Array:
    cell_count = rng.integers(2, 9)
    colors = (
        rng.uniform(20, 235)
        + rng.normal(0, 40, (cell_count, cell_count, 1))
        + rng.normal(0, 12, (cell_count, cell_count, 3))
    )
    interpolation = cv2.INTER_LINEAR if rng.random() < 0.6 else cv2.INTER_NEAREST
    image: Array = colors.clip(0, 255).astype(np.uint8)
    return cv2.resize(image, (side_px, side_px), interpolation=interpolation)


def simulate_webcam(image_bgr: Array, side_px: int, camera_rng: Generator, noise_rng: Generator) -> Array:
    """Scale a square render to `side_px` and degrade it. `camera_rng` samples all but the sensor noise."""
    image = cv2.resize(image_bgr, (side_px, side_px), interpolation=cv2.INTER_AREA)
    blur_px = 0.25 + camera_rng.exponential(0.22) * camera_rng.uniform(0.7, 1.3, 2)
    image = cv2.GaussianBlur(image, (0, 0), sigmaX=blur_px[0], sigmaY=blur_px[1])
    image = cv2.LUT(image, _sample_tone_curve(camera_rng))
    noise = noise_rng.standard_normal(image.shape[:2], np.float32) * np.float32(0.3 + camera_rng.exponential(1.0))
    image = cv2.add(image, cv2.merge([noise] * 3), dtype=cv2.CV_8U)
    if camera_rng.random() < 0.35:  # denoising removes low-contrast detail
        image = cv2.bilateralFilter(image, 5, camera_rng.uniform(10, 50), 2)
    if camera_rng.random() < 0.5:  # unsharp mask
        sharpening_gain = camera_rng.uniform(0.2, 1.3)
        blurred = cv2.GaussianBlur(image, (0, 0), camera_rng.uniform(0.8, 2.2))
        image = cv2.addWeighted(image, 1 + sharpening_gain, blurred, -sharpening_gain, 0)
    _, jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(camera_rng.integers(50, 97))])
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))


def _sample_tone_curve(rng: Generator) -> Array:
    """(1, 256, 3) lookup table: white balance, gamma, and a black level that is clipped or lifted by lens haze."""
    levels = np.linspace(0, 1, 256)[:, None] * rng.normal(1, 0.04, 3)
    black_level = rng.normal(0, 0.03) if rng.random() < 0.82 else rng.uniform(0.05, 0.33)
    curve = black_level + (1 - black_level) * levels ** np.exp(rng.normal(0.05, 0.22))
    return np.asarray(255 * curve.clip(0, 1), np.uint8)[None]
