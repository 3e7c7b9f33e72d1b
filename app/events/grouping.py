"""FAPNet's sampling and grouping: farthest-point sampling of centroids, then their k nearest neighbors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import njit

from ..core.arrays import Array

# Weight of the time axis in distances. With the paper's weight of 1, neighbors would be close in time but far apart on
# the eye.
TIME_WEIGHT = 0.04
_AXIS_WEIGHTS = np.array([TIME_WEIGHT, 1, 1], np.float32)
_MAX_KEY = np.int32(2**31 - 1)

type StageShapes = Sequence[tuple[int, int]]


def group_cloud(points: Array, point_count: int, stage_shapes: StageShapes) -> list[Array]:
    """Return, for each stage's (group count, group size), an array of that shape with indices into the previous stage.

    The first stage indexes `points`. Each group starts with its centroid, and the groups are sorted by the centroid's
    time. Indices repeat if there are too few points.
    """
    coordinates = np.ascontiguousarray((points[: max(point_count, 1), :3] * _AXIS_WEIGHTS).T)
    groups = [np.empty(shape, np.int16) for shape in stage_shapes]
    for members in groups:
        coordinates = _group_points(coordinates, members)
    return groups


@njit(cache=True, nogil=True, fastmath=True)
def _group_points(coordinates: Array, members: Array) -> Array:
    """Fill `members` from (3, n) `coordinates`, and return the coordinates of the distinct centroids.

    A key is the bit pattern of a squared distance, with the point's index in its lowest bits. Keys sort as distances
    do, so each search is an integer minimum or maximum, which the compiler vectorizes.
    """
    point_count = coordinates.shape[1]
    group_count, group_size = min(members.shape[0], point_count), min(members.shape[1], point_count)
    ts, xs, ys = coordinates[0], coordinates[1], coordinates[2]
    index_mask = np.int32(2 ** int(np.ceil(np.log2(point_count))) - 1)
    distances = np.empty(point_count, np.float32)
    keys = distances.view(np.int32)
    centroid_keys = np.full(point_count, _MAX_KEY, np.int32)  # to the nearest centroid so far
    neighbors = np.empty((group_count, group_size), np.int64)
    centroid = point_count // 2
    for group in range(group_count):
        t, x, y = ts[centroid], xs[centroid], ys[centroid]
        for i in range(point_count):
            distances[i] = (ts[i] - t) ** 2 + (xs[i] - x) ** 2 + (ys[i] - y) ** 2
        for i in range(point_count):
            keys[i] = np.int32(keys[i] & ~index_mask) | np.int32(i)
        key = keys[centroid] = np.int32(-1)
        neighbors[group, 0] = centroid
        for rank in range(1, group_size):
            key = _find_next_key(keys, key)
            neighbors[group, rank] = key & index_mask
        centroid = _update_centroid_keys(centroid_keys, keys) & index_mask
    group_order = np.argsort(neighbors[:, 0])
    centroids = np.empty((3, group_count), np.float32)
    for group in range(members.shape[0]):
        neighbor_indices = neighbors[group_order[group % group_count]]
        for rank in range(members.shape[1]):
            members[group, rank] = neighbor_indices[rank % group_size]
        for axis in range(3):
            centroids[axis, group % group_count] = coordinates[axis, neighbor_indices[0]]
    return centroids


@njit(cache=True, nogil=True)
def _find_next_key(keys: Array, previous_key: np.int32) -> Any:
    """Return the smallest key above `previous_key`."""
    next_key = _MAX_KEY
    for i in range(len(keys)):
        next_key = min(next_key, keys[i] if keys[i] > previous_key else _MAX_KEY)
    return next_key


@njit(cache=True, nogil=True)
def _update_centroid_keys(centroid_keys: Array, keys: Array) -> Any:
    """Lower `centroid_keys` to a new centroid's `keys`, and return the largest: that of the farthest point."""
    max_key = np.int32(-1)
    for i in range(len(keys)):
        centroid_keys[i] = min(centroid_keys[i], keys[i])
        max_key = max(max_key, centroid_keys[i])
    return max_key
