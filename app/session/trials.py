"""Spans and trials, derived from a session's events."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..core.arrays import Array
from .file_names import STIMULI
from .schema import FINISHED, FULL_SCREEN, Event, EventKind, Rectangle

DISPLAY_KINDS = (EventKind.STIMULUS, EventKind.TASK, EventKind.BLANK)


@dataclass(frozen=True)
class Span:
    """The interval in which one stimulus or task was displayed."""

    event: Event
    end_s: float

    def get_rows(self, time_s: Array) -> slice:
        """The indices of the ascending `time_s` that are inside the interval."""
        return slice(*np.searchsorted(time_s, (self.event.time_s, self.end_s)))


@dataclass(frozen=True)
class RecordedTrial:
    """One presentation of a stimulus."""

    number: int  # from 1, in presentation order
    span: Span
    media_path: Path | None  # an image, or a video whose time zero is the onset
    response: Event | None
    is_complete: bool  # False if the recording was interrupted during the trial

    @property
    def stimulus(self) -> str:
        return self.span.event.name

    @property
    def condition(self) -> str | None:
        return self.span.event.condition

    @property
    def attributes(self) -> dict[str, str]:
        return self.span.event.attributes or {}

    @property
    def screen_rect(self) -> Rectangle:
        return self.span.event.screen_rect or FULL_SCREEN


def find_spans(events: Sequence[Event], kind: EventKind, duration_s: float) -> Iterator[tuple[Span, bool]]:
    """Yield each span of `kind`, clipped to `duration_s`, and whether a later event ended it."""
    display_events = [event for event in events if event.kind in DISPLAY_KINDS]
    end_times_s = [event.time_s for event in display_events[1:]] + [math.inf]
    for event, end_s in zip(display_events, end_times_s, strict=False):
        if event.kind is kind and event.time_s < duration_s:
            yield Span(event, min(end_s, duration_s)), end_s < math.inf


def find_trials(events: Sequence[Event], duration_s: float, session_path: Path) -> list[RecordedTrial]:
    """A stimulus event without a trial number follows the previous trial."""
    responses = {event.trial: event for event in reversed(events) if event.kind is EventKind.RESPONSE}
    is_finished = next((event.name for event in events if event.kind is EventKind.END), None) == FINISHED
    stimulus_directory = session_path / STIMULI
    trials: list[RecordedTrial] = []
    for span, has_offset in find_spans(events, EventKind.STIMULUS, duration_s):
        number = span.event.trial or (trials[-1].number + 1 if trials else 1)
        media_path = stimulus_directory / span.event.file if span.event.file else None
        trials.append(RecordedTrial(number, span, media_path, responses.get(number), has_offset or is_finished))
    return trials
