"""Starts Qt and opens the main window."""

import os
import signal
import sys
import threading
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from ...application.display import has_display, list_linux_platforms
from ...application.settings import Settings
from ...capture.source import FrameSource
from ...core.directories import DATA_DIRECTORY
from ...core.errors import FoveateError
from ...events.sample_recording import SAMPLE_RECORDING_PATH
from ...targets.tasks import load_task
from ..common.appearance import load_appearance
from ..common.garbage_collection import freeze_imported_objects
from ..common.theme import apply_theme
from ..common.worker import load_worker_factory

SIGNAL_POLL_INTERVAL_MS = 200
THREAD_SWITCH_INTERVAL_S = 0.001  # the maximum wait for the GIL, which a repaint acquires dozens of times
PRELOAD_DELAY_MS = 3000


def select_qt_platform() -> None:
    """On Linux, prefer X11 or XWayland: Wayland lets no client position the bubble or the recording bar."""
    if not has_display():
        raise FoveateError("there is no display to open a window on; `foveate track` needs none")
    if sys.platform == "linux" and not os.environ.get("QT_QPA_PLATFORM"):
        os.environ["QT_QPA_PLATFORM"] = ";".join(list_linux_platforms())


def start_qt() -> QApplication:
    select_qt_platform()
    application = QApplication(["Foveate"])
    apply_theme(application, load_appearance(Settings(DATA_DIRECTORY)))
    freeze_imported_objects()
    sys.setswitchinterval(THREAD_SWITCH_INTERVAL_S)
    # Quitting closes the windows, which finalizes a recording. Python handles a signal only while it runs bytecode.
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, lambda *_: QTimer.singleShot(0, application.quit))
    signal_poll_timer = QTimer(application)
    signal_poll_timer.timeout.connect(lambda: None)
    signal_poll_timer.start(SIGNAL_POLL_INTERVAL_MS)
    QTimer.singleShot(PRELOAD_DELAY_MS, threading.Thread(target=load_worker_factory).start)
    return application


def run_window(
    source: FrameSource | None,
    task_files: Sequence[Path],
    model: Path | None,
    pupil_model: Path | None,
    event_file: Path | None,
    demo: bool = False,
    present: bool = False,
) -> None:
    """Without `source` or `demo`, the window starts the default camera. `present` opens presenter mode."""
    from .main_window import MainWindow

    custom_tasks = list(map(load_task, task_files))
    application = start_qt()
    window = MainWindow(Settings(DATA_DIRECTORY), custom_tasks, model, pupil_model)
    sources = window.controller.sources
    if source:
        sources.select_source(source)
    elif demo:
        sources.select_demo()
    else:
        sources.select_default_camera()

    def open_presentation_once() -> None:
        window.tracking.started.disconnect(open_presentation_once)
        window.open_presentation(event_file)

    if present:
        window.tracking.started.connect(open_presentation_once)
    elif event_file or demo:
        window.event_panel.open(event_file or SAMPLE_RECORDING_PATH)
    else:
        window.schedule_first_run_guide()
    if event_file and not present:
        window.event_panel.show()
    window.show()
    application.exec()
    window.close()
