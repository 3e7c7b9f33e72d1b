"""Prints the monitors as JSON, each with the size that the window would use, for `foveate doctor`."""

import json

from PySide6.QtWidgets import QApplication

from ...application.settings import Settings
from ...core.directories import DATA_DIRECTORY
from ..common.monitors import Monitor, MonitorSelection
from ..common.stage import get_monitor_size_px
from .launch import select_qt_platform


def serialize_monitor(monitor: Monitor) -> dict[str, object]:
    qt_screen = monitor.qt_screen
    return {
        "name": qt_screen.model() or qt_screen.name(),
        "px": get_monitor_size_px(qt_screen),
        "mm": monitor.screen.size_mm.tolist(),
        "scale": qt_screen.devicePixelRatio(),
    }


if __name__ == "__main__":
    select_qt_platform()
    application = QApplication(["Foveate"])
    print(json.dumps(list(map(serialize_monitor, MonitorSelection(Settings(DATA_DIRECTORY)).monitors))))
