"""One calibration: tasks, a fit in the background, an accuracy check, and the result."""

from dataclasses import dataclass, replace

from ..calibration.method import Method
from ..calibration.profile import Profile
from ..calibration.sample_filter import FilterResult, filter_samples
from ..calibration.samples import Samples
from ..calibration.validation import Validation, measure_accuracy
from ..targets.tasks import Task, load_built_in_task
from ..targets.timeline import get_total_duration_s
from .dispatch import BackgroundTask
from .target_run import RunPhase, TargetRun
from .task_playback import TaskPlayback
from .tracking_controller import TrackingController


@dataclass(frozen=True)
class CalibrationPlan:
    """Without `tasks`, only the profile in use is validated. Without `needs_review`, the final fit is accepted."""

    tasks: tuple[Task, ...]
    method: Method = Method.AUTO
    validation_task: Task | None = None
    needs_review: bool = False

    @property
    def all_tasks(self) -> tuple[Task, ...]:
        return (*self.tasks, self.validation_task) if self.validation_task else self.tasks

    @property
    def duration_s(self) -> float:
        return get_total_duration_s(self.all_tasks)


def make_quick_plan() -> CalibrationPlan:
    return CalibrationPlan((load_built_in_task("quick"),), Method.RIDGE)


def make_validated_plan(tasks: tuple[Task, ...] = (), method: Method = Method.AUTO) -> CalibrationPlan:
    return CalibrationPlan(tasks, method, load_built_in_task("validation"), needs_review=True)


@dataclass(frozen=True)
class CalibrationResult:
    """A profile and the accuracy check of that same profile. The validations are None if the plan has no check."""

    profile: Profile | None
    validation: Validation | None = None
    uncalibrated_validation: Validation | None = None


class CalibrationRun(TargetRun):
    """The tracker uses each fit as it arrives, and the accuracy check starts with the first."""

    def __init__(self, tracking: TrackingController, plan: CalibrationPlan) -> None:
        super().__init__(tracking, plan.all_tasks)
        self.plan = plan
        self.samples: Samples | None = None  # of `plan.tasks`, before filtering
        self.filter_result: FilterResult | None = None
        self.training_progress: float | None = None  # None unless FPGC is being trained
        self.training_errors_cm: list[tuple[float, float]] = []  # FPGC's, on the training and the held-out rows
        self.result: CalibrationResult | None = None
        self._validation_playback: TaskPlayback | None = None
        self._fit_task: BackgroundTask | None = None
        self._validation_task: BackgroundTask | None = None

    def accept(self) -> None:
        """Complete with `result`, whose metrics are the displayed ones, and cancel any further training."""
        assert self.result is not None
        self._cancel_background_tasks()
        self.tracking.set_profile(self.result.profile)
        self._finish(RunPhase.COMPLETED)

    def restart(self) -> None:
        self._discard_progress()
        self._set_phase(RunPhase.READY)

    def _start_tasks(self) -> None:
        if self.plan.tasks and self.filter_result is None:
            self.tracking.set_state(self.tracking.state.with_default_network())
            self._play_tasks(RunPhase.COLLECTING, self.plan.tasks)
        else:
            self._play_validation_task()

    def _play_validation_task(self) -> None:
        assert self.plan.validation_task is not None
        self._play_tasks(RunPhase.VALIDATING, [self.plan.validation_task], get_total_duration_s(self.plan.tasks))

    def _process_playback(self, playback: TaskPlayback) -> None:
        if self.phase is RunPhase.COLLECTING:
            self._start_fit(playback)
        else:
            self._validation_playback = playback
            self._start_validation(playback)
            self.changed.emit()

    def _start_fit(self, playback: TaskPlayback) -> None:
        screen = playback.timeline.screen
        setup = self.tracking.state.setup

        def fit_profiles(task: BackgroundTask) -> None:
            from ..calibration.fitting import fit_calibrators  # imports ONNX Runtime, which would delay the window

            samples = Samples.from_timeline(playback.timeline, playback.observations)
            filter_result = filter_samples(samples, screen)
            usable_samples = filter_result.get_usable_samples()
            task.post(self._store_samples, samples, filter_result)

            def report_progress(fraction: float) -> None:
                task.post(self._set_training_progress, fraction)

            def report_loss(training_cm: float, held_out_cm: float) -> None:
                task.post(self.training_errors_cm.append, (training_cm, held_out_cm))

            method = self.plan.method
            for calibrator in fit_calibrators(
                usable_samples, screen, method, report_progress, task.cancelled, report_loss
            ):
                task.post(self._apply_candidate, Profile(calibrator, setup, usable_samples.frame_px))
            task.post(self._finish_fit)

        self._fit_task = BackgroundTask(self.tracking.dispatcher, fit_profiles, self._handle_fit_error)
        self._set_phase(RunPhase.FITTING)

    def _store_samples(self, samples: Samples, filter_result: FilterResult) -> None:
        self.samples = samples
        self.filter_result = filter_result

    def _set_training_progress(self, fraction: float) -> None:
        self.training_progress = fraction
        self.changed.emit()

    def _apply_candidate(self, profile: Profile) -> None:
        self.tracking.set_profile(profile)
        if self.plan.validation_task is None:
            self._set_result(CalibrationResult(profile))
        elif self.phase is RunPhase.FITTING:
            self._play_validation_task()
        elif self._validation_playback:
            self._start_validation(self._validation_playback)

    def _finish_fit(self) -> None:
        self._fit_task = None
        self.training_progress = None
        self._publish_result()

    def _handle_fit_error(self, error_message: str) -> None:
        if self.phase is RunPhase.FITTING and self.result is None:
            self._discard_progress()
            self._fail(error_message)
        else:  # training failed, and the first fit remains in use
            self.error_message = error_message
            self._finish_fit()

    def _start_validation(self, playback: TaskPlayback) -> None:
        profile = self.tracking.tracker.export_profile()
        screen = playback.timeline.screen

        def validate_profile(task: BackgroundTask) -> None:
            samples = Samples.from_timeline(playback.timeline, playback.observations)
            validation = measure_accuracy(samples, profile.calibrator if profile else None, screen)
            validated_profile = profile and replace(profile, quality=validation.quality)
            result = CalibrationResult(validated_profile, validation, measure_accuracy(samples, None, screen))
            task.post(self._set_result, result)

        if self._validation_task:
            self._validation_task.cancel()
        self._validation_task = BackgroundTask(
            self.tracking.dispatcher, validate_profile, self._handle_validation_error
        )

    def _handle_validation_error(self, error_message: str) -> None:
        self._validation_task = None
        self._validation_playback = None
        self._fail(error_message)

    def _set_result(self, result: CalibrationResult) -> None:
        self._validation_task = None
        self.result = result
        self._publish_result()

    def _publish_result(self) -> None:
        if self.result and self.plan.needs_review:
            self._set_phase(RunPhase.REVIEWING)
        elif self.result and not (self._fit_task or self._validation_task):
            self.accept()
        else:
            self.changed.emit()

    def _cancel_background_tasks(self) -> None:
        for task in filter(None, (self._fit_task, self._validation_task)):
            task.cancel()
        self._fit_task = None
        self._validation_task = None
        self.training_progress = None

    def _discard_progress(self) -> None:
        self._cancel_background_tasks()
        self.samples = None
        self.filter_result = None
        self.training_errors_cm = []
        self.result = None
        self._validation_playback = None
        super()._discard_progress()
