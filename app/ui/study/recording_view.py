"""Shows a `RecordingRun`: the stage, the free-viewing bar and, on another monitor, the experimenter's view."""

from dataclasses import replace

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication, QScreen

from ...application.recording_run import RecordingPhase, RecordingPlan, RecordingRun
from ...application.tracking_controller import TrackingController
from ...recording.participant_input import ParticipantInput
from ...recording.scenes import Desktop
from ...recording.study_protocol import StudyProtocol
from ...session.schema import STOPPED
from ..common.stage import SIMULATION_BADGE, get_monitor_size_px
from ..common.widgets import format_sentence
from .experimenter_monitor import ExperimenterMonitor
from .recording_bar import RecordingBar
from .scene_stage import SceneStage

TICK_INTERVAL_MS = 5


def describe_outcome(run: RecordingRun) -> str:
    """The message for the experimenter after a run has ended."""
    sentences = [format_sentence(run.error_message)] if run.error_message else []
    if (summary := run.summary) and summary.frame_count:
        if run.ending == STOPPED:
            sentences.append("Stopped early.")
        subject = "The data up to then is" if run.error_message else f"{summary.format_counts()} The session is"
        sentences += [f"{subject} in {summary.path}.", *summary.notes]
    return " ".join(sentences)


class RecordingView(QObject):
    """Creates the run, and opens its ready prompt on `monitor`."""

    ended = Signal()

    def __init__(self, tracking: TrackingController, plan: RecordingPlan, monitor: QScreen) -> None:
        super().__init__()
        origin = monitor.geometry().topLeft()
        screen_px = plan.options.screen_px or get_monitor_size_px(monitor)
        options = replace(plan.options, screen_px=screen_px, monitor=(origin.x(), origin.y()))
        self.run = run = RecordingRun(tracking, replace(plan, options=options))
        self._monitor = monitor
        protocol = plan.blocks[0]
        background = protocol.study.design.background if isinstance(protocol, StudyProtocol) else None
        self.stage = SceneStage(tracking.clock, background)
        self.stage.badge = SIMULATION_BADGE if tracking.is_simulated else ""
        self.bar = RecordingBar()
        self.experimenter_monitor = ExperimenterMonitor(run, self.stage)
        self._timer = QTimer(self, interval=TICK_INTERVAL_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(run.advance_protocol)
        self.stage.confirmed.connect(run.start)
        self.stage.input_received.connect(run.add_input)
        self.bar.key_pressed.connect(lambda name: run.add_input(ParticipantInput(name, tracking.clock.now_s())))
        self.bar.mark_button.clicked.connect(lambda: run.add_marker("mark", None, "key"))
        self.stage.closed.connect(run.stop)
        self.bar.closed.connect(run.stop)
        run.is_scene_loaded = self.stage.update_stimulus
        run.changed.connect(self._show_run)
        tracking.frame_tracked.connect(self.stage.update_advice)
        if other_monitors := [screen for screen in QGuiApplication.screens() if screen is not monitor]:
            self.experimenter_monitor.open_on(other_monitors[0])
            tracking.frame_tracked.connect(self.experimenter_monitor.show_result)
        detail = "Key presses and clicks are stored. Esc stops early, and keeps what was recorded."
        self.stage.show_prompt("Ready to record", detail, "start")
        self.stage.open_on(monitor)

    def _show_run(self) -> None:
        run = self.run
        match run.phase:
            case RecordingPhase.OPENING:
                self.stage.show_status("Connecting to the reference tracker…" if run.plan.options.lsl_reference else "")
            case RecordingPhase.RECORDING:
                if run.tracking.clock.is_realtime and not self._timer.isActive():
                    self._timer.start()
                self._show_scene()
            case RecordingPhase.SAVING:
                self._close_windows()
            case RecordingPhase.ENDED:
                self._close_windows()
                for window in (self.experimenter_monitor, self.bar, self.stage):
                    window.deleteLater()
                self.ended.emit()

    def _show_scene(self) -> None:
        scene = self.run.scene
        if isinstance(scene, Desktop):
            self.stage.show_scene(scene)
            self.stage.hide()
            self.bar.show_remaining_time(scene.left_s, scene.records_screen, self._monitor)
        elif scene:
            self.bar.hide()
            if not self.stage.isVisible():
                self.stage.open_on(self._monitor)
            self.stage.show_scene(scene)

    def _close_windows(self) -> None:
        self._timer.stop()
        self.run.tracking.frame_tracked.disconnect(self.stage.update_advice)
        self.run.tracking.frame_tracked.disconnect(self.experimenter_monitor.show_result)
        for window in (self.experimenter_monitor, self.bar, self.stage):
            window.close()
