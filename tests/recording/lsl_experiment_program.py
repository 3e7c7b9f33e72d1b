"""An experiment that receives gaze, sends markers, and is an exact reference tracker with one lost eye.

Run it only in a network namespace with nothing but loopback, as test_lsl.py does.
"""

import json
import sys
import threading
import time

import pylsl

from foveate.capture.simulated import sample_idle_gaze_point
from foveate.cli.main import run_command

REFERENCE_RATE_HZ = 120

reference_info = pylsl.StreamInfo("Tobii's", "Gaze", 7, REFERENCE_RATE_HZ, pylsl.cf_float32, "reference")
reference_info.set_channel_types(["Diameter", *["ScreenX", "ScreenY", "Confidence"] * 2])
reference_info.set_channel_units(["mm", *["pixels", "pixels", "normalized"] * 2])
reference_outlet = pylsl.StreamOutlet(reference_info)
marker_outlet = pylsl.StreamOutlet(pylsl.StreamInfo("Experiment", "Markers", 1, 0, pylsl.cf_string, "experiment"))
options = ["--lsl", "--lsl-markers", "Experiment", "--lsl-reference", "Tobii's", "--screen-px", "1920x1080"]
exit_statuses = []
arguments = ["record", "--source", "demo", "--seconds", "14", *options, "-o", sys.argv[1]]
recorder_thread = threading.Thread(target=lambda: exit_statuses.append(run_command(arguments)))
recorder_thread.start()
inlet = pylsl.StreamInlet(pylsl.resolve_byprop("name", "Foveate", 1, 60)[0])
gaze_info = inlet.info(10)
received_rows = []
marker_time_s = None
reference_time_s = time.perf_counter()
while recorder_thread.is_alive():
    time.sleep(0.02)
    while reference_time_s < time.perf_counter():
        x, y = sample_idle_gaze_point(reference_time_s) * (1920, 1080)
        timestamp_s = reference_time_s + pylsl.local_clock() - time.perf_counter()
        reference_outlet.push_sample([3, x, y, 1, 5, 5, 0], timestamp_s)
        reference_time_s += 1 / REFERENCE_RATE_HZ
    samples, times_s = inlet.pull_chunk()
    received_rows += [[time_s, *sample] for time_s, sample in zip(times_s, samples, strict=True)]
    if marker_time_s is None and marker_outlet.have_consumers() and received_rows:
        marker_time_s = received_rows[-1][0]
        for text in ("=1+1", "é <script>"):
            marker_outlet.push_sample([text], marker_time_s)
channels = [gaze_info.get_channel_labels(), gaze_info.get_channel_types(), gaze_info.get_channel_units()]
report = {"rows": received_rows, "marker_time_s": marker_time_s, "channels": channels, "id": gaze_info.source_id()}
print(json.dumps(report))
sys.exit(exit_statuses[0])
