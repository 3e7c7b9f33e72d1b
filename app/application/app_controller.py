"""The main window's state: its controllers, the current activity and the next step."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from enum import Enum, auto
from pathlib import Path

from ..calibration.store import ProfileStore
from ..capture.camera_preferences import CameraPreferences, load_camera_preferences, save_camera_preferences
from ..core.errors import FoveateError
from ..core.screen import Screen
from ..targets.tasks import Task
from .calibration_options import CalibrationOptions
from .calibration_run import CalibrationPlan, CalibrationRun, make_quick_plan
from .dispatch import Dispatcher
from .drift_run import DriftRun
from .profile_controller import ProfileController
from .settings import Settings
from .signals import Signal
from .source_controller import SourceController
from .target_run import RunPhase, TargetRun
from .tracking_controller import TrackingController


class Step(Enum):
    SET_UP = auto()
    CALIBRATE = auto()
    USE = auto()


def _import_legacy_camera(settings: Settings) -> None:
    """Release 0.1 stored the last camera among the window's settings."""
    if (name := settings.get("camera", "")) and not load_camera_preferences().preferred:
        with suppress(FoveateError):
            save_camera_preferences(CameraPreferences(preferred=name))


class AppController:
    """An activity is a full-screen operation: a calibration, a drift correction or a recording."""

    def __init__(
        self,
        dispatcher: Dispatcher,
        settings: Settings,
        screen: Screen,
        monitor: str,
        custom_tasks: Sequence[Task] = (),
        model: Path | None = None,
    ) -> None:
        self.changed = Signal[()]()  # any state that the window shows, except frames
        self.run_started = Signal[TargetRun]()
        self.settings = settings
        _import_legacy_camera(settings)
        self.tracking = TrackingController(dispatcher, model)
        self.tracking.stopping.connect(self.cancel_activity)
        self.sources = SourceController(self.tracking, screen, monitor)
        self.profiles = ProfileController(self.tracking, ProfileStore(settings.path.with_name("profiles")), settings)
        self.calibration_options = CalibrationOptions(settings, custom_tasks)
        self.run: TargetRun | None = None
        self._cancel_callback: Callable[[str], None] | None = None
        for signal in (self.tracking.state_changed, self.sources.changed, self.profiles.changed):
            signal.connect(self.changed.emit)

    @property
    def is_busy(self) -> bool:
        return self.tracking.is_busy

    @property
    def can_calibrate(self) -> bool:
        return self.tracking.can_calibrate

    @property
    def next_step(self) -> Step:
        if not self.tracking.is_tracking:
            return Step.SET_UP
        return Step.CALIBRATE if self.can_calibrate and self.tracking.profile is None else Step.USE

    def begin_activity(self, cancel: Callable[[str], None]) -> None:
        """Cancels the current activity, if there is one."""
        self.cancel_activity()
        self._cancel_callback = cancel
        self.tracking.is_busy = True
        self.changed.emit()

    def end_activity(self) -> None:
        self.run = None
        self._cancel_callback = None
        self.tracking.is_busy = False
        self.changed.emit()

    def cancel_activity(self, error_message: str = "") -> None:
        if self._cancel_callback:
            self._cancel_callback(error_message)

    def start_calibration(self, plan: CalibrationPlan) -> CalibrationRun:
        self.cancel_activity()
        return self._begin_run(CalibrationRun(self.tracking, plan))

    def start_quick_calibration(self) -> CalibrationRun:
        """Its profile is saved without a prompt, so that it persists after the application exits."""
        run = self.start_calibration(make_quick_plan())

        def save_profile() -> None:
            if run.phase is RunPhase.COMPLETED and run.result and run.result.profile:
                self.profiles.save_profile(replace(run.result.profile, name=self.profiles.quick_profile_name))

        run.finished.connect(save_profile)
        return run

    def start_drift_correction(self) -> DriftRun:
        self.cancel_activity()
        return self._begin_run(DriftRun(self.tracking))

    def can_save_result(self, run: CalibrationRun) -> bool:
        """A new calibration can be saved, and so can a validated one that is modified or has no chosen name."""
        profile = self.tracking.profile
        is_quick = profile is not None and profile.name == self.profiles.quick_profile_name
        is_modified = self.profiles.is_modified or self.tracking.tracker.learned_sample_count > 0
        return bool(run.plan.tasks) or is_quick or is_modified

    def save_result(self, run: CalibrationRun, name: str, on_error: Callable[[str], object]) -> None:
        """Save the profile under review as `name`, and accept it. After an error, the review continues."""
        result = run.result
        assert result is not None and result.profile is not None

        def accept_saved_result() -> None:
            if run.phase is RunPhase.REVIEWING:
                run.result = result  # training may have produced another in the meantime
                run.accept()

        self.profiles.save_profile(replace(result.profile, name=name), accept_saved_result, on_error)

    def close(self) -> None:
        self.cancel_activity()
        self.sources.close()
        self.profiles.close()
        self.tracking.close()
        self.settings.flush()

    def _begin_run[Run: TargetRun](self, run: Run) -> Run:
        self.run = run
        run.finished.connect(self.end_activity)
        self.begin_activity(run.cancel)
        self.run_started.emit(run)
        return run
