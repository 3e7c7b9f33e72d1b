"""Hot pixel filter: removes the events of pixels that fire without a change in brightness."""

import numpy as np
from numba import njit

from ..core.arrays import Array, Mask
from .events import Events

HALF_LIFE_US = 500_000
# A pixel is hot while its activity exceeds BASE_ACTIVITY + NEIGHBOR_WEIGHT * (summed activity of its 8 neighbors).
# A moving edge excites a pixel about as much as each one of its neighbors.
BASE_ACTIVITY = 5.0
NEIGHBOR_WEIGHT = 0.7
_MIN_ACTIVITY = 0.01


class HotPixelFilter:
    """Classifies each event from earlier events only, so the result does not depend on the chunk boundaries."""

    def __init__(self, sensor_px: tuple[int, int]) -> None:
        width, height = sensor_px
        self._activity = np.zeros((height + 2, width + 2), np.float32)
        self._epoch = np.zeros(1, np.int64)  # time of the last decay, in half-lives

    def filter_events(self, events: Events) -> Events:
        return events[_classify_events(events.time_us, events.x, events.y, self._activity, self._epoch)]


@njit(cache=True, nogil=True, boundscheck=True)
def _classify_events(time_us: Array, xs: Array, ys: Array, activity: Array, epoch: Array) -> Mask:
    """Update `activity` and `epoch` in place, and return the mask of the events that are not hot."""
    is_valid = np.empty(len(xs), np.bool_)
    for i in range(len(xs)):
        event_epoch = time_us[i] // HALF_LIFE_US
        if event_epoch != epoch[0]:
            decay = np.float32(0.5 ** float(abs(event_epoch - epoch[0])))
            for row in activity:
                for column in range(len(row)):
                    row[column] = row[column] * decay if row[column] > _MIN_ACTIVITY else 0
            epoch[0] = event_epoch
        x, y = xs[i] + 1, ys[i] + 1
        activity[y, x] += 1
        neighbor_activity = -activity[y, x]
        for neighbor_y in range(y - 1, y + 2):
            neighbor_activity += activity[neighbor_y, x - 1] + activity[neighbor_y, x] + activity[neighbor_y, x + 1]
        is_valid[i] = activity[y, x] <= BASE_ACTIVITY + NEIGHBOR_WEIGHT * neighbor_activity
    return is_valid
