"""The live view: preview, gaze map, traces, frame rate and latency."""

from collections import deque
from statistics import median

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QFrame, QLabel, QWidget

from ...application.advice import PositioningAdvisor
from ...capture.simulated import SimulatedParticipant
from ...capture.source import FrameSource
from ...capture.video import VideoFile
from ...core.screen import Screen
from ...tracking.sinks import FrameResult
from ..common.stage import SIMULATION_BADGE
from ..common.theme import scale_px
from ..common.widgets import (
    MessageBanner,
    create_card,
    create_column,
    create_even_row,
    create_gaze_legend,
    create_label,
    create_row,
)
from .advice_text import describe_advice
from .gaze_map import GazeMap, GazeTrail
from .preview import Preview
from .traces import GazeTraces
from .video_controls import VideoControls

MIN_TWO_COLUMN_WIDTH_PX = 430
TIMING_FRAME_COUNT = 30
TIMING_INTERVAL_S = 0.5


class Dashboard(QWidget):
    def __init__(self, screen: Screen) -> None:
        super().__init__()
        self.trail = GazeTrail()
        self.preview = Preview()
        self.video_controls = VideoControls()
        self.advice_banner = MessageBanner()
        self.timing_label = create_label(style="muted")
        self.timing_label.setToolTip("Frame rate, and the time from a frame's capture to its gaze sample.")
        self._gaze_map = GazeMap(self.trail, screen)
        self._traces = GazeTraces()
        self._advisor = PositioningAdvisor()
        self._timings: deque[tuple[float, float]] = deque(maxlen=TIMING_FRAME_COUNT)
        self._timing_shown_at_s = 0.0
        self._source_heading = create_label("Camera", "heading")
        self._views_layout = create_even_row(
            _create_titled_card(self._source_heading, self.preview, self.timing_label),
            _create_titled_card(create_label("Gaze", "heading"), self._gaze_map),
        )
        self._views_layout.setSpacing(10)
        traces_heading = create_label("Gaze over time", "heading")
        self._traces_card = _create_titled_card(traces_heading, self._traces.widget, *create_gaze_legend())
        layout = create_column(
            self._views_layout, self.video_controls, self._traces_card, self.advice_banner, spacing=10
        )
        layout.setStretch(0, 5)
        layout.setStretch(2, 3)
        self.setLayout(layout)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """A narrow dashboard stacks the preview above the map, and omits the traces."""
        is_narrow = self.width() < scale_px(MIN_TWO_COLUMN_WIDTH_PX)
        direction = QBoxLayout.Direction
        self._views_layout.setDirection(direction.TopToBottom if is_narrow else direction.LeftToRight)
        self._views_layout.setStretch(0, 3 if is_narrow else 2)
        self._views_layout.setStretch(1, 2)
        self._traces_card.setVisible(not is_narrow)

    def set_source(self, source: FrameSource | None, screen: Screen) -> None:
        video = source if isinstance(source, VideoFile) else None
        self._source_heading.setText("Video" if video else "Camera")
        self._gaze_map.tracked_screen = screen
        self.preview.is_live = video is None
        self.preview.badge = SIMULATION_BADGE if isinstance(source, SimulatedParticipant) else ""
        self.video_controls.set_video(video)

    def show_result(self, result: FrameResult) -> None:
        self.trail.add_sample(result.sample)
        self._traces.add_sample(result.sample)
        self.preview.show_result(result)
        self._gaze_map.update()
        self.video_controls.show_position()
        self._show_timing(result)
        if self.preview.is_live:
            self._advisor.update(result)
            self.advice_banner.show_message("\n".join(map(describe_advice, self._advisor.image_advice)))

    def clear(self) -> None:
        self.trail.clear()
        self._traces.clear()
        self._timings.clear()
        self.timing_label.clear()
        self.preview.show_result(None)
        self.advice_banner.show_message("")
        self._gaze_map.update()

    def _show_timing(self, result: FrameResult) -> None:
        time_s = result.sample.time_s
        self._timings.append((time_s, result.latency_s))
        if len(self._timings) > 2 and abs(time_s - self._timing_shown_at_s) > TIMING_INTERVAL_S:
            self._timing_shown_at_s = time_s
            frame_rate_hz = (len(self._timings) - 1) / (time_s - self._timings[0][0])
            latency_ms = 1000 * median(latency_s for _, latency_s in self._timings)
            self.timing_label.setText(f"{frame_rate_hz:.0f} fps  ·  {latency_ms:.0f} ms")


def _create_titled_card(heading: QLabel, content: QWidget, *annotations: QLabel) -> QFrame:
    for annotation in annotations:
        annotation.setMinimumWidth(1)  # truncated in a narrow window, which it must not widen
    return create_card(create_row(heading, *annotations, spacing=14), content)
