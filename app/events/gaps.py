"""Rejects recordings whose timestamps would produce millions of empty rows."""

from collections.abc import Iterator

import numpy as np

from ..core.errors import FoveateError
from .events import Events
from .reading import EventRecording

MAX_INACTIVITY_S = 600
MAX_DURATION_S = 24 * 3600
MIN_EVENT_RATE_HZ = 10  # far below any sensor's noise


def read_continuous_chunks(recording: EventRecording) -> Iterator[Events]:
    """Yield the recording's chunks, unless it is too long or nearly silent for over `MAX_INACTIVITY_S`.

    Inactivity accumulates with time, and each event reduces it by 1 / `MIN_EVENT_RATE_HZ`, down to zero.
    """
    last_us = recording.first_us
    inactivity_us = 0
    for chunk in recording.chunks():
        gaps_us = np.diff(chunk.time_us, prepend=last_us)
        totals_us = inactivity_us + np.cumsum(gaps_us - 1_000_000 // MIN_EVENT_RATE_HZ)
        cumulative_inactivity_us = totals_us - np.minimum.accumulate(np.minimum(totals_us, 0))
        if (is_over_limit := cumulative_inactivity_us > MAX_INACTIVITY_S * 1e6).any():
            index = is_over_limit.argmax()
            end_us = chunk.time_us[index]
            cause = f"has under {MIN_EVENT_RATE_HZ} events per second before {end_us} us"
            if gaps_us[index] > MAX_INACTIVITY_S * 1e6:
                cause = f"has no event between {end_us - gaps_us[index]} and {end_us} us"
            raise FoveateError(
                f"{recording.path}: {cause}, beyond the limit of {MAX_INACTIVITY_S} s; check its time unit, or "
                "split the file there"
            )
        last_us = int(chunk.time_us[-1])
        inactivity_us = int(cumulative_inactivity_us[-1])
        if last_us - recording.first_us > MAX_DURATION_S * 1e6:
            raise FoveateError(f"{recording.path}: is longer than the limit of {MAX_DURATION_S // 3600} hours")
        yield chunk
