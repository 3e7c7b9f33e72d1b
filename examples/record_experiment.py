"""Record a session from a plain script, with a marker for each trial.

python examples/record_experiment.py NEW_DIRECTORY [SOURCE [PROFILE]]
"""

import sys
import time

from foveate import Recorder, open_session

directory, source, profile = [*sys.argv[1:], None, None][:3]

with Recorder(directory, source=source or "demo", profile=profile, participant="P01") as recorder:
    for word in ("apple", "river", "stone"):
        print(word)
        recorder.stimulus(word)  # call it just after the stimulus appears
        time.sleep(1)
        sample = recorder.latest
        if sample and sample.valid:
            recorder.mark("left" if sample.x < 0.5 else "right")
        else:
            recorder.mark("no gaze")

print(open_session(directory).gaze.select("time_s", "x", "y", "reason"))
