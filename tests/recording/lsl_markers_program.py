"""Records marker streams that are invalid UTF-8, regular, restarted, short-lived or on another clock.

Run it only in a network namespace with nothing but loopback, as test_lsl.py does.
"""

import sys
import time
from pathlib import Path

import pylsl

from foveate import FoveateError, Recorder
from foveate.capture.simulated import SimulatedParticipant
from foveate.core.screen import Screen
from foveate.recording import lsl_inlets


def open_outlet(source_id, channel_count=1, rate_hz=0, channel_format=pylsl.cf_string):
    outlet = pylsl.StreamOutlet(
        pylsl.StreamInfo("Markers", "Markers", channel_count, rate_hz, channel_format, source_id)
    )
    assert outlet.wait_for_consumers(60)
    return outlet


def wait_for_marker(text):
    deadline_s = time.monotonic() + 30
    while f'"{text}"' not in (recorder.path / "events.jsonl").read_text() and time.monotonic() < deadline_s:
        time.sleep(0.05)


source = SimulatedParticipant(Screen(480, 270), frame_rate_hz=1)
with Recorder(sys.argv[1], source=source, lsl_markers="Markers") as recorder:
    for text in ("first run", "second run"):
        outlet = open_outlet("restarted")
        outlet.push_sample([text])
        time.sleep(0.005)
        del outlet
        wait_for_marker(text)
    text_outlet = open_outlet("text")
    text_outlet.push_sample([b"caf\xe9"])
    text_outlet.push_sample(["after invalid"])
    wait_for_marker("after invalid")
    text_outlet.push_sample(["wall clock"], time.time())
    wait_for_marker("wall clock")
    regular_outlet = open_outlet("regular", 2, 1000)
    for index in range(2000):
        regular_outlet.push_sample({500: ["start", ""], 1500: ["", "stop"]}.get(index, ["", ""]))
    wait_for_marker("stop")
    trigger_outlet = open_outlet("trigger", 1, 1000, pylsl.cf_int32)
    for value in (0, 0, 7, 7, 7, 0, 7, 0, 9):
        trigger_outlet.push_sample([value])
    wait_for_marker("9")

lsl_inlets.CONNECT_TIMEOUT_S = 0.2
try:
    with Recorder(Path(sys.argv[1]).with_name("refused"), source=source, lsl_reference="Tobii"):
        pass
except FoveateError as error:
    print(error)
