"""The input table of ETDQualitizer: pixels from the centre of the screen, y down."""

import numpy as np
import polars as pl

from ..analysis.targets import find_target_rows
from ..session.reader import Session

NO_TARGET_ID = -1


def build_etdq_table(session: Session, first_target_id: int = 1) -> pl.DataFrame:
    """Unsmoothed gaze, with consecutive ids for the presentations of static targets."""
    target_ids = np.full(len(session.time_s), NO_TARGET_ID)
    targets = np.full((len(session.time_s), 2), 0.5)
    for target_id, (target, rows) in enumerate(find_target_rows(session), first_target_id):
        target_ids[rows] = target_id
        targets[rows] = target
    gaze_px = (session.get_columns("raw_x", "raw_y") - 0.5) * session.header.screen_px
    targets_px = (targets - 0.5) * session.header.screen_px
    return pl.DataFrame(
        {
            "timestamp": 1000 * session.time_s,
            "left_x": gaze_px[:, 0],
            "left_y": gaze_px[:, 1],
            "target_id": target_ids,
            "tar_x": targets_px[:, 0],
            "tar_y": targets_px[:, 1],
        }
    )
