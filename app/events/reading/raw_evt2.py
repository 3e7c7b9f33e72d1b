"""Prophesee's EVT2: 32-bit words, each an event or the high bits of the time."""

from pathlib import Path

import numpy as np

from ...core.format_errors import FileFormatError
from ..events import Events
from .source import BLOCK_EVENT_COUNT, Blocks, read_records, unwrap_counter

_CD_ON = 0x1
_TIME_HIGH = 0x8
_IS_DEFINED_TYPE = np.isin(np.arange(16), (0x0, _CD_ON, _TIME_HIGH, 0xA, 0xE, 0xF))


def read_blocks(path: Path, start_offset: int, checkpoint: tuple[int, int | None] | None) -> Blocks:
    offset, last_time_high = checkpoint or (start_offset, None)
    for words, end_offset in read_records(path, offset, np.dtype("<u4"), BLOCK_EVENT_COUNT):
        word_types = words >> 28
        if not _IS_DEFINED_TYPE[word_types].all():
            raise FileFormatError("is corrupt: it has words that EVT2 does not define")
        is_time_high, is_event = word_types == _TIME_HIGH, word_types <= _CD_ON
        time_highs = np.concatenate(
            [[last_time_high or 0], unwrap_counter(words[is_time_high] & 0x0FFF_FFFF, 28, last_time_high)]
        )
        time_high_indices = np.cumsum(is_time_high)
        if last_time_high is None:
            is_event &= time_high_indices > 0  # a recording can start mid-stream, with events that have no time yet
        if len(time_highs) > 1:
            last_time_high = int(time_highs[-1])
        event_words = words[is_event]
        time_us = time_highs[time_high_indices[is_event]] << 6 | event_words >> 22 & 0x3F
        yield (
            Events.from_arrays(time_us, event_words >> 11 & 0x7FF, event_words & 0x7FF, word_types[is_event]),
            (end_offset, last_time_high),
        )
