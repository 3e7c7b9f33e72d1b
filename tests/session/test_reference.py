from pathlib import Path

import numpy as np
import pytest

from foveate import FoveateError
from foveate.session.reference.alignment import Evidence, align_traces, verify_offset
from foveate.session.reference.attached import attach_reference, interpolate_reference, load_comparison, shift_reference
from foveate.session.reference.tobii import Reference, read_tobii
from foveate.session.schema import SESSION_TASKS_PROFILE_NAME
from foveate.session.trace import Trace

FRAME_INTERVAL_S = 1 / 30
FRAME_TIMES_S = np.arange(900) * FRAME_INTERVAL_S


def simulate_webcam(gaze, duration_s, seed=0, noise=0.03):
    """Gaze with a gain error, an offset, noise and blinks."""
    time_s = np.arange(0, duration_s, FRAME_INTERVAL_S)
    points = 0.55 + 0.85 * (gaze(time_s) - 0.5) + np.random.default_rng(seed).normal(0, noise, (len(time_s), 2))
    points[time_s % 4.1 > 3.95] = np.nan
    return Trace(time_s, points)


def simulate_reference(gaze, offset_s, start_s, duration_s, drift=0.0):
    """Reference time t is session time `offset_s + (1 + drift) * t`."""
    time_s = np.arange(start_s, start_s + duration_s, 1 / 120)
    return Trace((time_s - offset_s) / (1 + drift), gaze(time_s))


def make_pursuit_path(seed):
    """Slow, straight segments between random points, without saccades."""
    rng = np.random.default_rng(seed)
    turn_times_s = rng.uniform(4, 9, 30).cumsum() - 9
    points = rng.uniform(0.05, 0.95, (30, 2))
    return lambda time_s: np.column_stack([np.interp(time_s, turn_times_s, axis) for axis in points.T])


def read_reference_files(session):
    return {path.name: path.read_bytes() for path in session.path.iterdir()}


def test_a_known_offset_to_a_real_export_is_recovered_within_a_frame(run_cli, real_data, write_session):
    export_path = real_data / "tobii" / "pro_lab_export.tsv"
    gaze = read_tobii(export_path).gaze
    webcam = simulate_webcam(Trace(gaze.time_s + 1.234, gaze.values).interpolate, 9, noise=0.01)
    session = write_session(webcam.time_s, webcam.values)
    result = run_cli("reference", session.path, export_path)
    assert "1,961 samples, 1,928 with gaze" in result.stdout, result.stderr
    assert load_comparison(session).offset_s == pytest.approx(1.234, abs=FRAME_INTERVAL_S)
    assert "pass --force" in run_cli("reference", session.path, export_path).stderr
    assert run_cli("reference", session.path, export_path, "--offset", 1.3, "--force").returncode == 0
    assert load_comparison(session).offset_s == 1.3


@pytest.mark.parametrize("seed", range(12))
def test_any_offset_is_recovered_within_a_frame_and_another_person_is_refused(scanpath, seed):
    rng = np.random.default_rng(seed)
    gaze = scanpath(seed)
    offset_s = rng.uniform(-5000, 5000)
    webcam = simulate_webcam(gaze, rng.uniform(12, 50), seed)
    alignment = align_traces(webcam, simulate_reference(gaze, offset_s, rng.uniform(-4, 3), 50))
    assert alignment.mapping.offset_s == pytest.approx(offset_s, abs=FRAME_INTERVAL_S)
    other_person = simulate_reference(scanpath(seed + 100), offset_s, 0, 50)
    for align, hint_s in ((align_traces, None), (align_traces, offset_s), (verify_offset, offset_s)):
        with pytest.raises(FoveateError, match="not trustworthy"):
            align(webcam, other_person, hint_s)


@pytest.mark.parametrize("seed", range(6))
def test_smooth_pursuit_is_aligned_by_positions_and_another_path_is_refused(seed):
    gaze = make_pursuit_path(seed)
    webcam = simulate_webcam(gaze, 60, seed, noise=0.08)
    reference = simulate_reference(gaze, 40, 3, 60)
    alignment = align_traces(webcam, reference)
    assert (alignment.evidence, alignment.mapping.offset_s) == (Evidence.POSITIONS, pytest.approx(40, abs=0.3))
    assert align_traces(webcam, reference, 40.02).mapping.offset_s == 40.02
    with pytest.raises(FoveateError, match="not trustworthy"):
        align_traces(webcam, reference, 42)
    other_path = simulate_reference(make_pursuit_path(seed + 100), 40, 0, 60)
    for align, hint_s in ((align_traces, None), (align_traces, 40), (verify_offset, 40)):
        with pytest.raises(FoveateError, match="not trustworthy"):
            align(webcam, other_path, hint_s)


def test_drifting_clocks_stay_within_a_frame(scanpath):
    gaze = scanpath(1, 1200)
    reference = simulate_reference(gaze, 77, 0, 1200, drift=1e-4)
    aligned = align_traces(simulate_webcam(gaze, 1200), reference).mapping.map_trace(reference)
    assert aligned.time_s[[0, -1]] == pytest.approx([0, 1200 - 1 / 120], abs=FRAME_INTERVAL_S / 2)


