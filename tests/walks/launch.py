"""Runs the `foveate` command with a fake OpenCV camera, and writes what is on the screen to a JSON file.

python launch.py STATE_FILE realtime|simulated ARGUMENTS...

A file named `unplugged`, `dim` or `eyes_closed` beside STATE_FILE changes the camera's output. The simulated clock
advances in large steps at full speed while targets are shown, and at a low CPU load otherwise.
"""

import itertools
import json
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import cv2
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel

from foveate.application.simulated_visitors import SimulatedVisitors
from foveate.application.tracking_controller import TrackingController
from foveate.capture import camera
from foveate.capture.simulated import DEMO_BIAS_MM, SimulatedParticipant
from foveate.cli.main import main
from foveate.core.clock import SYSTEM_CLOCK, SimulatedClock
from foveate.core.screen import Screen
from foveate.ui.main import launch

IDLE_DELAY_S = 0.06
IDLE_FRAME_RATE_HZ = 25  # above the rate that triggers advice
FAST_FRAME_RATE_HZ = 8


class WalkClock(SimulatedClock):
    is_fast = False

    def sleep(self, duration_s):
        time.sleep(0 if self.is_fast else IDLE_DELAY_S)
        super().sleep(duration_s)


state_path = Path(sys.argv.pop(1))
clock = SYSTEM_CLOCK if sys.argv.pop(1) == "realtime" else WalkClock()
participant = SimulatedParticipant(Screen(480, 270), DEMO_BIAS_MM)
revisions = itertools.count(1)
descriptions = []  # every accessible description so far, so that a test cannot miss a brief one


def has_flag(name):
    return state_path.with_name(name).exists()


class FakeCapture:
    isOpened = set = release = lambda *_: True
    get = lambda *_: 0  # noqa: E731

    def grab(self):
        clock.sleep(1 / (FAST_FRAME_RATE_HZ if getattr(clock, "is_fast", False) else IDLE_FRAME_RATE_HZ))
        return not has_flag("unplugged")

    def retrieve(self):
        image = participant.render_image(clock.now_s(), eyes_closed=has_flag("eyes_closed"))
        return True, image // 5 if has_flag("dim") else image


def enumerate_cameras(backend):
    return [] if has_flag("unplugged") else [SimpleNamespace(name="Simulated camera", index=0, path="simulated")]


def write_state():
    positions, texts = {}, []
    for widget in QApplication.allWidgets():
        if widget.isVisible() and not widget.window().isMinimized():
            center = widget.mapToGlobal(widget.rect().center()) * widget.devicePixelRatio()
            name = widget.text() if isinstance(widget, QAbstractButton) else widget.accessibleName()
            if widget.isEnabled() and QApplication.activeModalWidget() in (None, widget.window()):
                positions[name.replace("&", "").strip(" ▾▸") or type(widget).__name__] = center.toTuple()
            texts.append(widget.text() if isinstance(widget, QLabel) else widget.accessibleDescription())
            if widget.isWindow() and widget.accessibleDescription() not in ("", *descriptions[-1:]):
                descriptions.append(widget.accessibleDescription())
    state = {"positions": positions, "text": "\n".join(texts), "descriptions": descriptions}
    state_path.with_suffix(".new").write_text(json.dumps(state | {"revision": next(revisions)}))
    state_path.with_suffix(".new").replace(state_path)


def start_qt(start_application=launch.start_qt):
    application = start_application()
    QTimer(application, interval=80, timeout=write_state).start()
    return application


def announce_timeline(tracking, timeline, announce=TrackingController.announce_timeline):
    participant.follow_timeline(timeline)
    if not clock.is_realtime:
        clock.is_fast = timeline is not None
    announce(tracking, timeline)


camera.enumerate_cameras = enumerate_cameras
camera.SYSTEM_CLOCK = clock
cv2.VideoCapture = lambda *_: FakeCapture()
launch.start_qt = start_qt
TrackingController.announce_timeline = announce_timeline
if not clock.is_realtime:
    SimulatedParticipant.__init__.__kwdefaults__.update(clock=clock, frame_rate_hz=FAST_FRAME_RATE_HZ)
    SimulatedVisitors.__init__.__kwdefaults__.update(clock=clock, frame_rate_hz=5)
main()
