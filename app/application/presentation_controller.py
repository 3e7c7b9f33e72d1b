"""The state of presenter mode: the latest frame, a demonstration calibration and the event recording."""

import math
from collections import defaultdict, deque
from contextlib import suppress
from pathlib import Path
from statistics import fmean

from ..calibration.method import Method
from ..calibration.sample_filter import FilterResult, filter_samples
from ..calibration.samples import CalibrationError, Samples
from ..capture.simulated import Behavior, SimulatedParticipant
from ..gaze.steps import PipelineStep
from ..targets.tasks import load_built_in_task
from ..tracking.sinks import FrameResult
from .calibration_run import CalibrationPlan, CalibrationRun, make_validated_plan
from .dispatch import BackgroundTask
from .presentation_events import EventDemonstration, load_demonstration
from .signals import Signal
from .target_run import RunPhase
from .task_playback import TaskPlayback
from .tracking_controller import TrackingController

TIMING_FRAME_COUNT = 60
FILTER_INTERVAL_S = 0.4
# Each is shorter than the loss of gaze that pauses a calibration, except LOOKING_AWAY, which still gives gaze.
BEHAVIOR_DURATIONS_S = {Behavior.EYES_CLOSED: 0.5, Behavior.LOOKING_AWAY: 1.5, Behavior.RIGHT_EYE_HIDDEN: 1.0}


def make_demonstration_plan() -> CalibrationPlan:
    """A path and fixed points, so that every filter rule can apply, and the paper's calibrator."""
    return make_validated_plan((load_built_in_task("circle"), load_built_in_task("thirteen-points")), Method.FPGC_CNN)


class PresentationController:
    """Requires `tracking.is_tracking`. Its calibration is never saved, and `close` restores the earlier one."""

    def __init__(self, tracking: TrackingController, event_path: Path, pupil_model: Path | None) -> None:
        self.changed = Signal[()]()
        self.tracking = tracking
        self.latest_result: FrameResult | None = None
        self.run: CalibrationRun | None = None
        self.filter_result: FilterResult | None = None  # of the samples so far
        self.events: EventDemonstration | None = None
        self.event_error_message = ""
        self._event_path = event_path
        self._pupil_model = pupil_model
        self._durations_s = defaultdict[PipelineStep, deque[float]](lambda: deque(maxlen=TIMING_FRAME_COUNT))
        self._event_task: BackgroundTask | None = None
        self._events_start_s = tracking.clock.now_s()
        self._events_paused_at_s: float | None = None
        self._filter_task: BackgroundTask | None = None
        self._filtered_at_s = -math.inf
        tracking.frame_tracked.connect(self._process_frame)

    def get_step_duration_s(self, step: PipelineStep) -> float | None:
        """The mean over the recent frames in which `step` ran. A median would hide the face mesh's key frames."""
        return fmean(self._durations_s[step]) if self._durations_s[step] else None

    def create_run(self, plan: CalibrationPlan | None = None) -> CalibrationRun:
        """Replace the current run, if any, by one that waits for its `start`."""
        self._cancel_run()
        self.run = CalibrationRun(self.tracking, plan or make_demonstration_plan())
        self.run.changed.connect(self._store_final_filter_result)
        return self.run

    def trigger_behavior(self, behavior: Behavior) -> None:
        """Make the simulated participant show `behavior` briefly. Other sources are unaffected."""
        if isinstance(participant := self.tracking.source, SimulatedParticipant):
            end_s = participant.clock.now_s() + BEHAVIOR_DURATIONS_S[behavior]
            participant.behavior = lambda time_s: behavior if time_s < end_s else Behavior.ATTENTIVE

    def load_events(self) -> None:
        """Start loading `events` in the background. Later calls have no effect."""

        def load_event_data(task: BackgroundTask) -> None:
            task.post(self._set_events, load_demonstration(self._event_path, self._pupil_model, task.cancelled))

        self._event_task = self._event_task or BackgroundTask(
            self.tracking.dispatcher, load_event_data, self._set_event_error
        )

    def get_event_time_s(self) -> float:
        """The time in the recording to show now. Requires `events`."""
        assert self.events is not None
        now_s = self.tracking.clock.now_s() if self._events_paused_at_s is None else self._events_paused_at_s
        return self.events.get_playback_time_s(now_s - self._events_start_s)

    def toggle_event_playback(self) -> None:
        now_s = self.tracking.clock.now_s()
        if self._events_paused_at_s is None:
            self._events_paused_at_s = now_s
        else:
            self._events_start_s += now_s - self._events_paused_at_s
            self._events_paused_at_s = None

    def close(self) -> None:
        self.tracking.frame_tracked.disconnect(self._process_frame)
        self._cancel_run()
        if self._event_task:
            self._event_task.cancel()
        if self.events:
            self.events.close()

    def _process_frame(self, result: FrameResult) -> None:
        self.latest_result = result
        for step, duration_s in result.step_durations_s.items():
            self._durations_s[step].append(duration_s)
        is_due = self._filter_task is None and result.sample.time_s - self._filtered_at_s >= FILTER_INTERVAL_S
        if is_due and self.run and self.run.phase is RunPhase.COLLECTING and self.run.playback:
            self._filtered_at_s = result.sample.time_s
            self._filter_collected_samples(self.run.playback)
        self.changed.emit()

    def _filter_collected_samples(self, playback: TaskPlayback) -> None:
        """The rules compare each sample with the others, so all are filtered again."""
        observations = list(playback.observations)

        def apply_filter(task: BackgroundTask) -> None:
            filter_result = None
            with suppress(CalibrationError):  # there is no sample yet
                samples = Samples.from_timeline(playback.timeline, observations)
                filter_result = filter_samples(samples, playback.timeline.screen)
            task.post(self._set_filter_result, filter_result)

        self._filter_task = BackgroundTask(self.tracking.dispatcher, apply_filter, lambda _: None)

    def _set_filter_result(self, filter_result: FilterResult | None) -> None:
        self._cancel_filter_task()
        self.filter_result = filter_result

    def _store_final_filter_result(self) -> None:
        if self.run and self.run.filter_result:
            self._set_filter_result(self.run.filter_result)
        self.changed.emit()

    def _cancel_filter_task(self) -> None:
        if self._filter_task:
            self._filter_task.cancel()
        self._filter_task = None

    def _cancel_run(self) -> None:
        if self.run:
            self.run.cancel()
        self.run = None
        self._set_filter_result(None)

    def _set_events(self, events: EventDemonstration | None) -> None:
        self.events = events
        self.changed.emit()

    def _set_event_error(self, error_message: str) -> None:
        self.event_error_message = error_message
        self.changed.emit()
