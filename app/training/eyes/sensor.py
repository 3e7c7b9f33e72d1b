"""Event camera model: a pixel fires whenever its log brightness has changed by a threshold since its last event.

For speed, brightness is evaluated at a subset of the pixels, the sites. Each threshold crossing of a site emits a
Poisson number of events, scattered around it.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.random import Generator

from ...core.arrays import Array
from ...events.events import Events

SENSOR_PX = (640, 480)
SITE_PITCH_PX = 4
_MAX_CROSSINGS_PER_SITE = 8  # mean over the sites, in one frame


class Sites(NamedTuple):
    positions_px: Array  # (n, 2)
    event_yield: Array  # mean number of events per threshold crossing
    scatter_px: Array  # standard deviation of an event's distance from its site, per axis


def generate_site_positions(pitch_px: int, rng: Generator) -> Array:
    """Return (n, 2) positions on a jittered grid."""
    columns, rows = np.meshgrid(*(np.arange(0, side_px, pitch_px) for side_px in SENSOR_PX))
    return np.asarray(np.column_stack([columns.ravel(), rows.ravel()]) + rng.uniform(0, pitch_px, (columns.size, 2)))


def generate_events(
    frames: Iterable[tuple[int, Array]], sites: Sites, rng: Generator, max_events_per_ms: float = math.inf
) -> list[Events]:
    """Convert `frames` of (time in ms, log brightness per site) into unsorted chunks of events."""
    site_count = len(sites.positions_px)
    on_thresholds = rng.uniform(0.1, 0.28) * np.exp(rng.normal(0, 0.3, site_count))
    thresholds = np.stack([on_thresholds, on_thresholds * np.exp(rng.normal(0, 0.22))])
    time_constant_ms = np.exp(rng.uniform(-0.5, 2.3))
    dark_slowdown = rng.uniform(0, 1.5) * rng.random()
    frames = iter(frames)
    start_ms, brightness = next(frames)
    filtered_brightness = brightness.copy()
    reference = filtered_brightness + 0.6 * rng.uniform(-thresholds[0], thresholds[1])
    crossings = np.empty((3, _MAX_CROSSINGS_PER_SITE * site_count))
    chunks = []
    for end_ms, brightness in frames:
        interval_ms = end_ms - start_ms
        response = interval_ms / time_constant_ms
        crossing_count = _find_crossings(
            brightness, filtered_brightness, reference, thresholds, response, dark_slowdown, crossings
        )
        site_indices = crossings[1, :crossing_count].astype(int)
        event_yield = sites.event_yield[site_indices]
        thinning = min(1.0, max_events_per_ms * interval_ms / (event_yield.sum() + 1))
        crossing_indices = np.repeat(np.arange(crossing_count), rng.poisson(thinning * event_yield))
        site_indices = site_indices[crossing_indices]
        scatter_px = sites.scatter_px[site_indices, None] * rng.standard_normal((len(crossing_indices), 2), np.float32)
        x, y = (sites.positions_px[site_indices] + scatter_px).clip(0, np.subtract(SENSOR_PX, 1)).T
        times_ms = (
            start_ms + crossings[0, crossing_indices] * interval_ms + rng.exponential(0.4 * time_constant_ms, len(x))
        )
        chunks.append(Events.from_arrays(1000 * times_ms, x, y, crossings[2, crossing_indices]))
        start_ms = end_ms
    return chunks


def generate_noise(duration_ms: int, events_per_ms: float, rng: Generator) -> Events:
    """Return unsorted background events and hot pixel events. The first is at time zero."""
    background_px = rng.integers(0, SENSOR_PX, (1 + rng.poisson(events_per_ms * duration_ms), 2))
    if rng.random() < 0.3:  # the noise rate depends on the illumination, which is not uniform
        log_density = (background_px / SENSOR_PX) @ rng.normal(0, 2, 2)
        background_px = background_px[rng.random(len(background_px)) <= np.exp(log_density - log_density.max())]
    hot_px = np.repeat(rng.integers(0, SENSOR_PX, (rng.integers(5), 2)), int(duration_ms * rng.uniform(0.02, 1)), 0)
    x, y = np.vstack([background_px, hot_px]).T
    times_us = np.append(0, rng.uniform(0, 1000 * duration_ms, len(x) - 1))
    return Events.from_arrays(times_us, x, y, rng.random(len(x)) < rng.uniform(0.2, 1))


def merge_events(chunks: list[Events], duration_ms: int) -> Events:
    events = Events.concatenate(chunks)
    return events[np.argsort(events.time_us)].slice_time(0, 1000 * duration_ms)


@njit(cache=True, fastmath=True)
def _find_crossings(
    brightness: Array,
    filtered_brightness: Array,
    reference: Array,
    thresholds: Array,
    response: float,
    dark_slowdown: float,
    crossings: Array,
) -> int:
    """Advance the photoreceptors' low-pass filter by one frame, and return the number of threshold crossings.

    `response` is the frame interval over the time constant, which grows in the dark by `dark_slowdown` per unit of log
    brightness. Each column of `crossings` receives the phase within the interval, the site index and the polarity.
    """
    crossing_count = 0
    for i in range(len(brightness)):
        previous_level = filtered_brightness[i]
        rate = response / (1 + dark_slowdown * max(0.0, -previous_level))
        filtered_brightness[i] += (1 - 1 / (1 + rate + 0.5 * rate * rate)) * (
            brightness[i] - previous_level
        )  # about 1 - exp(-rate)
        is_rising = filtered_brightness[i] > reference[i]
        step = thresholds[0, i] if is_rising else -thresholds[1, i]
        while (filtered_brightness[i] - reference[i]) * step >= step * step and crossing_count < crossings.shape[1]:
            reference[i] += step
            crossings[0, crossing_count] = min(
                abs(reference[i] - previous_level) / (abs(filtered_brightness[i] - previous_level) + 1e-9), 1.0
            )
            crossings[1, crossing_count] = i
            crossings[2, crossing_count] = is_rising
            crossing_count += 1
    return crossing_count
