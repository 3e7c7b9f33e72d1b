"""The fraction of gaze time in each area against time, with confidence bands over participants."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QVBoxLayout, QWidget

from ...analysis.time_course import TimeCourse
from ...export.figure import SERIES_COLORS, get_series_color
from ..common.plots import bind_style, style_plot, style_plot_background
from ..common.theme import Color, get_color
from ..common.widgets import create_label, create_row

BAND_OPACITY = 0.22
MAX_LEGEND_LENGTH = 24


class TimeCoursePlot(QWidget):
    seek_requested = Signal(float)

    def __init__(self) -> None:
        super().__init__()
        self._plot = pg.PlotWidget(enableMenu=False)
        self._plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        style_plot_background(self._plot)
        style_plot(self._plot.getPlotItem())
        self._plot.getAxis("left").setTicks([[(fraction, f"{fraction:.0%}") for fraction in (0, 0.5, 1)]])
        self._plot.setYRange(0, 1, padding=0.08)
        self._plot.scene().sigMouseClicked.connect(self._request_seek)
        self._cursor = pg.InfiniteLine()
        bind_style(self, lambda: self._cursor.setPen(pg.mkPen(get_color(Color.TEXT), width=2)))
        self.caption = create_label(style="muted")
        self.caption.setMinimumWidth(1)
        self._legend_entries = [create_label() for _ in SERIES_COLORS]
        for entry, color in zip(self._legend_entries, SERIES_COLORS, strict=True):
            entry.setMinimumWidth(1)
            entry.setStyleSheet(f"color: {color}")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(create_row(self.caption, None, *self._legend_entries, spacing=14))
        layout.addWidget(self._plot)

    def show_courses(self, courses: Sequence[TimeCourse], duration_s: float) -> None:
        """At most one course per series colour is plotted."""
        plotted_courses = courses[: len(SERIES_COLORS)]
        self._plot.clear()
        self._plot.addItem(self._cursor)
        self._plot.setXRange(0, duration_s, padding=0.01)
        has_conditions = len({course.condition for course in courses}) > 1
        for entry in self._legend_entries:
            entry.hide()
        for index, (course, entry) in enumerate(zip(plotted_courses, self._legend_entries, strict=False)):
            name = (
                f"{course.area_name}, {course.condition}" if has_conditions and course.condition else course.area_name
            )
            entry.setText(f"\u25a0 {name[:MAX_LEGEND_LENGTH]}")
            entry.show()
            self._add_course(course, get_series_color(index))
        subset_note = f" ({len(plotted_courses)} of {len(courses)})" if len(plotted_courses) < len(courses) else ""
        self.caption.setText(
            f"Share of gaze time, with 95% intervals{subset_note}"
            if courses
            else "Draw an area to see its time course."
        )

    def show_time(self, elapsed_s: float) -> None:
        self._cursor.setValue(elapsed_s)

    def _add_course(self, course: TimeCourse, color: str) -> None:
        time_s = course.start_s + course.bin_s / 2
        # The band has zero width where there is no interval.
        bound_curves = [
            pg.PlotCurveItem(time_s, np.where(np.isfinite(values), values, np.nan_to_num(course.shares)))
            for values in (course.lower_bounds, course.upper_bounds)
        ]
        self._plot.addItem(pg.FillBetweenItem(*bound_curves, brush=get_color(color, BAND_OPACITY)))
        self._plot.plot(time_s, course.shares, pen=pg.mkPen(color, width=2), connect="finite")

    def _request_seek(self, event: Any) -> None:
        self.seek_requested.emit(self._plot.getPlotItem().vb.mapSceneToView(event.scenePos()).x())
