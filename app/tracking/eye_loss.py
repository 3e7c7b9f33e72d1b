"""Pauses a calibration while its frames give no gaze."""

from collections import Counter, deque

from ..gaze.reason import Reason
from ..targets.timeline import Timeline
from .sample import GazeSample

PAUSE_WINDOW_S = 1.5  # several times a blink's duration
PAUSE_BELOW_VALID_FRACTION = 0.25
RESUME_WINDOW_S = 1.0
RESUME_ABOVE_VALID_FRACTION = 0.6


class EyeLossMonitor:
    """Pauses `timeline` when few recent samples are valid, and resumes it when most are."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._samples: deque[GazeSample] = deque()
        self.pause_reason: Reason | None = None

    def update(self, sample: GazeSample) -> Reason | None:
        """Process the next sample. Returns the most frequent recent reason while paused, and otherwise None."""
        self._samples.append(sample)
        window_start_s = sample.time_s - (RESUME_WINDOW_S if self.pause_reason else PAUSE_WINDOW_S)
        if self._samples[0].time_s > window_start_s:
            return self.pause_reason
        while self._samples[1].time_s <= window_start_s:
            self._samples.popleft()
        reasons = (window_sample.reason for window_sample in self._samples)
        reason_counts = Counter(reason for reason in reasons if reason and not reason.depends_on_profile)
        valid_fraction = 1 - reason_counts.total() / len(self._samples)
        if self.pause_reason and valid_fraction > RESUME_ABOVE_VALID_FRACTION:
            self._timeline.resume(sample.time_s)
            self.pause_reason = None
        elif self.pause_reason or valid_fraction < PAUSE_BELOW_VALID_FRACTION:
            self._timeline.pause(sample.time_s)
            self.pause_reason = reason_counts.most_common(1)[0][0] if self._timeline.is_paused else None
        return self.pause_reason
