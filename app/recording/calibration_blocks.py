"""Protocol blocks that calibrate the participant, and validate that calibration, inside a session."""

import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import replace

from ..calibration.fitting import make_profile
from ..calibration.method import Method
from ..calibration.profile import Profile
from ..calibration.samples import CalibrationError, Samples
from ..calibration.validation import Quality, measure_accuracy
from ..core.errors import FoveateError
from ..gaze.features import Observation
from ..session.schema import SESSION_TASKS_PROFILE_NAME, EventKind, TaskRole, ValidationOutcome
from ..targets.tasks import Task
from ..targets.timeline import Timeline
from ..tracking.eye_loss import EyeLossMonitor
from ..tracking.sinks import FrameResult
from .headers import get_profile_fields
from .participant_input import wait_for_confirmation
from .protocol import present_tasks
from .scenes import Computing, Prompt, PromptKind, Scene
from .session_recorder import SessionRecorder

MAX_FIT_ATTEMPTS = 3
CALIBRATION_FAILED = "failed"
_INITIAL_PROMPT = Prompt(PromptKind.CALIBRATION)


class Calibration:
    """Fits a profile to `tasks` and tracks with it. Raises FoveateError after `MAX_FIT_ATTEMPTS` unusable attempts."""

    needs_display = True

    def __init__(self, tasks: Sequence[Task], method: Method) -> None:
        self._tasks = tasks
        self._method = method

    def generate_scenes(self, recorder: SessionRecorder, prompt: Prompt | None = _INITIAL_PROMPT) -> Iterator[Scene]:
        tracker = recorder.tracker

        def fit_profile(samples: Samples) -> Profile:
            profile, _ = make_profile(samples, tracker.screen, tracker.setup, self._method)
            return replace(profile, name=SESSION_TASKS_PROFILE_NAME)

        for _ in range(MAX_FIT_ATTEMPTS):
            if prompt:
                yield from wait_for_confirmation(recorder, prompt)
            try:
                profile = yield from _collect_and_process_samples(
                    recorder, self._tasks, TaskRole.CALIBRATION, fit_profile
                )
            except CalibrationError as error:
                recorder.log_event(EventKind.CALIBRATION, CALIBRATION_FAILED)
                prompt = Prompt(PromptKind.CALIBRATION_FAILED, str(error))
                continue
            recorder.log_event(EventKind.CALIBRATION, profile.calibrator.name, file=recorder.switch_profile(profile))
            if not recorder.has_stimuli:
                recorder.writer.update_header(**get_profile_fields(profile))
            return
        assert prompt is not None
        raise FoveateError(f"the calibration failed {MAX_FIT_ATTEMPTS} times: {prompt.text}")


class ValidationBlock:
    """An accuracy check. Above `max_error_deg`, `calibration` and the check are repeated up to `retry_count` times."""

    needs_display = True

    def __init__(
        self,
        tasks: Sequence[Task],
        calibration: Calibration | None = None,
        max_error_deg: float | None = None,
        retry_count: int = 0,
        stops_on_failure: bool = False,
    ) -> None:
        self._tasks = tasks
        self._calibration = calibration
        self._max_error_deg = max_error_deg
        self._retry_count = retry_count
        self._stops_on_failure = stops_on_failure

    def generate_scenes(self, recorder: SessionRecorder) -> Iterator[Scene]:
        for attempt_index in range(self._retry_count + 1):
            if attempt_index:
                yield from wait_for_confirmation(recorder, Prompt(PromptKind.VALIDATION_FAILED))
                if self._calibration:
                    yield from self._calibration.generate_scenes(recorder, prompt=None)
            quality = yield from self._measure_quality(recorder)
            outcome = self._classify_quality(quality)
            recorder.log_event(EventKind.VALIDATION, outcome, error_deg=quality and round(quality.accuracy_deg, 3))
            if not recorder.has_stimuli:
                recorder.writer.update_header(validation=quality)
            if outcome is not ValidationOutcome.FAILED:
                return
        result_text = f"the error is {quality.accuracy_deg:.1f}°" if quality else "too few targets had gaze"
        limit_text = f", and the limit is {self._max_error_deg:g}°" if self._max_error_deg else ""
        if self._stops_on_failure:
            raise FoveateError(f"the accuracy check failed: {result_text}{limit_text}")
        recorder.add_note(f"The accuracy check failed: {result_text}{limit_text}.")

    def _classify_quality(self, quality: Quality | None) -> ValidationOutcome:
        if quality is None:
            return ValidationOutcome.FAILED
        if self._max_error_deg is None:
            return ValidationOutcome.MEASURED
        return ValidationOutcome.PASSED if quality.accuracy_deg <= self._max_error_deg else ValidationOutcome.FAILED

    def _measure_quality(self, recorder: SessionRecorder) -> Generator[Scene, None, Quality | None]:
        tracker = recorder.tracker

        def measure_quality(samples: Samples) -> Quality:
            return measure_accuracy(samples, tracker.state.calibrator, tracker.screen).quality

        try:
            return (
                yield from _collect_and_process_samples(recorder, self._tasks, TaskRole.VALIDATION, measure_quality)
            )
        except CalibrationError:
            return None


def _collect_and_process_samples[Result](
    recorder: SessionRecorder, tasks: Sequence[Task], role: TaskRole, process: Callable[[Samples], Result]
) -> Generator[Scene, None, Result]:
    """Present `tasks`, pausing while the eyes are not tracked, then process their samples on a background thread."""
    timeline = Timeline(tasks, recorder.tracker.screen, recorder.clock.now_s())
    eye_loss_monitor = EyeLossMonitor(timeline)
    observations: list[Observation] = []
    future = Future[Result]()

    def collect_result(result: FrameResult) -> None:
        if timeline.get_target(result.frame.time_s):
            observations.append(result.observation)
        eye_loss_monitor.update(result.sample)

    def process_observations() -> None:
        try:
            future.set_result(process(Samples.from_timeline(timeline, observations)))
        except Exception as error:
            future.set_exception(error)

    yield from present_tasks(recorder, timeline, role, collect_result)
    threading.Thread(target=process_observations, daemon=True).start()
    while recorder.clock.is_realtime and not future.done():
        yield Computing()
    return future.result()
