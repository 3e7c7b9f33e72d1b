"""Stores a reference tracker's gaze in a session, on the session's clock, with the webcam's error against it."""

import math
from typing import Any

import numpy as np
import polars as pl
from pydantic import Field

from ...core.arrays import Array, Mask
from ...core.errors import FoveateError
from ...core.files import OutputTransaction, wrap_write_errors
from ...core.table_writing import write_table
from ..file_names import ALIGNMENT, LSL_GAZE, REFERENCE
from ..images import escape_surrogates
from ..reader import Session
from ..schema import TRACE_SCHEMA, EventKind, StoredModel
from ..stored_files import MAX_MAGNITUDE, read_json, read_table
from ..trace import Trace
from .markers import find_marker_offset_s
from .tobii import Reference

MANUAL_METHOD = "manual offset"


class Comparison(StoredModel):
    """The content of reference.json. The errors are those of smoothed gaze, on held-out frames."""

    source: str
    method: str
    offset_s: float
    drift: float
    lag_s: float | None  # the frames' delay behind the reference, if a marker or LSL gave the true offset
    correlation: float
    sample_count: int = Field(alias="samples")
    valid_sample_count: int = Field(alias="samples_with_gaze")
    frame_count: int = Field(alias="frames")  # with gaze from both trackers, and the reference's on the screen
    mean_error_cm: float
    mean_error_deg: float
    median_error_cm: float
    median_error_deg: float

    def format_lines(self) -> dict[str, str]:
        lag_text = "not measured" if self.lag_s is None else f"{1000 * self.lag_s:.0f} ms"
        return {
            "Reference": f"{self.source}: {self.sample_count:,} samples, {self.valid_sample_count:,} with gaze",
            "Aligned by": f"{self.method}; clock offset {self.offset_s:.3f} s, correlation {self.correlation:.2f}",
            "Webcam's lag": lag_text,
            "Error against it": f"mean {self.mean_error_cm:.2f} cm, {self.mean_error_deg:.2f}°; median "
            f"{self.median_error_cm:.2f} cm, {self.median_error_deg:.2f}°; over {self.frame_count:,} frames",
        }


def attach_reference(
    session: Session,
    reference: Reference | None = None,
    marker: str | None = None,
    *,
    is_marker_exact: bool = False,
    offset_s: float | None = None,
    force: bool = False,
) -> Comparison:
    """Align and store `reference`, or else the gaze recorded from LSL. After an error, no file has changed.

    `offset_s` (session time minus reference time) or `is_marker_exact` fixes the offset, which is then only verified.
    """
    try:
        if not force and any((session.path / name).exists() for name in (REFERENCE, ALIGNMENT)):
            raise FoveateError("already has a reference; pass --force to replace it")
        hint_s: float | None = 0.0
        hint_name = "LSL's clock"
        if reference is None:
            if not (session.path / LSL_GAZE).exists():
                raise FoveateError("has no gaze recorded from LSL; name a Tobii export")
            reference = Reference("LSL", _read_trace(session, LSL_GAZE), [])
        elif offset_s is None:
            markers = [(event.time_s, event.name) for event in session.filter_events(EventKind.MARKER)]
            hint_s = find_marker_offset_s(markers, reference.markers, marker)
            hint_name = "markers"
        if is_marker_exact and hint_s is None:
            raise FoveateError("has no marker in common with the reference")
        aligned_trace, fields = _align_reference(session, reference.gaze, hint_s, hint_name, is_marker_exact, offset_s)
        fields["sample_count"] = len(aligned_trace.time_s)
        fields["valid_sample_count"] = int(np.isfinite(aligned_trace.values[:, 0]).sum())
        comparison = Comparison(
            source=escape_surrogates(reference.name),
            **fields,
            **_measure_errors(session, aligned_trace),
        )
    except FoveateError as error:
        raise FoveateError(f"{session.path}: {error}") from error
    _store_reference(session, comparison, aligned_trace)
    return comparison


def shift_reference(session: Session, delta_s: float) -> Comparison:
    """Move the stored reference `delta_s` later on the session's clock."""
    comparison = load_comparison(session)
    trace = load_reference_trace(session)
    if comparison is None or trace is None:
        raise FoveateError(f"{session.path}: has no reference to shift")
    if not math.isfinite(delta_s):
        raise FoveateError(f"the shift must be a finite number of seconds, not {delta_s}")
    shifted_trace = Trace(trace.time_s + delta_s, trace.values)
    lag_s = None if comparison.lag_s is None else comparison.lag_s + delta_s
    fields = {"method": MANUAL_METHOD, "offset_s": comparison.offset_s + delta_s, "lag_s": lag_s}
    comparison = comparison.model_copy(update=fields | _measure_errors(session, shifted_trace))
    _store_reference(session, comparison, shifted_trace)
    return comparison


