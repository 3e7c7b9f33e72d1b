"""The experimenter's view during a recording: head position, gaze on the stimulus, and progress."""

from collections import deque

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QScreen
from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QVBoxLayout, QWidget

from ...application.recording_run import RecordingRun
from ...recording.study_protocol import StudyProtocol
from ...targets.timeline import Timeline
from ...tracking.sample import GazeSample
from ...tracking.sinks import FrameResult
from ..common.canvas import Canvas, fit_rect, map_point, map_rect
from ..common.theme import Color, get_color, scale_px, set_shape_style
from ..common.widgets import create_button, create_card, create_label, create_row
from ..live.preview import Preview
from .scene_stage import SceneStage
from .titles import STEP_TITLES

REFRESH_INTERVAL_S = 0.09  # this window and the participant's stage are both painted on the GUI thread
TRAIL_LENGTH = 15


class GazeOverlay(Canvas):
    """A scaled-down view of the participant's screen, with recent gaze."""

    def __init__(self, stage: SceneStage) -> None:
        super().__init__()
        self._stage = stage
        self.samples: deque[GazeSample] = deque(maxlen=TRAIL_LENGTH)

    def draw(self, painter: QPainter, area: QRectF) -> None:
        stage = self._stage
        screen_rect = fit_rect(area, stage.width(), stage.height())
        set_shape_style(painter, Color.LINE, fill=stage.get_background_color())
        painter.drawRect(screen_rect)
        if not stage.stimulus_image.isNull():
            painter.drawImage(map_rect(screen_rect, stage.stimulus_rect), stage.stimulus_image)
        radius = screen_rect.height() / 40
        if isinstance(stage.scene, Timeline):
            set_shape_style(painter, Color.CANVAS, fill=Color.TARGET)
            point = stage.scene.get_position(stage.clock.now_s()).point
            painter.drawEllipse(map_point(screen_rect, *point), radius, radius)
        for rank, sample in enumerate(self.samples, 1):
            if sample.valid:
                opacity = (rank / len(self.samples)) ** 2
                set_shape_style(painter, get_color("white", opacity), 1.5, get_color(Color.GAZE, 0.7 * opacity))
                painter.drawEllipse(map_point(screen_rect, sample.x, sample.y), radius, radius)


class ExperimenterMonitor(QWidget):
    def __init__(self, run: RecordingRun, stage: SceneStage) -> None:
        super().__init__()
        self.setWindowTitle("Foveate: experimenter")
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.setWindowFlag(Qt.WindowType.WindowDoesNotAcceptFocus)  # the participant's keys must reach the stage
        self._run = run
        self._refreshed_s = -float("inf")
        self._preview = Preview()
        self._preview.badge = stage.badge
        self._overlay = GazeOverlay(stage)
        self.step_label = create_label("Waiting for the participant to start")
        self.quality_label = create_label(style="muted")
        self.progress_bar = QProgressBar(textVisible=False, maximum=1000)
        self.stop_button = create_button("Stop")
        self.stop_button.clicked.connect(lambda: run.stop())
        view_layout = QHBoxLayout()
        view_layout.addWidget(create_card(create_row(create_label("Position", "heading")), self._preview), 2)
        view_layout.addWidget(create_card(create_row(create_label("Gaze", "heading")), self._overlay), 3)
        layout = QVBoxLayout(self)
        layout.setSpacing(10)
        layout.addLayout(
            create_row(create_label(f"Participant {run.plan.options.participant}", "title"), self.stop_button)
        )
        layout.addLayout(view_layout, 1)
        layout.addLayout(create_row(self.step_label, self.quality_label))
        layout.addWidget(self.progress_bar)

    def open_on(self, monitor: QScreen) -> None:
        self.setScreen(monitor)
        self.resize(QSize(scale_px(1100), scale_px(540)).boundedTo(monitor.availableSize() * 0.9))
        self.move(monitor.availableGeometry().center() - self.rect().center())
        self.show()

    def show_result(self, result: FrameResult) -> None:
        self._overlay.samples.append(result.sample)
        if result.frame.time_s - self._refreshed_s >= REFRESH_INTERVAL_S:
            self._refreshed_s = result.frame.time_s
            self._preview.show_result(result)
            self._overlay.update()
            self._show_progress()

    def _show_progress(self) -> None:
        recorder = self._run.recorder
        if recorder is None or not recorder.has_started:
            return
        writer = recorder.writer
        text_parts = [
            f"Gaze in {writer.valid_count / writer.frame_count:.0%} of frames",
            f"{writer.dropped_count:,} dropped",
        ]
        if writer.header.validation:
            text_parts.insert(0, f"Accuracy {writer.header.validation.accuracy_deg:.1f}°")
        self.quality_label.setText("   ·   ".join(text_parts))
        protocol = self._run.plan.blocks[0]
        self.progress_bar.setVisible(isinstance(protocol, StudyProtocol))
        if not isinstance(protocol, StudyProtocol):
            self.step_label.setText("Recording")
            return
        plan, progress = protocol.plan, protocol.progress
        step_title = STEP_TITLES[plan.steps[progress.step_position].step.type]
        text_parts = [f"Step {progress.step_position + 1} of {len(plan.steps)}: {step_title}"]
        if progress.trial_number:
            text_parts.append(f"Trial {progress.trial_number} of {plan.trial_count}")
        if progress.trial:
            text_parts.append(progress.trial.stimulus_name)
        self.step_label.setText("   ·   ".join(text_parts))
        fraction = (progress.step_position + progress.trial_number) / (len(plan.steps) + plan.trial_count)
        self.progress_bar.setValue(round(fraction * self.progress_bar.maximum()))
