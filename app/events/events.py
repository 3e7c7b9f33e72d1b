"""The in-memory representation of an event camera's output."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.arrays import Array, Mask


@dataclass(frozen=True)
class Events:
    """Parallel arrays with one element per event, sorted by `time_us`."""

    time_us: Array  # int64
    x: Array  # int16, pixels from the left edge
    y: Array  # int16, pixels from the top edge
    brighter: Mask  # polarity: True for an ON event

    @classmethod
    def from_arrays(cls, time_us: Any, x: Any, y: Any, polarity: Any) -> Events:
        """Convert arrays of any numeric type. `polarity` > 0 is an ON event."""
        return cls(
            np.asarray(time_us, np.int64), np.asarray(x, np.int16), np.asarray(y, np.int16), np.asarray(polarity) > 0
        )

    @classmethod
    def concatenate(cls, chunks: Sequence[Events]) -> Events:
        columns = ([getattr(chunk, name) for chunk in chunks] for name in ("time_us", "x", "y", "brighter"))
        return cls.from_arrays(*(np.concatenate(column) if chunks else () for column in columns))

    def __len__(self) -> int:
        return len(self.time_us)

    def __getitem__(self, index: Any) -> Events:
        return Events(self.time_us[index], self.x[index], self.y[index], self.brighter[index])

    def slice_time(self, start_us: float, end_us: float) -> Events:
        """Return the events in the half-open interval [`start_us`, `end_us`)."""
        start, end = np.searchsorted(self.time_us, np.array([start_us, end_us], np.int64))
        return self[start:end]
