import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from PySide6.QtCore import QSize, QSizeF

from foveate.application.settings import Settings
from foveate.core.screen import Screen
from foveate.ui.common import monitors
from foveate.ui.common.stage import get_monitor_size_px
from foveate.ui.main.launch import select_qt_platform


def make_qt_screen(size_px=(1920, 1080), scale=1, size_mm=(344, 194), model="", serial_number="", name=""):
    return SimpleNamespace(
        size=lambda: QSize(*size_px) / scale,
        devicePixelRatio=lambda: scale,
        physicalSize=lambda: QSizeF(*size_mm),
        model=lambda: model,
        serialNumber=lambda: serial_number,
        name=lambda: name,
        geometryChanged=SimpleNamespace(connect=lambda *_: None),
    )


def test_a_scaled_second_monitor_is_filled_and_persisted_and_may_be_unplugged(tmp_path):
    def configure_screen(name, x, width, height, dpi):
        return {"name": name, "x": x, "y": 0, "width": width, "height": height, "logicalDpi": dpi, "logicalBaseDpi": 96}

    screens = [configure_screen("1 laptop", 0, 1280, 720, 96), configure_screen("2 desk", -2400, 2400, 1350, 144)]
    (tmp_path / "screens.json").write_text(json.dumps({"screens": screens}))
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen:configfile=screens.json"}
    command = [sys.executable, Path(__file__).with_name("monitors_program.py"), tmp_path]
    for remembered_index in (0, 1):
        result = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=100)
        assert result.returncode == 0, result.stderr
        report = json.loads(result.stdout)
        assert (report["geometry"], report["size_px"]) == ([-2400, 0, 1600, 900], [2400, 1350])
        assert abs(report["target_x"] - 1200) < 4
        assert report["presentation_x"] == [0, -2400]  # the pages, and the targets
        assert report["title"] == "Monitor 2, 2400\u00d71350"
        assert report["title_after_unplugging"] == "Monitor 1, 1280\u00d7720"
        assert (report["initial_index"], report["is_busy"]) == (remembered_index, False)


@pytest.mark.parametrize("scale", [1, 1.25, 1.5, 1.75, 2, 2.25, 2.5])
def test_the_physical_resolution_is_recovered_at_any_scale(scale):
    for size_px in ((1920, 1080), (1920, 1200), (2256, 1504), (2560, 1440), (2560, 1600), (2880, 1800), (3840, 2160)):
        assert get_monitor_size_px(make_qt_screen(size_px, scale)) == size_px


@pytest.mark.parametrize(
    ("alone", "cloned"),
    [
        (("LP156", "77", "Panel"), ("LP156|Beamer", "77|9", "Panel|Beamer")),
        (("LP156", "77", "Panel"), ("Beamer|LP156", "9|77", "Beamer|Panel")),
        (("", "", r"\\.\DISPLAY1"), ("Beamer|", "9|", "Beamer|")),
    ],
)
def test_cloning_to_a_projector_keeps_the_monitors_identifier_and_size(qapp, tmp_path, monkeypatch, alone, cloned):
    qt_screens = [make_qt_screen((1920, 1080), 1, (344, 194), *alone)]
    monkeypatch.setattr(monitors.QGuiApplication, "screens", lambda: qt_screens)
    settings = Settings(tmp_path)
    initial_selection = monitors.MonitorSelection(settings)
    initial_selection.remember_reported_sizes()
    qt_screens[0] = make_qt_screen((1920, 1080), 1, (1600, 900), *cloned)
    cloned_monitor = monitors.MonitorSelection(settings).current
    assert (cloned_monitor.identifier, cloned_monitor.screen) == (
        initial_selection.current.identifier,
        Screen(344, 194),
    )


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has several display servers")
def test_xwayland_is_preferred_to_wayland(monkeypatch):
    monkeypatch.setattr(os, "environ", {"WAYLAND_DISPLAY": "wayland-0", "DISPLAY": ":0"})
    select_qt_platform()
    assert os.environ["QT_QPA_PLATFORM"] == "xcb;wayland"
