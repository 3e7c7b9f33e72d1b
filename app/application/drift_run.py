"""One drift correction: a single target, and a shift of the calibration in use."""

from ..tracking.drift import (
    DRIFT_TASK,
    Drift,
    DriftVerdict,
    apply_drift_correction,
    describe_drift_verdict,
    measure_drift,
)
from .target_run import RunPhase, TargetRun
from .task_playback import TaskPlayback
from .tracking_controller import TrackingController


class DriftRun(TargetRun):
    def __init__(self, tracking: TrackingController) -> None:
        super().__init__(tracking, [DRIFT_TASK])
        self.drift: Drift | None = None

    def _start_tasks(self) -> None:
        self._play_tasks(RunPhase.COLLECTING, self.tasks)

    def _process_playback(self, playback: TaskPlayback) -> None:
        self.drift = drift = measure_drift(playback.gaze_samples, playback.timeline.end_s, self.tracking.screen)
        if drift.verdict is DriftVerdict.DRIFTED:
            frame_px = playback.observations[0].frame_px
            self.tracking.set_profile(apply_drift_correction(self.tracking.tracker, drift, frame_px))
        if drift.verdict in (DriftVerdict.DRIFTED, DriftVerdict.ON_TARGET):
            self._finish(RunPhase.COMPLETED)
        else:
            self._fail(describe_drift_verdict(drift.verdict))
