"""Prophesee's EVT3, through the `evt3` decoder."""

from pathlib import Path

import numpy as np

from ...core.format_errors import FileFormatError
from .source import BLOCK_EVENT_COUNT, MAX_SIDE_PX, Blocks, build_events, read_records

_CLOCK_PERIOD_US = 1 << 24


def read_blocks(path: Path, start_offset: int, _checkpoint: None) -> Blocks:
    """The decoder's state cannot be saved, so there are no checkpoints, and a seek decodes from the start."""
    try:
        import evt3  # type: ignore[import-untyped]
    except ImportError as error:
        raise FileFormatError("is EVT3, which needs the package evt3: pip install evt3") from error

    decoder = evt3.Decoder(MAX_SIDE_PX, MAX_SIDE_PX)
    last_decoded_us = 0
    correction_us = 0
    for words, _ in read_records(path, start_offset, np.dtype("<u2"), BLOCK_EVENT_COUNT):
        events = decoder.feed(words.tobytes())
        if not len(decoded_us := events.timestamp.astype(np.int64)):
            continue
        # The decoder misses an overflow of the 24-bit clock during a pause, which leaves a long backward step.
        is_missed_overflow = np.diff(decoded_us, prepend=last_decoded_us) < -_CLOCK_PERIOD_US // 2
        corrections_us = correction_us + _CLOCK_PERIOD_US * np.cumsum(is_missed_overflow)
        last_decoded_us = int(decoded_us[-1])
        correction_us = int(corrections_us[-1])
        yield build_events(decoded_us + corrections_us, events.x, events.y, events.polarity), None
