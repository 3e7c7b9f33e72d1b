"""One session's tables of frames, resampled gaze and events."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from ..core.arrays import Array
from ..session.reader import Session
from ..session.reference.attached import interpolate_reference
from ..session.schema import REQUIRED_GAZE_SCHEMA, EventKind
from ..session.trace import Trace

MARKER_SEPARATOR = " | "
RESAMPLED_BATCH_ROW_COUNT = 100_000
_RESAMPLED_COLUMNS = ("x", "y", "raw_x", "raw_y", "head_z_mm")
_TRACE_MARGIN_FRAME_COUNT = 8  # gaps are detected from the frames on either side
_SPAN_KINDS = (EventKind.STIMULUS, EventKind.TASK)
_OMITTED_KINDS = (*_SPAN_KINDS, EventKind.BLANK, EventKind.STEP, EventKind.END)
_EVENT_SCHEMA = {
    "time_s": pl.Float64,
    "duration_s": pl.Float64,
    "kind": pl.String,
    "name": pl.String,
    "error_deg": pl.Float64,
    "reaction_time_s": pl.Float64,
    "correct": pl.Boolean,
}


def build_frame_table(session: Session, participant: str, has_reference: bool) -> pl.DataFrame:
    """Columns outside `REQUIRED_GAZE_SCHEMA` come last, so that the other columns keep their indices."""
    table = session.gaze.select(*REQUIRED_GAZE_SCHEMA)
    marker_rows = session.time_s.searchsorted(_get_marker_times_s(session))
    markers = _build_marker_table(session, marker_rows, len(table))
    table = _annotate_rows(table, session, participant, session.time_s, markers)
    if has_reference:
        reference = interpolate_reference(session)
        table = table.with_columns(reference_x=reference[:, 0], reference_y=reference[:, 1])
    return table.hstack(session.gaze.drop(*REQUIRED_GAZE_SCHEMA))


def resample_gaze(session: Session, step_ms: int) -> Iterator[pl.DataFrame]:
    """Yield consecutive parts of the gaze at every multiple of `step_ms`. Nothing is interpolated across a gap."""
    values = np.hstack([session.get_on_screen_gaze(), session.get_columns(*_RESAMPLED_COLUMNS[2:])])
    steps_ms = _get_steps_ms(session, step_ms)
    for offset in range(0, len(steps_ms), RESAMPLED_BATCH_ROW_COUNT):
        batch = steps_ms[offset : offset + RESAMPLED_BATCH_ROW_COUNT]
        time_ms = np.arange(batch.start, batch.stop, batch.step)
        first_row, last_row = session.time_s.searchsorted(time_ms[[0, -1]] / 1000)
        rows = slice(max(0, first_row - _TRACE_MARGIN_FRAME_COUNT), last_row + _TRACE_MARGIN_FRAME_COUNT)
        columns = Trace(session.time_s[rows], values[rows]).interpolate(time_ms / 1000).T
        yield pl.DataFrame(
            {"time_ms": time_ms, **dict(zip(_RESAMPLED_COLUMNS, columns, strict=True))}, nan_to_null=True
        )


def build_resampled_tables(session: Session, participant: str, step_ms: int) -> Iterator[pl.DataFrame]:
    """As `resample_gaze`, with pixels, stimuli and markers."""
    marker_rows = np.ceil((1000 * _get_marker_times_s(session) / step_ms).round(6))
    markers = _build_marker_table(session, marker_rows, len(_get_steps_ms(session, step_ms)))
    for index, part in enumerate(resample_gaze(session, step_ms)):
        part_markers = markers.with_columns(pl.col("row") - index * RESAMPLED_BATCH_ROW_COUNT)
        yield _annotate_rows(part, session, participant, part["time_ms"].to_numpy() / 1000, part_markers)


def build_event_table(session: Session) -> pl.DataFrame:
    """Stimuli and tasks have a duration; other events have zero."""
    events = [(span.event, span.end_s - span.event.time_s) for kind in _SPAN_KINDS for span in session.get_spans(kind)]
    events += [(event, 0.0) for event in session.events if event.kind not in _OMITTED_KINDS]
    rows = [
        (
            event.time_s,
            duration_s,
            event.kind.value,
            event.name,
            event.error_deg,
            event.reaction_time_s,
            event.is_correct,
        )
        for event, duration_s in events
    ]
    return pl.DataFrame(rows, _EVENT_SCHEMA, orient="row").sort("time_s", maintain_order=True)


def _get_steps_ms(session: Session, step_ms: int) -> range:
    return range(0, int(1000 * session.time_s[-1]) + 1, step_ms)


def _get_marker_times_s(session: Session) -> Array:
    return np.array([marker.time_s for marker in session.filter_events(EventKind.MARKER)], float)


def _build_marker_table(session: Session, marker_rows: Array, row_count: int) -> pl.DataFrame:
    """The text of each row that has markers. `marker_rows` is the first row at or after each marker."""
    names = pl.Series([marker.name for marker in session.filter_events(EventKind.MARKER)], dtype=pl.String)
    table = pl.DataFrame({"row": marker_rows.clip(0, row_count - 1).astype(np.int64), "marker": names})
    return table.group_by("row").agg(pl.col("marker").str.join(MARKER_SEPARATOR))


def _annotate_rows(
    table: pl.DataFrame, session: Session, participant: str, time_s: Array, markers: pl.DataFrame
) -> pl.DataFrame:
    width_px, height_px = session.header.screen_px
    table = table.with_columns(
        x_px=(pl.col("x") * width_px).round(2),
        y_px=(pl.col("y") * height_px).round(2),
        participant=pl.lit(participant, pl.String),
        stimulus=session.get_stimulus_names(time_s),
        row=pl.int_range(pl.len(), dtype=pl.Int64),
    )
    return table.join(markers, "row", "left", maintain_order="left").drop("row")
