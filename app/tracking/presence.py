"""Detects whether a person is seated at the screen, and when one person replaces another."""

import math

from ..face.pose import is_seated
from ..gaze.features import Observation
from ..gaze.reason import Reason
from .identity import PersonChangeDetector
from .sample import GazeSample

ARRIVAL_DELAY_S = 1.0
DEPARTURE_DELAY_S = 1.8  # shorter than the landmark tracker's lock on a face


class PresenceDetector:
    """A debounced `face.pose.is_seated`. `visitor_count` increments on each arrival and each change of person."""

    def __init__(self) -> None:
        self.is_present = False
        self.visitor_count = 0
        self._transition_start_s = math.nan
        self._change_detector = PersonChangeDetector()

    def update(self, sample: GazeSample, observation: Observation | None = None) -> bool:
        """Returns whether `is_present` or `visitor_count` has changed. A change of person requires `observation`."""
        if sample.reason is Reason.REPEATED:
            return False
        has_seated_face = is_seated(sample.head_x_mm, sample.head_z_mm)
        if has_seated_face != self.is_present:
            return self._debounce_transition(sample.time_s)
        self._transition_start_s = math.nan
        features = observation.features if observation and has_seated_face else None
        has_changed = features is not None and self._change_detector.update(features, sample.time_s)
        self.visitor_count += has_changed
        return has_changed

    def _debounce_transition(self, time_s: float) -> bool:
        if math.isnan(self._transition_start_s):
            self._transition_start_s = time_s
        if time_s - self._transition_start_s < (DEPARTURE_DELAY_S if self.is_present else ARRIVAL_DELAY_S):
            return False
        self.is_present = not self.is_present
        self.visitor_count += self.is_present
        self._transition_start_s = math.nan
        self._change_detector = PersonChangeDetector()
        return True
