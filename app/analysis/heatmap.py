"""Heatmaps of gaze time."""

import math

import cv2
import numpy as np

from ..core.arrays import Array
from ..core.viewpoint import Viewpoint

LONG_SIDE_CELL_COUNT = 240
BLUR_SIGMA_DEG = 1.0  # about the radius of the fovea


def compute_heatmap(points: Array, durations_s: Array, viewpoint: Viewpoint) -> Array:
    """Seconds per cell of a grid over the screen. Of the (n, 2) `points`, those that are NaN or off it are ignored."""
    screen = viewpoint.screen
    cell_mm = max(screen.width_mm, screen.height_mm) / LONG_SIDE_CELL_COUNT
    shape = [round(side_mm / cell_mm) for side_mm in (screen.height_mm, screen.width_mm)]
    is_valid = np.isfinite(points).all(1)
    x, y = points[is_valid].T
    grid, *_ = np.histogram2d(y, x, shape, ((0, 1), (0, 1)), weights=durations_s[is_valid])
    sigma = viewpoint.distance_mm * math.tan(math.radians(BLUR_SIGMA_DEG)) / cell_mm
    if not (grid.any() and 0 < sigma < LONG_SIDE_CELL_COUNT):
        return grid
    return cv2.GaussianBlur(grid, (0, 0), sigma, borderType=cv2.BORDER_REFLECT)  # reflection preserves the sum


def colorize_heatmap(heatmap: Array) -> Array:
    """(height, width, 4) RGBA, transparent where there was no gaze. Inferno suits colour vision deficiencies."""
    intensity = np.sqrt(heatmap / (heatmap.max() or 1))
    colors_bgr = cv2.applyColorMap((60 + 195 * intensity).astype(np.uint8), cv2.COLORMAP_INFERNO)
    alpha = (200 * np.clip(2.5 * intensity - 0.2, 0, 1)).astype(np.uint8)
    return np.dstack([colors_bgr[..., ::-1], alpha])
