"""A scrolling plot of recent gaze."""

import math
from collections import deque

import numpy as np

from ...tracking.sample import GazeSample
from ..common.plots import add_curve, create_gaze_plot
from ..common.theme import Color

DURATION_S = 10.0
REDRAW_INTERVAL_S = 0.09


class GazeTraces:
    def __init__(self) -> None:
        self._rows: deque[tuple[float, float, float]] = deque()
        self._redrawn_at_s = -math.inf
        self.widget = create_gaze_plot()
        self.widget.setMinimumHeight(80)
        self.widget.setRange(xRange=(-DURATION_S, 0), yRange=(-0.12, 1.12), padding=0.04)
        ticks = [(time_s, f"{time_s} s" if time_s else "now") for time_s in range(-8, 1, 2)]
        self.widget.getAxis("bottom").setTicks([ticks])
        self._curves = [add_curve(self.widget, color, width=2) for color in (Color.GAZE, Color.TEXT)]

    def add_sample(self, sample: GazeSample) -> None:
        """Missing gaze leaves a gap."""
        self._rows.append((sample.time_s, sample.x, sample.y))
        while sample.time_s - self._rows[0][0] > DURATION_S:
            self._rows.popleft()
        if sample.time_s - self._redrawn_at_s >= REDRAW_INTERVAL_S:
            self._redrawn_at_s = sample.time_s
            times_s, *coordinates = np.array(self._rows).T
            for curve, values in zip(self._curves, coordinates, strict=True):
                curve.setData(times_s - sample.time_s, values)

    def clear(self) -> None:
        self._rows.clear()
        self._redrawn_at_s = -math.inf
        for curve in self._curves:
            curve.clear()
