"""Plots of the last seconds of the pupil's x and y, the event rate and the window length."""

import numpy as np
import pyqtgraph as pg

from ...core.arrays import Array
from ...events.reading import PupilLabels
from ...events.sample import PupilSample
from ...events.windows import STEP_US
from ..common.plots import add_curve, bind_style, style_plot, style_plot_background
from ..common.theme import Color, get_color, scale_px

SPAN_S = 4.0
_RANGE_STEP_PX = 40
_TITLES = ("x (px)", "y (px)", "Events per second", "Window (ms)")
_CURVE_COLORS = (Color.GAZE, Color.GAZE, Color.TEXT, Color.TEXT)
_LOG_RATE_TICKS = {3: "1k", 5: "100k", 7: "10M"}
_WINDOW_TICKS = {10: "10", 100: "100"}


class EventPlots:
    def __init__(self) -> None:
        self.widget = pg.GraphicsLayoutWidget()
        self.widget.ci.setContentsMargins(0, 0, 0, 0)
        self.widget.ci.setSpacing(2)
        style_plot_background(self.widget)
        self._plots = [self.widget.addPlot(row, column) for row in (0, 1) for column in (0, 1)]
        for plot in self._plots:
            style_plot(plot)
            plot.setXRange(-SPAN_S, 0, padding=0.02)
            plot.getAxis("bottom").setTicks([[(time_s, f"{time_s} s") for time_s in (-3, -1)]])
        bind_style(self.widget, self._style_titles)
        self._label_curves = [add_curve(plot, Color.TARGET) for plot in self._plots[:2]]
        self._curves = [add_curve(plot, color) for plot, color in zip(self._plots, _CURVE_COLORS, strict=True)]
        self._ticks_by_plot: dict[int, dict[int, str]] = {}
        self._plots[1].invertY()
        for plot_index, ticks in enumerate(
            ({0: "0", 640: "640"}, {0: "0", 480: "480"}, _LOG_RATE_TICKS, _WINDOW_TICKS)
        ):
            self._set_y_ticks(plot_index, ticks)

    def clear_curves(self) -> None:
        for curve in (*self._curves, *self._label_curves):
            curve.clear()

    def show_rows(self, rows: Array, labels: PupilLabels | None) -> None:
        """`rows` are the samples up to the current time."""
        recent_samples = PupilSample(*rows[-round(SPAN_S * 1e6 / STEP_US) :].T)
        end_s = rows[-1, 0]
        log_rate = np.log10(np.maximum(recent_samples.events * 1e6 / STEP_US, 10 ** min(_LOG_RATE_TICKS)))
        for curve, values in zip(
            self._curves, (recent_samples.x, recent_samples.y, log_rate, recent_samples.window_ms), strict=True
        ):
            curve.setData(recent_samples.time_s - end_s, values)
        for plot_index, values in enumerate(np.array([recent_samples.x, recent_samples.y])):
            if len(finite_values := values[np.isfinite(values)]):
                minimum_px = int(finite_values.min() // _RANGE_STEP_PX) * _RANGE_STEP_PX
                maximum_px = int(finite_values.max() // _RANGE_STEP_PX + 1) * _RANGE_STEP_PX
                self._set_y_ticks(plot_index, {value: str(value) for value in (minimum_px, maximum_px)})
        if labels:
            visible_rows = slice(*np.searchsorted(labels.time_s, (end_s - SPAN_S, end_s)))
            for curve, values in zip(self._label_curves, labels.points_px[visible_rows].T, strict=True):
                curve.setData(labels.time_s[visible_rows] - end_s, values)

    def _style_titles(self) -> None:
        for plot, title in zip(self._plots, _TITLES, strict=True):
            plot.setTitle(title, color=get_color(Color.MUTED), size=f"{scale_px(12)}px")
            plot.titleLabel.setMaximumHeight(scale_px(20))
            plot.layout.setRowFixedHeight(0, scale_px(20))
            plot.getAxis("left").setWidth(scale_px(38))

    def _set_y_ticks(self, plot_index: int, ticks: dict[int, str]) -> None:
        """The ticks also set the range."""
        if self._ticks_by_plot.get(plot_index) != ticks:
            self._ticks_by_plot[plot_index] = ticks
            self._plots[plot_index].setYRange(min(ticks), max(ticks), padding=0.15)
            self._plots[plot_index].getAxis("left").setTicks([list(ticks.items())])
