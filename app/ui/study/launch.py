"""Records with a full-screen stage and no main window, for the command line."""

from pathlib import Path

from ...application.recording_run import RecordingPhase, RecordingPlan, RecordingRun
from ...application.tracking_controller import TrackingController
from ...calibration.profile import Profile
from ...capture.source import FrameSource
from ...core.errors import FoveateError
from ...core.screen import Screen
from ..common.dispatcher import QtDispatcher
from ..main import launch
from .recording_view import RecordingView


def present_recording(
    plan: RecordingPlan, source: FrameSource, screen: Screen, profile: Profile | None, model: Path | None, monitor: int
) -> RecordingRun | None:
    """Return the ended run, or None after a quit before the first frame. `monitor` is 1-based."""
    application = launch.start_qt()
    if monitor > len(monitors := application.screens()):
        raise FoveateError(f"there is no monitor {monitor}, only {len(monitors)}")
    application.setQuitOnLastWindowClosed(False)
    tracking = TrackingController(QtDispatcher(), model)
    views: list[RecordingView] = []
    startup_errors: list[str] = []

    def open_view() -> None:
        views.append(view := RecordingView(tracking, plan, monitors[monitor - 1]))
        view.ended.connect(application.exit)
        view.run.start()

    def handle_stop(error_message: str) -> None:
        if not views:
            startup_errors.append(error_message)
            application.exit()

    tracking.started.connect(open_view)
    tracking.stopping.connect(handle_stop)
    tracking.start(source, screen, profile=profile)
    application.exec()
    tracking.close()
    while views and views[0].run.phase is not RecordingPhase.ENDED:  # a signal ends the event loop before saving does
        application.exec()
    if any(startup_errors):
        raise FoveateError(startup_errors[0])
    return views[0].run if views else None
