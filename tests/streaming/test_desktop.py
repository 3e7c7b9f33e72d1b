"""The pointer on a real X server, with another application's button."""

import os
import shutil
import subprocess
import sys
import time

import pytest

from foveate import FoveateError
from foveate.application.stream_controller import DesktopOptions, OutputKind

pytestmark = pytest.mark.skipif(not all(map(shutil.which, ("Xvfb", "xdotool"))), reason="needs Xvfb and xdotool")

# 4 cm square on a screen of 480 mm and 1920 pixels, centered at (0.75, 0.5).
BUTTON_PROGRAM = """
from PySide6.QtWidgets import QApplication, QPushButton
application = QApplication([])
button = QPushButton("Target")
button.setGeometry(1440 - 80, 540 - 80, 160, 160)
button.clicked.connect(lambda: print("clicked", flush=True) or application.quit())
button.show()
application.processEvents()
print("ready", flush=True)
application.exec()
"""


@pytest.fixture(autouse=True)
def display(monkeypatch):
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "1920x1080x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        monkeypatch.setenv("DISPLAY", f":{int(server.stdout.readline())}")
        monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
        yield
        server.terminate()


def run_xdotool(*arguments):
    return subprocess.run(["xdotool", *map(str, arguments)], check=True, capture_output=True, text=True).stdout


def test_clicks_calibrate_and_then_a_dwell_clicks_another_applications_button(live):
    live.streams.enable_desktop(DesktopOptions(moves_pointer=False, learns_clicks=True))
    points = [(0.2, 0.2), (0.8, 0.2), (0.8, 0.8), (0.2, 0.8), (0.5, 0.5)]
    for click_count, (x, y) in enumerate(points, 1):
        live.look_at(x, y)
        live.run_for(0.5)
        run_xdotool("mousemove", round(1920 * x), round(1080 * y), "click", 1)
        live.run_until(lambda click_count=click_count: live.tracking.tracker.learned_sample_count == click_count)

    environment = os.environ | {"QT_QPA_PLATFORM": "xcb", "QT_ENABLE_HIGHDPI_SCALING": "0"}
    with subprocess.Popen([sys.executable, "-c", BUTTON_PROGRAM], env=environment, stdout=subprocess.PIPE) as program:
        try:
            assert program.stdout.readline() == b"ready\n"
            live.streams.enable_desktop(DesktopOptions(moves_pointer=True, learns_clicks=True))
            live.look_at(0.75, 0.5)
            live.run_for(3)
            assert program.communicate(timeout=30)[0] == b"clicked\n"
        finally:
            program.kill()
    live.run_for(0.3)
    assert live.tracking.tracker.learned_sample_count == len(points)


def test_the_pause_key_stops_and_resumes_the_pointer(live):
    live.streams.enable_desktop(DesktopOptions(moves_pointer=True, dwell_s=0))
    output = live.streams.outputs[OutputKind.DESKTOP]
    run_xdotool("key", "F9")
    live.run_until(lambda: output.is_paused)
    live.streams.enable_desktop(DesktopOptions(moves_pointer=True, dwell_s=2))  # another option keeps the pause
    output = live.streams.outputs[OutputKind.DESKTOP]
    position = run_xdotool("getmouselocation")
    live.look_at(0.2, 0.3)
    live.run_for(1)
    assert run_xdotool("getmouselocation") == position
    run_xdotool("key", "F9")
    live.run_until(lambda: not output.is_paused)
    live.run_for(1.5)
    live.look_at(0.7, 0.7)
    live.run_for(1)
    assert run_xdotool("getmouselocation") != position


def test_a_held_pause_key_toggles_once(live, wait_until):
    live.streams.enable_desktop(DesktopOptions(moves_pointer=True))
    output = live.streams.outputs[OutputKind.DESKTOP]
    run_xdotool("keydown", "F9")
    wait_until(lambda: output.is_paused)
    deadline_s = time.monotonic() + 1  # the server repeats a key after 0.66 s
    while time.monotonic() < deadline_s:
        assert output.is_paused
        time.sleep(0.01)


def test_the_wheel_cancels_a_dwell(live):
    live.streams.enable_desktop(DesktopOptions(moves_pointer=True, dwell_s=10))
    output = live.streams.outputs[OutputKind.DESKTOP]
    live.look_at(0.3, 0.3)
    live.run_until(lambda: output.dwell_progress > 0.05)
    run_xdotool("click", 5)
    live.run_until(lambda: not 0 < output.dwell_progress < 0.9)
    assert output.dwell_progress == 0


def test_wayland_is_refused_with_the_reason(live, monkeypatch):
    monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-0")
    with pytest.raises(FoveateError, match="Wayland does not let programs"):
        live.streams.enable_desktop(DesktopOptions(moves_pointer=True))
