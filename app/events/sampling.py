"""Subsamples a window of any size, from any sensor, into a fixed-size point cloud with normalized coordinates."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from ..core.arrays import Array
from .windows import MAX_WINDOW_US, Window

SUMMARY_SIZE = 3
_GRID_SIZE = 40  # cells along the sensor's longer side, for the density of events
_MAX_CANDIDATE_COUNT = 4096
_MAX_SUMMARY_EVENT_COUNT = 8192
_MIN_CLUSTERED_COUNT = 16
_MIN_CLUSTERED_FRACTION = 0.15
_MIN_DENOISED_COUNT = 8
_GOLDEN_RATIO_CONJUGATE = 0.6180339887


class Cloud(NamedTuple):
    """Points (t, x, y, polarity), sorted by time.

    t is relative to the window's time, in window lengths. x and y are in lengths of the sensor's longer side.
    """

    points: Array  # (size, 4) float32; the rows from `point_count` on are zero
    point_count: int
    is_clustered: bool  # the events are spatially concentrated, unlike background noise
    summary: Array  # (SUMMARY_SIZE,) float32: log event count, log window length, and 1 for a causal window


def sample_cloud(window: Window, sensor_px: tuple[int, int], size: int) -> Cloud:
    """Remove isolated events, and take at most `size` of the others, evenly in event order. It is deterministic."""
    events = window.events
    side_px = max(sensor_px)
    indices, is_clustered = _select_events(events.x, events.y, *sensor_px, size)
    selected_events = events[indices]
    points = np.zeros((size, 4), np.float32)
    points[: len(indices), 0] = (selected_events.time_us - window.time_us) / window.length_us
    points[: len(indices), 1] = selected_events.x / side_px
    points[: len(indices), 2] = selected_events.y / side_px
    points[: len(indices), 3] = 2 * selected_events.brighter - 1
    summary = (
        math.log1p(min(len(events), _MAX_SUMMARY_EVENT_COUNT)) / 2 - 3,
        math.log(window.length_us / MAX_WINDOW_US) + 1,
        window.end_us == window.time_us,
    )
    return Cloud(points, len(indices), is_clustered, np.array(summary, np.float32))


@njit(cache=True, nogil=True)
def _sample_stratified(population_size: int, sample_size: int) -> Array:
    """Return one index per stratum. The offset within the stratum varies, to avoid aliasing with the readout order."""
    indices = np.arange(min(population_size, sample_size))
    if population_size > sample_size:
        for i in range(sample_size):
            indices[i] = int((i + i * _GOLDEN_RATIO_CONJUGATE % 1) * (population_size / sample_size))
    return indices


@njit(cache=True, nogil=True)
def _select_events(xs: Array, ys: Array, width_px: int, height_px: int, size: int) -> tuple[Array, bool]:
    """Return the indices of the sampled events, and whether the events are clustered.

    Farthest-point sampling prefers outliers, so an event is removed if background noise explains the number of events
    in its 3x3 neighborhood of grid cells.
    """
    indices = _sample_stratified(len(xs), _MAX_CANDIDATE_COUNT)
    cells_per_px = _GRID_SIZE / max(width_px, height_px)
    row_count, column_count = int((height_px - 1) * cells_per_px) + 1, int((width_px - 1) * cells_per_px) + 1
    cell_counts = np.zeros((row_count + 2, column_count + 2), np.int64)
    for index in indices:
        cell_counts[int(ys[index] * cells_per_px) + 1, int(xs[index] * cells_per_px) + 1] += 1
    neighborhood_counts = np.empty((row_count, column_count), np.int64)
    for row in range(row_count):
        for column in range(column_count):
            neighborhood_count = 0
            for neighbor_row in range(row, row + 3):
                neighborhood_count += (
                    cell_counts[neighbor_row, column]
                    + cell_counts[neighbor_row, column + 1]
                    + cell_counts[neighbor_row, column + 2]
                )
            neighborhood_counts[row, column] = neighborhood_count
    noise_count = _estimate_noise_count(cell_counts, neighborhood_counts)
    threshold = 2 + noise_count + 2 * np.sqrt(noise_count)
    clustered_indices = np.empty_like(indices)
    clustered_count = 0
    for index in indices:
        if neighborhood_counts[int(ys[index] * cells_per_px), int(xs[index] * cells_per_px)] >= threshold:
            clustered_indices[clustered_count] = index
            clustered_count += 1
    is_clustered = clustered_count >= max(_MIN_CLUSTERED_COUNT, _MIN_CLUSTERED_FRACTION * len(indices))
    if clustered_count >= _MIN_DENOISED_COUNT:
        indices = clustered_indices[:clustered_count]
    return indices[_sample_stratified(len(indices), size)], is_clustered


@njit(cache=True, nogil=True)
def _estimate_noise_count(cell_counts: Array, neighborhood_counts: Array) -> float:
    """Estimate the mean number of background events in a 3x3 neighborhood.

    The fraction of cells with exactly one event estimates sparse noise, and the median neighborhood dense noise.
    """
    sparse_estimate = 9 * (cell_counts == 1).sum() / neighborhood_counts.size
    cumulative_histogram = np.cumsum(np.bincount(neighborhood_counts.ravel()))
    median = (cumulative_histogram < neighborhood_counts.size / 2).sum()
    return float(max(sparse_estimate, median))
