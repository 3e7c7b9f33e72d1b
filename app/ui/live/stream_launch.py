"""The event loop of `foveate stream`, for outputs that need a monitor. It has no main window."""

from ...application.settings import Settings
from ...application.stream_run import StreamRun
from ...core.directories import DATA_DIRECTORY
from ...core.errors import FoveateError
from ..common.dispatcher import QtDispatcher
from ..common.monitors import MonitorSelection
from ..main.launch import start_qt
from .stream_overlays import StreamOverlays, get_monitor_rectangle


class StreamGui:
    def __init__(self, monitor_number: int | None) -> None:
        """Without a `monitor_number`, it uses the monitor that was last selected in the window."""
        self._application = start_qt()
        self._application.setQuitOnLastWindowClosed(False)
        selection = MonitorSelection(Settings(DATA_DIRECTORY))
        monitors = selection.monitors
        if monitor_number and monitor_number > len(monitors):
            raise FoveateError(f"--monitor is {monitor_number}, but the number of monitors is {len(monitors)}")
        self.monitor = monitors[monitor_number - 1] if monitor_number else selection.current
        self.monitor_px = get_monitor_rectangle(self.monitor.qt_screen)
        self.dispatcher = QtDispatcher()

    def run_until_finished(self, run: StreamRun) -> None:
        self._overlays = StreamOverlays(run.streams, lambda: self.monitor.qt_screen)
        run.finished.connect(self._application.exit)
        self._application.exec()
