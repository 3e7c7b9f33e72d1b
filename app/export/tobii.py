"""A table with the columns and event rows of a Tobii Pro Lab export, for scripts that were written for one."""

import numpy as np
import polars as pl

from ..analysis.session_analysis import SessionAnalysis
from ..core.arrays import Array
from ..session.reader import Session
from ..session.schema import EventKind

TIME_COLUMN = "Recording timestamp [\u03bcs]"
TOBII_COLUMNS = (
    *(TIME_COLUMN, "Sensor", "Participant name", "Recording name"),
    *("Recording resolution height [px]", "Recording resolution width [px]", "Event", "Event value"),
    *("Gaze point X [DACS px]", "Gaze point Y [DACS px]", "Validity left", "Validity right"),
    *("Presented Stimulus name", "Eye movement type", "Eye movement event duration [ms]", "Eye movement type index"),
    *("Fixation point X [DACS px]", "Fixation point Y [DACS px]"),
)


def build_tobii_table(session: Session, analysis: SessionAnalysis) -> pl.DataFrame:
    width_px, height_px = session.header.screen_px
    constants = {
        "Participant name": analysis.participant,
        "Recording name": f"{analysis.participant}-{analysis.number}",
        "Recording resolution height [px]": height_px,
        "Recording resolution width [px]": width_px,
    }
    table = pl.concat([_build_sample_rows(session, analysis), _build_event_rows(session)], how="diagonal")
    table = table.with_columns(pl.lit(value).alias(name) for name, value in constants.items())
    return table.select(TOBII_COLUMNS).sort(TIME_COLUMN, maintain_order=True)


def _build_sample_rows(session: Session, analysis: SessionAnalysis) -> pl.DataFrame:
    """Both eyes have one gaze point, and therefore one validity."""
    fixations, screen_px = analysis.fixations, session.header.screen_px
    fixation_numbers = fixations.label_samples(session.time_s)
    gaze_px = session.get_columns("raw_x", "raw_y") * screen_px
    is_valid = np.isfinite(gaze_px[:, 0]).astype(int)
    fixation_cells = np.column_stack(
        [np.arange(1, len(fixations) + 1), 1000 * fixations.duration_s, fixations.points * screen_px]
    )
    sample_cells = np.vstack([np.full(4, np.nan), fixation_cells])[fixation_numbers]
    fixation_index, duration_ms, fixation_x, fixation_y = sample_cells.T
    validity = pl.Series(["Invalid", "Valid"]).gather(is_valid)
    movement_types = pl.Series(["EyesNotFound", "Unclassified", "Fixation"])
    return pl.DataFrame(
        {
            TIME_COLUMN: _round_to_integers(1e6 * session.time_s),
            "Sensor": "Eye Tracker",
            "Gaze point X [DACS px]": _round_to_integers(gaze_px[:, 0]),
            "Gaze point Y [DACS px]": _round_to_integers(gaze_px[:, 1]),
            "Validity left": validity,
            "Validity right": validity,
            "Presented Stimulus name": session.get_stimulus_names(session.time_s),
            "Eye movement type": movement_types.gather(is_valid * (1 + (fixation_numbers > 0))),
            "Eye movement event duration [ms]": _round_to_integers(duration_ms),
            "Eye movement type index": _round_to_integers(fixation_index),
            "Fixation point X [DACS px]": _round_to_integers(fixation_x),
            "Fixation point Y [DACS px]": _round_to_integers(fixation_y),
        }
    )


def _build_event_rows(session: Session) -> pl.DataFrame:
    rows = [(event.time_s, "Marker", event.name) for event in session.filter_events(EventKind.MARKER)]
    for event in session.filter_events(EventKind.RESPONSE):
        rows.append((event.time_s, "MouseEvent" if event.point else "KeyboardEvent", event.name))
    for span in session.get_spans(EventKind.STIMULUS):
        rows.append((span.event.time_s, "ImageStimulusStart", span.event.name))
        rows.append((span.end_s, "ImageStimulusEnd", span.event.name))
    table = pl.DataFrame(rows, {TIME_COLUMN: pl.Float64, "Event": pl.String, "Event value": pl.String}, orient="row")
    return table.with_columns(_round_to_integers(1e6 * table[TIME_COLUMN].to_numpy()).alias(TIME_COLUMN))


def _round_to_integers(values: Array) -> pl.Series:
    return pl.Series(values.round(), nan_to_null=True).cast(pl.Int64, strict=False)