def update_comparison(session: Session, original: Comparison) -> None:
    """Store the errors of a retracked session under its original's alignment, unless it has no frame to test on."""
    aligned_trace = _read_trace(session, REFERENCE)
    try:
        errors = _measure_errors(session, aligned_trace)
    except FoveateError:
        return
    _store_reference(session, original.model_copy(update=errors), aligned_trace)


def load_comparison(session: Session) -> Comparison | None:
    path = session.path / ALIGNMENT
    return read_json(path, Comparison) if path.exists() else None


def load_reference_trace(session: Session) -> Trace | None:
    """The aligned reference gaze, if the session has one."""
    return _read_trace(session, REFERENCE) if (session.path / REFERENCE).exists() else None


def interpolate_reference(session: Session) -> Array:
    """The (n, 2) reference gaze at each frame. It is NaN where it is missing, and everywhere without a reference."""
    trace = load_reference_trace(session)
    return trace.interpolate(session.time_s) if trace else np.full((len(session.time_s), 2), np.nan)


def mask_on_screen(points: Array) -> Mask:
    return np.asarray(((points >= 0) & (points <= 1)).all(-1))


def _align_reference(
    session: Session, gaze: Trace, hint_s: float | None, hint_name: str, is_hint_exact: bool, offset_s: float | None
) -> tuple[Trace, dict[str, Any]]:
    """The aligned trace, and the fields of `Comparison` that describe the alignment."""
    from .alignment import Evidence, align_traces, verify_offset  # scipy.signal is slow to import

    webcam = Trace(session.time_s, session.get_columns("raw_x", "raw_y"))
    lag_s = None
    if offset_s is not None:
        alignment = verify_offset(webcam, gaze, offset_s)
        method = MANUAL_METHOD
    elif is_hint_exact and hint_s is not None:
        alignment = verify_offset(webcam, gaze, hint_s)
        method = hint_name
    else:
        alignment = align_traces(webcam, gaze, hint_s)
        method = "cross-correlation" if alignment.evidence is Evidence.MOVEMENTS else "correlation of positions"
        if hint_s is not None:
            method = f"{hint_name} and {method}"
            if alignment.evidence is Evidence.MOVEMENTS:
                lag_s = alignment.mapping.offset_s + alignment.mapping.drift * float(gaze.time_s.mean()) - hint_s
    mapping = alignment.mapping
    fields = {"method": method, "offset_s": mapping.offset_s, "drift": mapping.drift, "lag_s": lag_s}
    return mapping.map_trace(gaze), fields | {"correlation": alignment.correlation}


def _measure_errors(session: Session, aligned_trace: Trace) -> dict[str, Any]:
    webcam_points = session.get_columns("x", "y")
    reference_points = aligned_trace.interpolate(session.time_s)
    is_tested = np.isfinite(webcam_points[:, 0]) & mask_on_screen(reference_points) & session.mask_held_out_rows()
    if not is_tested.any():
        raise FoveateError("no frame outside the calibration has gaze while the reference's gaze is on the screen")
    point_pair = webcam_points[is_tested], reference_points[is_tested]
    errors_by_unit = {
        "cm": session.header.screen.distance_mm(*point_pair) / 10,
        "deg": session.viewpoint.compute_angle_deg(*point_pair),
    }
    fields: dict[str, Any] = {"frame_count": int(is_tested.sum())}
    for unit, errors in errors_by_unit.items():
        fields |= {f"mean_error_{unit}": float(errors.mean()), f"median_error_{unit}": float(np.median(errors))}
    return fields


def _read_trace(session: Session, file_name: str) -> Trace:
    rows = read_table(session.path / file_name, TRACE_SCHEMA).sort("time_s").to_numpy()
    return Trace(rows[:, 0], rows[:, 1:])


def _store_reference(session: Session, comparison: Comparison, aligned_trace: Trace) -> None:
    points = np.where(np.abs(aligned_trace.values) < MAX_MAGNITUDE, aligned_trace.values, np.nan)
    table = pl.DataFrame(np.column_stack([aligned_trace.time_s, points]), list(TRACE_SCHEMA), orient="row")
    with OutputTransaction() as transaction, wrap_write_errors(session.path):
        write_table(transaction.stage(session.path / REFERENCE), table)
        transaction.stage(session.path / ALIGNMENT).write_text(comparison.model_dump_json(indent=2) + "\n", "utf-8")
