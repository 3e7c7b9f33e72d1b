"""The main window's interface to the panels that it hosts."""

from collections.abc import Callable
from typing import Protocol

from PySide6.QtGui import QScreen

from ...application.calibration_run import CalibrationPlan
from ...application.settings import Settings
from ...application.tracking_controller import TrackingController


class WindowContext(Protocol):
    @property
    def settings(self) -> Settings: ...

    @property
    def tracking(self) -> TrackingController: ...

    @property
    def monitor(self) -> QScreen:
        """The monitor that gaze is tracked on."""

    @property
    def calibration_plan(self) -> CalibrationPlan:
        """The full calibration, with the tasks and the calibrator that the user chose."""

    def show_message(self, message: str, is_warning: bool = True) -> None: ...

    def begin_activity(self, cancel: Callable[[str], None]) -> None:
        """Disable the controls and blank the live views until `end_activity`.

        The window calls `cancel` with the cause, which may be empty, before tracking stops or the window closes.
        """

    def end_activity(self) -> None: ...
