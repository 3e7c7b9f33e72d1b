"""The full-screen view of a calibration or a drift correction."""

from PySide6.QtGui import QScreen

from ...application.target_run import RunPhase, TargetRun
from ...gaze.reason import Reason
from ...targets.timeline import Timeline
from ..common.stage import SIMULATION_BADGE
from ..common.widgets import format_sentence
from ..live.advice_text import describe_reason
from .target_stage import TargetStage


def show_pause(stage: TargetStage, reason: Reason, key_hint: str = "Esc to cancel") -> None:
    title = f"Paused: {describe_reason(reason).lower()}"
    stage.show_status(title, "The planet continues as soon as your eyes can be seen.", key_hint, shows_advice=True)


class RunStage(TargetStage):
    """Opens on construction, hides during REVIEWING, and deletes itself when `run` finishes. Closing cancels `run`."""

    def __init__(self, run: TargetRun, monitor: QScreen, title: str = "Calibration") -> None:
        super().__init__(run.tracking.clock)
        self._run = run
        self._monitor = monitor
        self._title = title
        self.badge = SIMULATION_BADGE if run.tracking.is_simulated else ""
        self.confirmed.connect(run.start)
        self.closed.connect(run.cancel)
        run.tracking.frame_tracked.connect(self.update_advice)
        run.changed.connect(self._show_run)
        self._show_run()

    def get_progress(self) -> float:
        return self._run.progress

    def describe_task(self, timeline: Timeline, task_index: int) -> str:
        run = self._run
        text_parts = [timeline.tasks[task_index].title, f"{run.remaining_s:.0f} s left"]
        if len(run.tasks) > 1:
            task_number = len(run.tasks) if run.phase is RunPhase.VALIDATING else task_index + 1
            text_parts.insert(0, f"{task_number} of {len(run.tasks)}")
        return "   ·   ".join(text_parts)

    def _show_run(self) -> None:
        run = self._run
        if run.is_finished:
            run.tracking.frame_tracked.disconnect(self.update_advice)
            run.changed.disconnect(self._show_run)
            self.close()
            self.deleteLater()
            return
        if run.phase is RunPhase.REVIEWING:
            self.clear()
            self.hide()
            return
        if run.playback and run.playback.pause_reason:
            show_pause(self, run.playback.pause_reason)
        elif run.playback:
            if run.playback.timeline is not self._timeline:
                self.play_timeline(run.playback.timeline)
        elif run.phase is RunPhase.READY:
            detail = (
                "Sit as you usually do, and keep your eyes on the planet's center. "
                f"This takes {run.duration_s:.0f} seconds."
            )
            self.show_prompt(self._title, detail, "start")
        elif run.phase is RunPhase.FAILED:
            self.show_prompt("That did not work", format_sentence(run.error_message), "try again")
        else:
            self.show_status("Calibrating…" if run.phase is RunPhase.FITTING else "Measuring accuracy…")
        if not self.isVisible():
            self.open_on(self._monitor)
