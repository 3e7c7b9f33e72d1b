"""Event counts and the time range of a recording."""

from dataclasses import dataclass

import numpy as np

from .recording import EventRecording


@dataclass(frozen=True)
class EventSummary:
    event_count: int
    brighter_event_count: int
    first_us: int
    last_us: int

    @property
    def duration_s(self) -> float:
        return (self.last_us - self.first_us) / 1e6


def summarize_recording(recording: EventRecording) -> EventSummary:
    """Read the file once, without filtering. This also completes the recording's notes and checkpoints."""
    event_count = 0
    brighter_event_count = 0
    last_us = recording.first_us
    for chunk in recording.chunks():
        event_count += len(chunk)
        brighter_event_count += int(np.count_nonzero(chunk.brighter))
        last_us = int(chunk.time_us[-1])
    return EventSummary(event_count, brighter_event_count, recording.first_us, last_us)
