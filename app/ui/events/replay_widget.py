"""Shows an open `EventReplay`: the frame, the playback controls, the scores and the plots."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QFrame, QScrollArea, QSizePolicy, QVBoxLayout, QWidget

from ...application.event_replay import EventReplay
from ...application.event_tracking import BackgroundPupilTracking
from ...core.clock import Clock
from ..common.playback import SPEEDS, PlaybackControls
from ..common.theme import Color, scale_px
from ..common.widgets import (
    MessageBanner,
    create_button,
    create_label,
    create_legend_entry,
    create_row,
    format_sentence,
)
from .event_plots import EventPlots
from .export_button import ExportButton
from .frame_view import SIMULATED_EYE_BADGE, FrameView
from .options_row import OptionsRow

REFRESH_INTERVAL_MS = 33
_REFRESHES_PER_PLOT = 3
_MIN_HEIGHT_FOR_PLOTS_PX = 560  # below the view
_MIN_WIDTH_FOR_SIDE_PLOTS_PX = 800


class ReplayWidget(QWidget):
    def __init__(self, replay: EventReplay, clock: Clock) -> None:
        super().__init__()
        self._replay = replay
        self._shown_tracking: BackgroundPupilTracking | None = None
        self._shown_messages: list[str] = []
        self._plotted_time_s: float | None = None
        self._refresh_count = 0
        self._timer = QTimer(self, interval=REFRESH_INTERVAL_MS)
        self.view = FrameView()
        self.plots = EventPlots()
        self.playback = PlaybackControls(clock)
        self.options_row = OptionsRow(replay)
        self.banner = MessageBanner()
        self.status_label = create_label(style="muted")
        self.scores_label = create_label()
        self.open_button = create_button("Open…")
        self.export_button = ExportButton(replay, lambda: SPEEDS[self.playback.speed_box.currentIndex()])
        self.detach_button = create_button("Detach")
        self.detach_button.setToolTip("Show the replay in a separate window, which can be maximized.")
        self._banner_area = QScrollArea(widgetResizable=True)
        self._replay_page = QWidget()
        self._content_layout = QBoxLayout(QBoxLayout.Direction.TopToBottom)
        self._build_layout()
        self._timer.timeout.connect(self.refresh)
        self.options_row.failed.connect(self._show_warning)
        self.export_button.failed.connect(self._show_warning)
        self.export_button.succeeded.connect(lambda text: self.banner.show_message(f"{text}.", is_warning=False))

    def start_playback(self) -> None:
        self.options_row.show_options()
        self.playback.time_s = 0.0
        self.playback.set_playing(True)
        self._timer.start()
        self.refresh()

    def stop_playback(self) -> None:
        self._timer.stop()
        self.playback.set_playing(False)

    def refresh(self) -> None:
        """Advance the playback time, and show the replay's current state."""
        tracking = self._replay.tracking
        if tracking is None:
            return
        if tracking is not self._shown_tracking:
            self._reset_display(tracking)
        is_running = tracking.is_running  # read first: once it is false, the other attributes are final
        self._show_messages()
        self.export_button.update_enabled_state()
        self.options_row.show_recording()
        self._replay_page.setVisible(not self._replay.has_failed)
        self._resize_banner()
        if not len(tracking.rows):
            self.playback.set_playing(self.playback.is_playing and is_running)  # discards the elapsed time
            return
        self.playback.advance_time(self._replay.available_s, is_complete=not is_running)
        duration_text = f"{self._replay.available_s:.1f} s{' so far' if is_running else ''}"
        self.status_label.setText(f"{self.playback.time_s:.2f} of {duration_text}  ·  {tracking.path.name}")
        frame = self._replay.get_frame(self.playback.time_s)
        if frame is None:
            return
        if frame is not self.view.frame:
            self.view.frame = frame
            self.view.update()
        self._refresh_count += 1
        # The plots and scores follow the frame's time, which can lag behind the playback time.
        if self._refresh_count % _REFRESHES_PER_PLOT == 0 and frame.sample.time_s != self._plotted_time_s:
            self._plotted_time_s = frame.sample.time_s
            if self.plots.widget.isVisible():
                self.plots.show_rows(tracking.get_rows_until(frame.sample.time_s), tracking.labels)
            self.scores_label.setText(self._format_scores(tracking, frame.sample.time_s))

    def resizeEvent(self, event: QResizeEvent) -> None:
        is_wide = self.width() >= max(scale_px(_MIN_WIDTH_FOR_SIDE_PLOTS_PX), self.height())
        direction = QBoxLayout.Direction
        self._content_layout.setDirection(direction.LeftToRight if is_wide else direction.TopToBottom)
        self.plots.widget.setVisible(is_wide or self.height() >= scale_px(_MIN_HEIGHT_FOR_PLOTS_PX))
        self._plotted_time_s = None

    def _build_layout(self) -> None:
        ignored_policy = QSizePolicy.Policy.Ignored
        for label in (self.status_label, self.scores_label):  # long text is clipped instead of widening the panel
            label.setSizePolicy(ignored_policy, QSizePolicy.Policy.Fixed)
        self.plots.widget.setSizePolicy(ignored_policy, ignored_policy)
        self._content_layout.addWidget(self.view, stretch=3)
        self._content_layout.addWidget(self.plots.widget, stretch=2)
        legend = create_legend_entry("\u25cb estimate", Color.GAZE), create_legend_entry("+ label", Color.TARGET)
        page_layout = QVBoxLayout(self._replay_page)
        page_layout.setContentsMargins(0, 0, 0, 0)
        page_layout.addLayout(self._content_layout, stretch=1)
        page_layout.addLayout(create_row(*legend, None, spacing=14))
        for widget in (self.scores_label, self.playback, self.status_label):
            page_layout.addWidget(widget)
        self._banner_area.setFrameShape(QFrame.Shape.NoFrame)
        self._banner_area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._banner_area.setWidget(self.banner)
        self._banner_area.hide()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(create_row(self.open_button, self.export_button, None, self.detach_button))
        layout.addWidget(self._banner_area)
        layout.addWidget(self._replay_page, stretch=1)
        layout.addWidget(self.options_row)
        layout.addStretch()

    def _resize_banner(self) -> None:
        """Long messages scroll instead of displacing the replay."""
        self._banner_area.setVisible(bool(self.banner.text()))
        if self.banner.text():
            max_height = round(self.height() * (0.7 if self._replay.has_failed else 0.17))
            text_height = self.banner.heightForWidth(self._banner_area.viewport().width())
            self._banner_area.setFixedHeight(min(text_height, max_height))

    def _reset_display(self, tracking: BackgroundPupilTracking) -> None:
        self._shown_tracking = tracking
        self._shown_messages = []
        self._plotted_time_s = None
        self.view.frame = None
        self.view.update()
        self.view.badge = SIMULATED_EYE_BADGE if self._replay.is_simulated else ""
        self.plots.clear_curves()
        self.status_label.setText(tracking.path.name)
        self.scores_label.clear()
        self.banner.show_message("")

    def _show_messages(self) -> None:
        if (messages := self._replay.messages) != self._shown_messages:
            self._shown_messages = messages
            # The panel has controls for the command-line options that a message suggests.
            statements = (message.partition("; if that is wrong")[0] for message in messages)
            self.banner.show_message("\n".join(map(format_sentence, statements)))

    def _show_warning(self, message: str) -> None:
        self.banner.show_message(format_sentence(message))

    def _format_scores(self, tracking: BackgroundPupilTracking, time_s: float) -> str:
        if tracking.labels is None:
            return "No labels, so no error is measured"
        if scores := self._replay.compute_scores(time_s):
            short_text = f"Error {scores.mean_px:.2f} px of 80\u00d760  ·  p3 {scores.p3:.0%}"
            text = f"{short_text}  ·  p5 {scores.p5:.0%}  ·  p10 {scores.p10:.0%}"
            return text if self.fontMetrics().horizontalAdvance(text) <= self.width() else short_text
        return ""
