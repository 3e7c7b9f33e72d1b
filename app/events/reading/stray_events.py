"""Finds events whose timestamps lie outside the recording, such as a camera's buffer from an earlier run.

A wrong timestamp within the recording's time range affects one event. One outside it would shift the start or end.
"""

import numpy as np

from ...core.arrays import Array

_MIN_OUT_OF_ORDER_GAP_US = 20_000
_MAX_OUT_OF_ORDER_FRACTION = 1 / 3
_MAX_DISORDER_FRACTION = 0.4  # in a shuffled or reversed file, the order of lines identifies no stray event
_MIN_ISOLATED_GAP_US = 250_000
_MIN_ISOLATED_GAP_RATIO = 10  # to the longest gap among the other events
_MAX_ISOLATED_FRACTION = 0.005


def count_leading_strays(time_us: Array, file_indices: Array) -> int:
    """The number of stray events at the start of sorted `time_us`. `file_indices` give their order in the file."""
    gaps_us = np.diff(time_us)
    return max(_count_out_of_order(gaps_us, file_indices), _count_isolated(gaps_us))


def count_trailing_strays(time_us: Array, file_indices: Array) -> int:
    """As `count_leading_strays`, at the end."""
    return count_leading_strays(-time_us[::-1], -file_indices[::-1])


def _count_out_of_order(gaps_us: Array, file_indices: Array) -> int:
    """Events before a gap, all of which the file stores after the event that ends the gap."""
    prefix_lengths = 1 + np.flatnonzero(
        gaps_us[: int(_MAX_OUT_OF_ORDER_FRACTION * len(gaps_us))] > _MIN_OUT_OF_ORDER_GAP_US
    )
    if not len(prefix_lengths) or (np.diff(file_indices) < 0).mean() > _MAX_DISORDER_FRACTION:
        return 0
    is_out_of_order = np.minimum.accumulate(file_indices)[prefix_lengths - 1] > file_indices[prefix_lengths]
    return int(prefix_lengths[is_out_of_order].max(initial=0))


def _count_isolated(gaps_us: Array) -> int:
    """A few events before a gap that is far longer than any later one. Sensor noise prevents such gaps."""
    candidate_count = int(_MAX_ISOLATED_FRACTION * len(gaps_us))
    prefix_lengths = 1 + np.flatnonzero(gaps_us[:candidate_count] > _MIN_ISOLATED_GAP_US)
    if not len(prefix_lengths):
        return 0
    longest_gap_us = gaps_us[candidate_count:-candidate_count].max()  # the other end may have strays too
    return int(prefix_lengths[gaps_us[prefix_lengths - 1] > _MIN_ISOLATED_GAP_RATIO * longest_gap_us].max(initial=0))
