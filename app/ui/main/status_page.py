"""Replaces the dashboard while there is no source, or while a full-screen activity runs."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QProgressBar, QVBoxLayout

from ...application.app_controller import AppController
from ...application.source_controller import SourceStatus
from ...application.target_run import RunPhase, TargetRun
from ...capture.camera import Camera
from ..common.widgets import create_button, create_label, create_row, format_sentence
from ..live.advice_text import describe_reason
from .selectors import choose_video

_PHASE_TITLES = {
    RunPhase.READY: "Ready to start",
    RunPhase.COLLECTING: "Calibrating",
    RunPhase.FITTING: "Calibrating",
    RunPhase.VALIDATING: "Checking accuracy",
    RunPhase.REVIEWING: "Finished",
    RunPhase.FAILED: "That did not work",
}


class StatusPage(QFrame):
    """Omits the camera image, which on a second monitor would attract the participant's gaze."""

    def __init__(self, controller: AppController) -> None:
        super().__init__()
        self.setObjectName("card")
        self._controller = controller
        self.title_label = create_label(style="title", wrap=True)
        self.detail_label = create_label(style="muted", wrap=True)
        self.progress_bar = QProgressBar(textVisible=False)
        self.demo_button = create_button("Try the demo", primary=True)
        self._video_button = create_button("Open a video…")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(24, 12, 24, 12)
        layout.setSpacing(14)
        layout.addStretch()
        for label in (self.title_label, self.detail_label):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
            layout.addWidget(label)
        layout.addWidget(self.progress_bar)
        layout.addLayout(create_row(None, self.demo_button, self._video_button, None))
        layout.addStretch()
        self.demo_button.clicked.connect(lambda: controller.sources.select_demo())
        self._video_button.clicked.connect(lambda: choose_video(self, controller.sources))

    def show_state(self) -> None:
        controller = self._controller
        sources = controller.sources
        if controller.run:
            title, detail = _describe_run(controller.run)
            self.progress_bar.setValue(round(100 * controller.run.progress))
        elif controller.is_busy:
            title = "In progress"
            detail = "The live view is hidden, so that it does not attract the eyes."
        elif sources.status is SourceStatus.NO_CAMERA:
            title = "No camera was found"
            detail = "Plug one in, and it starts by itself.\nOr try Foveate on a simulated person or a video."
        else:
            title = "Tracking has stopped"
            detail = format_sentence(sources.error_message)
            if isinstance(sources.source, Camera):
                detail += "\nTracking resumes as soon as the camera works."
        self.title_label.setText(title)
        self.detail_label.setText(detail)
        self.progress_bar.setVisible(controller.run is not None)
        self.demo_button.setVisible(not controller.is_busy)
        self._video_button.setVisible(not controller.is_busy)


def _describe_run(run: TargetRun) -> tuple[str, str]:
    if run.playback and run.playback.pause_reason:
        return "Paused", describe_reason(run.playback.pause_reason)
    title = _PHASE_TITLES.get(run.phase, "")
    if run.phase is RunPhase.FAILED:
        return title, format_sentence(run.error_message)
    return title, "" if run.phase is RunPhase.REVIEWING else f"{run.remaining_s:.0f} of {run.duration_s:.0f} s left"
