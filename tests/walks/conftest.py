"""End-to-end tests on a private X display, with real key and mouse events.

FOVEATE_SCREEN sets the logical resolution and FOVEATE_SCALE the scale. With FOVEATE_SCREENSHOTS set to a directory,
a screenshot of every step is saved there.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from PIL import ImageGrab

SCALE = float(os.environ.get("FOVEATE_SCALE", 1))
SCREEN_WIDTH_MM = 480
TIMEOUT_S = 120


class Desktop:
    def __init__(self, directory, display):
        self.directory = directory
        self.display = display
        self.home = directory / "home"
        self.home.mkdir()
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
        self.environment |= {"DISPLAY": display, "HOME": str(self.home), "QT_QPA_PLATFORM": "xcb"}
        self.environment |= {"QT_SCALE_FACTOR": str(SCALE), "QT_FONT_DPI": "96"}
        self.process = None
        self._state_path = directory / "state.json"
        self._stderr_path = directory / "stderr.txt"

    def launch(self, *arguments, realtime=False):
        """Unless `realtime`, every source runs on a simulated clock; see launch.py."""
        self._state_path.write_text('{"positions": {}, "text": "", "descriptions": [], "revision": 0}')
        program = Path(__file__).with_name("launch.py")
        command = [sys.executable, program, self._state_path, "realtime" if realtime else "simulated", *arguments]
        with self._stderr_path.open("w") as stderr:
            self.process = subprocess.Popen(command, env=self.environment, stderr=stderr, cwd=self.home)

    @property
    def state(self):
        return json.loads(self._state_path.read_text())

    def wait_until(self, predicate):
        deadline_s = time.monotonic() + TIMEOUT_S
        while not predicate():
            stderr = self._stderr_path.read_text()
            assert self.process.poll() is None and "Traceback" not in stderr, stderr
            assert time.monotonic() < deadline_s, self.state
            time.sleep(0.05)

    def wait_for_text(self, text, screenshot=None):
        self.wait_until(lambda: text in self.state["text"])
        self.take_screenshot(screenshot)

    def take_screenshot(self, name):
        self._wait_for_updates()
        if name and (directory := os.environ.get("FOVEATE_SCREENSHOTS")):
            time.sleep(0.3)
            ImageGrab.grab(xdisplay=self.display).save(Path(directory) / f"{name}.png")

    def run_xdotool(self, *arguments):
        subprocess.run(["xdotool", *map(str, arguments)], env=self.environment, check=True)
        self._wait_for_updates()

    def press_keys(self, *keys):
        self.run_xdotool("key", *keys)

    def find_widget(self, name):
        """The center of the enabled widget with this caption, accessible name or class name."""
        self.wait_until(lambda: name in self.state["positions"])
        self._wait_for_updates()
        return self.state["positions"][name]

    def click_widget(self, name):
        self.run_xdotool("mousemove", *self.find_widget(name), "click", 1)

    def fill_field(self, name, text):
        self.click_widget(name)
        self.press_keys("ctrl+a")
        self.run_xdotool("type", "--delay", 2, text)

    def assert_clean_exit(self):
        exit_status = self.process.wait(TIMEOUT_S)
        stderr = self._stderr_path.read_text()
        assert (exit_status, "Traceback" in stderr) == (0, False), stderr

    def _wait_for_updates(self):
        """Let the program and the window manager handle pending events: focus changes, moves and repaints."""
        revision = self.state["revision"]
        self.wait_until(lambda: self.state["revision"] > revision + 2 or self.process.poll() is not None)


@pytest.fixture
def desktop(tmp_path):
    if not all(map(shutil.which, ("Xvfb", "xdotool", "openbox"))):
        pytest.skip("needs Xvfb, xdotool and openbox")
    width, height = (round(int(side) * SCALE) for side in os.environ.get("FOVEATE_SCREEN", "1280x720").split("x"))
    screen_options = ["-screen", "0", f"{width}x{height}x24", "-dpi", f"{width * 25.4 / SCREEN_WIDTH_MM:.0f}"]
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", *screen_options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        private_desktop = Desktop(tmp_path, f":{int(server.stdout.readline())}")
        with subprocess.Popen(["openbox"], env=private_desktop.environment | {"HOME": str(tmp_path)}) as window_manager:
            yield private_desktop
            for process in filter(None, (private_desktop.process, window_manager)):
                process.kill()
                process.wait()
            server.terminate()
