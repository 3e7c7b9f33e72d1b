"""Simulates event recordings without an eye: moving shapes and textures, flicker, and noise."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.random import Generator

from ...core.arrays import Array
from ...events.events import Events
from .appearance import TEXTURE_SIZE, generate_noise_texture
from .motion import generate_smooth_noise
from .sensor import SENSOR_PX, Sites, generate_events, generate_noise, generate_site_positions, merge_events

_SITE_PITCH_PX = 5
_FRAME_INTERVAL_MS = 5
_NOISE_ONLY_PROBABILITY = 0.12


def simulate_distractor(duration_s: float, rng: Generator) -> Events:
    duration_ms = round(1000 * duration_s)
    if rng.random() < _NOISE_ONLY_PROBABILITY:
        return merge_events([generate_noise(duration_ms, np.exp(rng.uniform(0, 6)), rng)], duration_ms)
    positions_px = generate_site_positions(_SITE_PITCH_PX, rng)
    site_count = len(positions_px)
    sites = Sites(positions_px, np.full(site_count, np.exp(rng.uniform(0, 2))), np.full(site_count, rng.uniform(1, 2)))
    frames = _render_frames(positions_px, duration_ms, rng)
    chunks = generate_events(frames, sites, rng, max_events_per_ms=np.exp(rng.uniform(2, 6.8)))
    return merge_events([generate_noise(duration_ms, np.exp(rng.uniform(-1.5, 3.5)), rng), *chunks], duration_ms)


def _render_frames(positions_px: Array, duration_ms: int, rng: Generator) -> Iterator[tuple[int, Array]]:
    """Yield the summed log brightness of layers that move and flicker independently."""
    points = np.column_stack([positions_px - np.divide(SENSOR_PX, 2), np.ones(len(positions_px))]).astype(np.float32)
    layers = [
        (_generate_layer_texture(rng), _generate_layer_transforms(duration_ms, rng), _generate_gain(duration_ms, rng))
        for _ in range(rng.choice([1, 1, 2]))
    ]
    for time_ms in range(0, duration_ms, _FRAME_INTERVAL_MS):
        brightness = np.zeros(len(points))
        for texture, transforms, gains in layers:
            x, y = transforms[time_ms] @ points.T
            brightness += gains[time_ms] * cv2.remap(texture, x[None], y[None], cv2.INTER_LINEAR)[0]
        yield time_ms, brightness


def _generate_layer_texture(rng: Generator) -> Array:
    """Sample polygons, lines, ellipses or text, in one cluster or over the entire texture, with optional grain."""
    texture = np.zeros((TEXTURE_SIZE, TEXTURE_SIZE), np.float32)
    cluster_radius = rng.choice([15, 40, 80, 160])
    cluster_center = TEXTURE_SIZE / 2 + rng.normal(0, 25, 2)
    shape_probabilities = rng.dirichlet([0.6, 0.6, 0.5, 0.5, 0.2])
    for _ in range(int(np.exp(rng.uniform(0, 1.5 + cluster_radius / 45)))):
        center = cluster_center + rng.uniform(-cluster_radius, cluster_radius, 2)
        size = np.exp(rng.uniform(1.3, 4.2))
        level = (rng.choice([-1, 1]) * rng.uniform(0.4, 2),)
        vertices = (center + size * rng.normal(0, 1, (rng.integers(3, 7), 2))).astype(np.int32)
        match rng.choice(["polygon", "rectangle", "line", "ellipse", "text"], p=shape_probabilities):
            case "polygon":
                cv2.fillPoly(texture, [vertices], level)
            case "rectangle":
                cv2.rectangle(texture, vertices[0].tolist(), vertices[1].tolist(), level, cv2.FILLED)
            case "line":
                start, end = (center + 3 * (vertices[:2] - center)).astype(int).tolist()
                cv2.line(texture, start, end, level, int(rng.integers(1, 14)))
            case "ellipse":
                axes = (int(size), int(size * min(1, rng.uniform(0.2, 1.3))))
                cv2.ellipse(texture, vertices[0].tolist(), axes, rng.uniform(0, 180), 0, 360, level, cv2.FILLED)
            case _:
                mask = np.zeros(texture.shape, np.uint8)
                cv2.putText(mask, str(rng.integers(10**6)), vertices[0].tolist(), 0, size / 25, (255,), 2)
                texture[mask > 127] = level[0]
    grain = rng.uniform(0, 0.5) * generate_noise_texture(int(np.exp(rng.uniform(2, 5))), rng)
    if rng.random() < 0.5:
        texture += grain if rng.random() < 0.5 else grain * (texture != 0)
    return cv2.GaussianBlur(texture, (0, 0), rng.uniform(0.5, 2))


def _generate_layer_transforms(duration_ms: int, rng: Generator) -> Array:
    """Return one (2, 3) affine transform per millisecond, from centered sensor pixels to texels."""
    correlation_ms = np.exp(rng.uniform(3.5, 6))
    translation = TEXTURE_SIZE / 2 + np.exp(rng.uniform(0.5, 4.2)) * generate_smooth_noise(
        duration_ms, correlation_ms, 2, rng
    )
    angle = rng.choice([0, rng.uniform(0, 2 * np.pi)]) + rng.choice([0, 0, 0.1, 1]) * generate_smooth_noise(
        duration_ms, correlation_ms, 1, rng
    )
    scale = rng.uniform(0.3, 0.6)
    cos, sin = scale * np.cos(angle[:, 0]), scale * np.sin(angle[:, 0])
    return np.array([[cos, -sin, translation[:, 0]], [sin, cos, translation[:, 1]]], np.float32).transpose(2, 0, 1)


def _generate_gain(duration_ms: int, rng: Generator) -> Array:
    """Return a layer's contrast per millisecond. Some layers flicker."""
    amplitude = rng.uniform(0.2, 1) if rng.random() < 0.15 else 0
    return np.asarray(1 + amplitude * np.sin(np.arange(duration_ms) * rng.uniform(0.02, 0.5)))
