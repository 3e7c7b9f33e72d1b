"""A loaded study: the stimulus with its gaze, the replay, the areas of interest and the data quality."""

from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QCheckBox, QGridLayout, QStackedWidget, QTabWidget, QWidget

from ...application.review import ReviewResults, ReviewState
from ...export.summary import describe_trials, format_count
from ..common.playback import PlaybackControls
from ..common.plots import bind_style
from ..common.theme import Color, scale_px
from ..common.widgets import MessageBanner, create_card, create_label, create_legend_entry, create_row, format_sentence
from .action_bar import ActionBar
from .area_panel import AreaPanel
from .gaze_timeline import GazeTimeline
from .latest_worker import LatestWorker
from .quality_panel import QualityPanel
from .reference_panel import ReferencePanel
from .selection_bar import SelectionBar
from .stimulus_view import StimulusView
from .time_course_plot import TimeCoursePlot

FRAME_INTERVAL_MS = 33
MAX_TITLE_LENGTH = 40
TIMELINE_PAGE_S = 30.0  # a longer trial is plotted one page at a time
ALIGNMENT_PAGE_S = 8.0


class ReviewPage(QWidget):
    results_finished = Signal()  # emitted when the computation of results succeeds or fails

    def __init__(self, state: ReviewState, model: Path | None) -> None:
        super().__init__()
        self.state = state
        self.results: ReviewResults | None = None  # None while the first results of a selection are computed
        self._selection: object = None
        self._displayed_time: object = None
        self._title = create_label(style="title")
        self._subtitle = create_label(style="muted")
        self._simulation_label = create_legend_entry("Simulated participant", Color.TARGET)
        self.banner = MessageBanner()
        self.action_bar = ActionBar(state, model)
        self.selection_bar = SelectionBar(state)
        self.heatmap_box = QCheckBox("Heatmap")
        self.scanpath_box = QCheckBox("Scanpath")
        self.view = StimulusView(state.create_bare_figure(), state.editor)
        self.summary_label = create_label(style="muted")
        self._time_label = create_label(style="muted")
        self.timeline = GazeTimeline()
        self.time_course_plot = TimeCoursePlot()
        self.playback = PlaybackControls()
        self.playback.loop_box.setChecked(False)
        self.area_panel = AreaPanel(state.editor, shows_metrics=True)
        self.quality_panel = QualityPanel(state)
        self.reference_panel = ReferencePanel(state)
        self.tabs = QTabWidget(documentMode=True)
        self._plots = QStackedWidget()
        self._results_worker = LatestWorker(self)
        self._timer = QTimer(self, interval=FRAME_INTERVAL_MS)
        self._build_layout()
        self._connect_signals()
        self._show_state()
        self._timer.start()

    @property
    def is_up_to_date(self) -> bool:
        return not self._results_worker.is_busy

    def show_error(self, message: str) -> None:
        self.banner.show_message(format_sentence(message))

    def shut_down(self) -> None:
        self._timer.stop()
        self.action_bar.cancel()

    def _build_layout(self) -> None:
        self.tabs.addTab(self.area_panel, "Areas")
        self.tabs.addTab(self.quality_panel, "Data quality")
        self.tabs.addTab(self.reference_panel, "Face and reference")
        self._plots.addWidget(self.timeline)
        self._plots.addWidget(self.time_course_plot)
        bind_style(self, lambda: self._plots.setFixedHeight(scale_px(160)))
        self.summary_label.setMinimumWidth(1)
        side_card = create_card(self.tabs)
        bind_style(self, lambda: side_card.setFixedWidth(scale_px(400)))
        stimulus_card = create_card(
            create_row(self.selection_bar, self.heatmap_box, self.scanpath_box),
            self.view,
            create_row(self.summary_label, self._time_label),
        )
        layout = QGridLayout(self)
        layout.setSpacing(10)
        heading = create_row(self._title, self._subtitle, self._simulation_label, None, self.action_bar, spacing=12)
        layout.addLayout(heading, 0, 0, 1, 2)
        layout.addWidget(self.banner, 1, 0, 1, 2)
        layout.addWidget(stimulus_card, 2, 0)
        layout.addWidget(create_card(self._plots, self.playback), 3, 0)
        layout.addWidget(side_card, 2, 1, 2, 1)
        layout.setRowStretch(2, 1)

    def _connect_signals(self) -> None:
        for box in (self.heatmap_box, self.scanpath_box):
            box.setChecked(True)
            box.toggled.connect(self._show_layers)
        for source in (self.view, self.area_panel, self._results_worker):
            source.failed.connect(self.show_error)
        self.timeline.seek_requested.connect(self._seek)
        self.time_course_plot.seek_requested.connect(self._seek)
        self.action_bar.message_posted.connect(self.banner.show_message)
        self.reference_panel.shift_confirmed.connect(self.action_bar.apply_reference_shift)
        self._results_worker.succeeded.connect(self._show_results)
        self._results_worker.succeeded.connect(self.results_finished)
        self._results_worker.failed.connect(self.results_finished)
        self._timer.timeout.connect(self._advance_playback)
        self.state.changed.connect(self._show_state)
        self.state.editor.changed.connect(self._reveal_selected_area)
        self.area_panel.install_shortcuts(self)
        QShortcut(QKeySequence.StandardKey.NextChild, self, self._show_next_tab)

    def _show_next_tab(self) -> None:
        self.tabs.setCurrentIndex((self.tabs.currentIndex() + 1) % self.tabs.count())

    def _reveal_selected_area(self) -> None:
        if self.state.editor.selected_area:
            self.tabs.setCurrentWidget(self.area_panel)

    def _show_layers(self) -> None:
        self.view.shows_heatmap = self.heatmap_box.isChecked()
        self.view.shows_scanpaths = self.scanpath_box.isChecked()
        self.view.update()

    def _show_state(self) -> None:
        """The stimulus is shown immediately, so that areas can be drawn while its results are computed."""
        state = self.state
        if state.trial_filter != self._selection:
            self._selection = state.trial_filter
            self.results = None
            self.playback.set_playing(False)
            self.view.show_figure(state.create_bare_figure())
            self.view.show_time(0, (), None)
            self.area_panel.show_summaries(())
        session = state.find_selected_session()
        self.action_bar.show_session(session)
        self.quality_panel.show_quality(session)
        self._show_heading()
        self._results_worker.request(state.plan_results())

    def _show_heading(self) -> None:
        analysis = self.state.analysis
        study, header = analysis.study, analysis.sessions[0].header
        if len(study.participants) > 1:
            title = study.title
            subtitle = f"{format_count(len(analysis.participants), 'participant')}, {len(analysis.exclusions)} excluded"
            if not self.state.is_complete:
                subtitle = f"Loading: showing {len(analysis.participants)} of {len(study.participants)} participants"
        else:
            title = header.participant or "Unnamed participant"
            subtitle = f"{header.started:%Y-%m-%d %H:%M}" if header.started else ""
        self._title.setText(title[:MAX_TITLE_LENGTH])
        self._subtitle.setText(subtitle)
        self._simulation_label.setVisible(any(session.header.simulated for session in analysis.sessions))

    def _show_results(self, results: ReviewResults) -> None:
        if self._results_worker.has_pending_request:
            return
        if self.results is None:  # seek to the end, so that the scanpaths are complete
            self.playback.time_s = results.duration_s
        self.results = results
        self.view.show_figure(results.figure)
        self.summary_label.setText(describe_trials(results.trials))
        self.area_panel.show_summaries(results.area_summaries)
        self.reference_panel.show_session(self.state.find_selected_session(), results.traces)
        self._plots.setCurrentWidget(self.timeline if results.traces else self.time_course_plot)
        if not results.traces:
            self.time_course_plot.show_courses(results.time_courses, results.duration_s)
        self._advance_playback()

    def _seek(self, elapsed_s: float) -> None:
        self.playback.time_s = max(0.0, elapsed_s)

    def _advance_playback(self) -> None:
        if not (results := self.results):
            return
        self.playback.advance_time(results.duration_s, is_complete=True)
        elapsed_s, shift_s = self.playback.time_s, self.state.reference_shift_s
        displayed_time = results, elapsed_s, shift_s, self.tabs.currentIndex()
        if displayed_time == self._displayed_time:
            return
        self._displayed_time = displayed_time
        self._time_label.setText(f"{elapsed_s:.2f} s")
        self.view.show_time(
            elapsed_s, results.get_gaze_points(elapsed_s), results.get_reference_point(elapsed_s - shift_s)
        )
        self.time_course_plot.show_time(elapsed_s)
        if results.traces:
            is_aligning = results.traces.reference is not None and self.tabs.currentWidget() is self.reference_panel
            page_duration_s = ALIGNMENT_PAGE_S if is_aligning else TIMELINE_PAGE_S
            self.timeline.show_time(results.trials[0], results.traces, elapsed_s, shift_s, page_duration_s)
            self.reference_panel.show_time(results.trials[0].start_s + elapsed_s)
