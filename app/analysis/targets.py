"""Data quality at the static targets of a session."""

import numpy as np

from ..core.arrays import Array
from ..core.quality import TargetQuality, measure_target
from ..session.reader import Session

MIN_SAMPLE_COUNT = 3


def find_target_rows(session: Session) -> list[tuple[Array, slice]]:
    """Each presentation of a static target: its position, and its rows after the settling time."""
    targets = session.get_columns("target_x", "target_y", "target_settled")
    edges = np.flatnonzero(np.diff(np.nan_to_num(targets), axis=0, prepend=0, append=0).any(1))
    starts, stops = edges[:-1], edges[1:]
    is_static = (stops - starts >= MIN_SAMPLE_COUNT) & (targets[starts, 2] == 1)
    return [
        (targets[start, :2], slice(start, stop))
        for start, stop in zip(starts[is_static], stops[is_static], strict=True)
    ]


def measure_targets(session: Session) -> list[TargetQuality]:
    gaze = session.get_columns("raw_x", "raw_y")
    return [
        measure_target(session.time_s[rows], gaze[rows], target, session.viewpoint)
        for target, rows in find_target_rows(session)
    ]
