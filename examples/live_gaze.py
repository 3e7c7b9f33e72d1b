"""Print gaze from a camera for ten seconds.

python examples/live_gaze.py WIDTH_MM HEIGHT_MM [PROFILE]
"""

import sys

from foveate import Tracker
from foveate.capture.camera import list_cameras
from foveate.capture.feed import Feed
from foveate.capture.simulated import SimulatedParticipant
from foveate.gaze.geometry import Screen
from foveate.timing import now_s

width_mm, height_mm, *profile = sys.argv[1:]
screen_mm = float(width_mm), float(height_mm)
source = next(iter(list_cameras()), SimulatedParticipant(Screen(*screen_mm)))
tracker = Tracker(screen_mm, *profile, camera=source.camera)
print("Tracking:", source.camera)

feed, end_s = Feed(source), now_s() + 10
for frame in feed:  # always the newest frame
    sample = tracker.process(frame.image_bgr, frame.time_s)
    print(f"{sample.x:.2f} {sample.y:.2f}" if sample.valid else sample.reason)
    if frame.time_s > end_s:
        feed.close()