def test_a_periodic_path_needs_a_marker_and_a_single_fixation_is_refused_even_with_one():
    def follow_circle(time_s):
        return 0.5 + 0.35 * np.column_stack([np.sin(2 * time_s), np.cos(2 * time_s)])

    def fixate_point(time_s):
        return follow_circle(0 * time_s)

    traces = simulate_webcam(follow_circle, 40), simulate_reference(follow_circle, 3, 0, 40)
    with pytest.raises(FoveateError, match="both fit; use a shared marker"):
        align_traces(*traces)
    assert align_traces(*traces, 3.1).mapping.offset_s == pytest.approx(3, abs=FRAME_INTERVAL_S)
    with pytest.raises(FoveateError, match="do not match"):
        align_traces(simulate_webcam(fixate_point, 40), simulate_reference(fixate_point, 3, 0, 40), 3)


def test_two_interleaved_eye_cameras_have_no_gaps(scanpath):
    gaze = scanpath(2)
    time_s = np.tile([0.0015, 0.0068], 2400).cumsum()
    alignment = align_traces(simulate_webcam(gaze, 20), Trace(time_s, gaze(time_s)), 0)
    assert alignment.mapping.offset_s == pytest.approx(0, abs=FRAME_INTERVAL_S)


def test_a_shared_marker_gives_the_lag_and_a_known_error_is_measured(scanpath, write_session):
    gaze = scanpath(3)
    markers = [{"time_s": 2, "kind": "marker", "name": "key Sync"}]
    session = write_session(FRAME_TIMES_S, gaze(FRAME_TIMES_S - 0.12) + (20 / 480, 0), markers)
    trace = simulate_reference(gaze, -50, 0, 30)
    reference = Reference("x", trace, [(52.0, "sync"), (60.0, "other")])
    comparison = attach_reference(session, reference)
    assert comparison.lag_s == pytest.approx(0.12, abs=0.01)
    assert comparison.median_error_cm == pytest.approx(2, abs=0.01)
    assert comparison.median_error_deg == pytest.approx(np.degrees(20 / 600), abs=0.1)
    assert np.nanmedian(np.abs(interpolate_reference(session) - gaze(FRAME_TIMES_S - 0.12))) < 1e-4
    for wrong_time_s in (52.45, 55.0):
        with pytest.raises(FoveateError, match="not trustworthy"):
            attach_reference(session, Reference("y", trace, [(wrong_time_s, "sync")]), force=True)
    assert load_comparison(session) == comparison

    exact_comparison = attach_reference(session, reference, "sync", is_marker_exact=True, force=True)
    assert (exact_comparison.offset_s, exact_comparison.lag_s) == (-50, None)
    assert exact_comparison.mean_error_cm > 2 * comparison.mean_error_cm
    shifted_comparison = shift_reference(session, comparison.offset_s + 50)
    assert load_comparison(session) == shifted_comparison
    assert (shifted_comparison.offset_s, shifted_comparison.mean_error_cm) == pytest.approx(
        (comparison.offset_s, comparison.mean_error_cm), abs=0.01
    )


def test_the_reference_files_are_replaced_atomically(scanpath, write_session, monkeypatch):
    gaze = scanpath(3)
    session = write_session(FRAME_TIMES_S, gaze(FRAME_TIMES_S))
    attach_reference(
        session, Reference(b"caf\xe9.tsv".decode(errors="surrogateescape"), simulate_reference(gaze, 5, 0, 30), [])
    )
    assert load_comparison(session).source == "caf\\xe9.tsv"
    expected = read_reference_files(session)
    replacement = Reference("new", simulate_reference(gaze, 9, 0, 20), [])
    with pytest.raises(FoveateError, match="--force"):
        attach_reference(session, replacement)

    def fail_to_write(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_text", fail_to_write)
    with pytest.raises(FoveateError, match="No space left"):
        attach_reference(session, replacement, force=True)
    assert read_reference_files(session) == expected


def test_the_error_excludes_the_frames_that_were_calibrated_on(scanpath, write_session):
    gaze = scanpath(4)
    events = [{"time_s": 0, "kind": "task", "role": "calibration"}, {"time_s": 20, "kind": "blank"}]
    points = gaze(FRAME_TIMES_S) + np.outer(FRAME_TIMES_S >= 20, (30 / 480, 0))
    session = write_session(FRAME_TIMES_S, points, events, profile=SESSION_TASKS_PROFILE_NAME)
    comparison = attach_reference(session, Reference("x", simulate_reference(gaze, 0, 0, 30), []))
    assert (comparison.frame_count, comparison.median_error_cm) == (
        pytest.approx(300, abs=1),
        pytest.approx(3, abs=0.01),
    )


def test_an_outlier_timestamp_in_the_reference_is_refused_immediately(scanpath):
    reference = simulate_reference(scanpath(0), 0, 0, 20)
    reference.time_s[-1] = 1e9
    with pytest.raises(FoveateError, match="past the limit of 30"):
        align_traces(simulate_webcam(scanpath(0), 20), reference)
