"""Simulates a labeled event recording of one eye."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ...core.arrays import Array, Mask
from ...events.events import Events
from ...events.windows import STEP_US
from .appearance import EyeModel, generate_eye
from .motion import generate_motion
from .sensor import (
    SENSOR_PX,
    SITE_PITCH_PX,
    Sites,
    generate_events,
    generate_noise,
    generate_site_positions,
    merge_events,
)
from .shading import DISPLACEMENT_COLUMNS, HEAD_COLUMNS, PUPIL_COLUMNS, REGION_HALF_WIDTH, compute_poses, shade_eye

CLOSED_THRESHOLD = 0.6  # an eye counts as closed above this lid closure
_IRIS_RADIUS_RANGE_PX = (42, 96)
_MAX_FRAME_INTERVAL_MS = 16
_MAX_FRAME_DISPLACEMENT = 0.08  # in iris radii
_DENSE_HALF_HEIGHT = 1.9  # in iris radii
_PERIPHERAL_SITE_FRACTION = 0.4


@dataclass(frozen=True)
class SimulatedRecording:
    """Events, and labels at 100 Hz. Both start at time zero."""

    events: Events
    pupil_px: Array  # (n, 2)
    closure: Array  # (n,) from 0 for an open eye to 1
    iris_radius_px: float

    @property
    def closed(self) -> Mask:
        return self.closure > CLOSED_THRESHOLD


def simulate_eye(duration_s: float, rng: Generator, eye: EyeModel | None = None) -> SimulatedRecording:
    """Simulate `eye`, by default a random one, roughly upright, at a random position and scale."""
    duration_ms = round(1000 * duration_s)
    eye = eye or generate_eye(rng)
    motion = generate_motion(duration_ms, rng)
    poses = compute_poses(eye, motion)
    roll_rad = rng.normal(0, 0.15)
    iris_radius_px = np.exp(rng.uniform(*np.log(_IRIS_RADIUS_RANGE_PX)))
    to_pixels = iris_radius_px * np.array([[np.cos(roll_rad), np.sin(roll_rad)], [-np.sin(roll_rad), np.cos(roll_rad)]])
    center_px = rng.uniform((0.25, 0.14), (0.75, 0.86)) * SENSOR_PX

    positions_px = generate_site_positions(SITE_PITCH_PX, rng)
    points = (positions_px - center_px) @ np.linalg.inv(to_pixels)
    is_central = (np.abs(points) < (REGION_HALF_WIDTH * eye.half_width, _DENSE_HALF_HEIGHT)).all(1)
    site_density = np.where(is_central, 1, _PERIPHERAL_SITE_FRACTION)
    illumination = np.exp(np.clip(points @ rng.normal(0, 0.15, 2), -1.5, 0.7))  # dim regions fire less
    event_yield = np.exp(rng.uniform(0.2, 1.9)) * illumination / site_density
    is_site = rng.random(len(points)) < site_density
    sites = Sites(positions_px[is_site], event_yield[is_site], 0.35 * SITE_PITCH_PX / site_density[is_site])
    points = points[is_site]

    frames = ((time_ms, shade_eye(eye, poses[time_ms], points)) for time_ms in _select_frame_times_ms(poses))
    noise = generate_noise(duration_ms, np.exp(rng.triangular(-1.5, 0, 3.5)), rng)
    events = merge_events([noise, *generate_events(frames, sites, rng)], duration_ms)
    label_stride = STEP_US // 1000
    pupil = poses[::label_stride, PUPIL_COLUMNS] + poses[::label_stride, HEAD_COLUMNS]
    return SimulatedRecording(events, pupil @ to_pixels + center_px, motion.closure[::label_stride], iris_radius_px)


def _select_frame_times_ms(poses: Array) -> list[int]:
    """Return the times to render: densely during fast motion, and sparsely otherwise."""
    speed = np.abs(np.diff(poses[:, DISPLACEMENT_COLUMNS], axis=0)).max(1)
    frame_numbers = np.maximum(speed / _MAX_FRAME_DISPLACEMENT, 1 / _MAX_FRAME_INTERVAL_MS).cumsum() // 1
    return [0, *(np.flatnonzero(np.diff(frame_numbers, prepend=0)) + 1).tolist()]
