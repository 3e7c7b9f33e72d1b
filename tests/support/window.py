"""Simulated sources for tests of the application layer and the window."""

import time

from foveate.capture.simulated import DEMO_BIAS_MM, SimulatedParticipant
from foveate.core.clock import SimulatedClock
from foveate.targets.tasks import PointsTask, load_built_in_task

FRAME_RATE_HZ = 8
TIMEOUT_S = 120
SHORT_TASK = load_built_in_task("circle").model_copy(update={"duration_s": 4})
SHORT_VALIDATION_TASK = PointsTask(kind="points", title="Short", points=((0.3, 0.4), (0.7, 0.6)), dwell_s=1.5)


class ThrottledClock(SimulatedClock):
    """Each step also waits `delay_s` of real time, so that a source uses little CPU while a test waits for a thread."""

    delay_s = 0.03

    def sleep(self, duration_s):
        time.sleep(self.delay_s)
        super().sleep(duration_s)


class FastParticipant(SimulatedParticipant):
    """Runs at full speed while it follows targets, and is throttled otherwise."""

    def __init__(self, screen, bias_mm=DEMO_BIAS_MM):
        super().__init__(screen, bias_mm, clock=ThrottledClock(), frame_rate_hz=FRAME_RATE_HZ)

    def follow_timeline(self, timeline):
        super().follow_timeline(timeline)
        self.clock.delay_s = 0 if timeline else ThrottledClock.delay_s
