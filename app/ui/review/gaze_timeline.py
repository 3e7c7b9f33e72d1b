"""One trial's gaze against time, with its fixations, markers and reference."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QVBoxLayout, QWidget

from ...analysis.session_analysis import TrialAnalysis
from ...application.review import SessionTraces
from ...core.arrays import Array
from ...session.schema import EventKind
from ..common.plots import add_curve, bind_style, create_gaze_plot
from ..common.theme import Color, get_color
from ..common.widgets import create_gaze_legend, create_legend_entry, create_row

MAX_MARKER_LABEL_COUNT = 12
MAX_GAP_INTERVAL_COUNT = 3  # in median sample intervals; a curve is split at a longer gap
Y_RANGE = (-0.25, 1.2)
FIXATION_Y = 1.12


class GazeTimeline(QWidget):
    seek_requested = Signal(float)  # seconds from the trial's onset

    def __init__(self) -> None:
        super().__init__()
        self._trial: TrialAnalysis | None = None
        self._page_key: object = None
        self._plot = plot = create_gaze_plot()
        plot.setYRange(*Y_RANGE, padding=0)
        self.reference_curves = [plot.plot(connect="finite") for _ in range(2)]
        self._gaze_curves = [add_curve(plot, color, width=2) for color in (Color.GAZE, Color.TEXT)]
        self._fixation_bars = plot.plot(connect="pairs")
        self._marker_lines = plot.plot(connect="pairs")
        self._marker_labels = [pg.TextItem() for _ in range(MAX_MARKER_LABEL_COUNT)]
        self._cursor = pg.InfiniteLine()
        for item in (*self._marker_labels, self._cursor):
            plot.addItem(item)
        plot.scene().sigMouseClicked.connect(self._request_seek)
        bind_style(self, self._apply_style)

        self._reference_entry = create_legend_entry("··· reference", Color.MUTED)
        legend_entries = [
            create_legend_entry("\u25ac fixation", Color.GOOD),
            create_legend_entry("\u250a marker", Color.TARGET),
        ]
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(create_row(None, *create_gaze_legend(), self._reference_entry, *legend_entries, spacing=14))
        layout.addWidget(plot)

    def show_time(
        self,
        trial: TrialAnalysis,
        traces: SessionTraces,
        elapsed_s: float,
        reference_shift_s: float,
        page_duration_s: float,
    ) -> None:
        self._trial = trial
        self._cursor.setValue(trial.start_s + elapsed_s)
        start_s = trial.start_s + max(0, min(elapsed_s, trial.duration_s - 1e-6)) // page_duration_s * page_duration_s
        page_key = trial, traces, start_s, reference_shift_s, page_duration_s
        if page_key != self._page_key:
            self._page_key = page_key
            self._show_page(trial, traces, (start_s, min(start_s + page_duration_s, trial.end_s)), reference_shift_s)

    def _show_page(
        self, trial: TrialAnalysis, traces: SessionTraces, page_s: tuple[float, float], reference_shift_s: float
    ) -> None:
        session, reference = traces.session, traces.reference
        self._plot.setXRange(*page_s, padding=0.01)
        _set_curves(self._gaze_curves, session.time_s, session.get_on_screen_gaze(), page_s)
        self._reference_entry.setVisible(reference is not None)
        if reference:
            _set_curves(self.reference_curves, reference.time_s + reference_shift_s, reference.values, page_s)
        else:
            _set_curves(self.reference_curves, np.empty(0), np.empty((0, 2)), page_s)
        fixations = trial.get_fixations()
        fixations = fixations[(fixations.end_s > page_s[0]) & (fixations.start_s < page_s[1])]
        edges_s = np.column_stack([fixations.start_s, fixations.end_s]).ravel()
        self._fixation_bars.setData(edges_s, np.full(len(edges_s), FIXATION_Y))
        events = session.filter_events(EventKind.MARKER, EventKind.RESPONSE)
        markers = [event for event in events if page_s[0] <= event.time_s <= page_s[1]]
        self._marker_lines.setData(np.repeat([marker.time_s for marker in markers], 2), np.tile(Y_RANGE, len(markers)))
        for index, label in enumerate(self._marker_labels):
            label.setVisible(index < len(markers) <= MAX_MARKER_LABEL_COUNT)
            if index < len(markers):
                label.setPlainText(markers[index].name[:20].replace("\n", " "))
                label.setPos(markers[index].time_s, Y_RANGE[0])

    def _apply_style(self) -> None:
        for curve, color in zip(self.reference_curves, (Color.GAZE, Color.TEXT), strict=True):
            curve.setPen(pg.mkPen(get_color(color), width=2, style=Qt.PenStyle.DotLine))
        self._fixation_bars.setPen(pg.mkPen(get_color(Color.GOOD), width=4))
        self._marker_lines.setPen(pg.mkPen(get_color(Color.TARGET), style=Qt.PenStyle.DashLine))
        self._cursor.setPen(pg.mkPen(get_color(Color.TEXT), width=2))
        for label in self._marker_labels:
            label.setColor(get_color(Color.TARGET))

    def _request_seek(self, event: Any) -> None:
        if self._trial:
            time_s = self._plot.getPlotItem().vb.mapSceneToView(event.scenePos()).x()
            self.seek_requested.emit(time_s - self._trial.start_s)


def _set_curves(curves: list[Any], time_s: Array, points: Array, page_s: tuple[float, float]) -> None:
    rows = slice(*time_s.searchsorted(page_s))
    time_s, points = time_s[rows], points[rows]
    intervals_s = np.diff(time_s)
    gap_indices = (
        np.flatnonzero(intervals_s > MAX_GAP_INTERVAL_COUNT * np.median(intervals_s)) + 1
        if len(intervals_s)
        else np.empty(0, int)
    )
    for curve, values in zip(curves, points.T, strict=True):
        curve.setData(np.insert(time_s, gap_indices, np.nan), np.insert(values, gap_indices, np.nan))
