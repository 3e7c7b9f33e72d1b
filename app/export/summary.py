"""Results as text, for the report, the terminal and the window. Only `describe_private_details` can name a person."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..analysis.area_results import AreaSummary
from ..analysis.data_quality import AccuracySource, ExclusionReason
from ..analysis.session_analysis import Ending, SessionAnalysis, TrialAnalysis
from ..analysis.study_analysis import StudyAnalysis
from ..session.schema import SessionHeader

MISSING = "\u2013"
AREA_HEADINGS = ("Area", "Dwell time", "First fixation", "Fixations", "Visits")
SMALL_AREA_NOTE = "smaller than the measured error"
_QUALITY_HEADINGS = ("Participant", "Trials", "Tracked", "Accuracy", "Precision", "Rate", "Status")
_ENDINGS = {
    Ending.FINISHED: "finished",
    Ending.STOPPED: "stopped early",
    Ending.TRUNCATED: "cut short, by a crash or a full disk",
    Ending.FAILED: "ended by an error",
}
_EXCLUSION_REASONS = {ExclusionReason.TRACKED_SHARE: "data loss", ExclusionReason.ACCURACY: "accuracy"}


@dataclass(frozen=True)
class TextTable:
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]


def format_number(value: float, pattern: str) -> str:
    return MISSING if math.isnan(value) else pattern.format(value)


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def format_area_cells(summary: AreaSummary) -> list[str]:
    """The cells under `AREA_HEADINGS`."""
    times = [format_number(value, "{:.2f} s") for value in (summary.dwell_s, summary.first_fixation_s)]
    counts = [format_number(round(value, 1), "{:g}") for value in (summary.fixation_count, summary.visit_count)]
    return [summary.area.name, *times, *counts]


def describe_trials(trials: Sequence[TrialAnalysis]) -> str:
    if not trials:
        return "No trials of included participants."
    if len(trials) == 1:
        scope = f"{trials[0].start_s:.1f} to {trials[0].end_s:.1f} s"
    else:
        participant_count = len({trial.session.participant for trial in trials})
        noun = "session" if trials[0].number is None else "trial"
        scope = f"{format_count(len(trials), noun)} of {format_count(participant_count, 'participant')}"
    fixation_count = sum(len(trial.get_fixations()) for trial in trials)
    tracked_fraction = sum(trial.tracked_s for trial in trials) / (sum(trial.duration_s for trial in trials) or 1)
    return f"{scope}; {format_count(fixation_count, 'fixation')}; gaze in {tracked_fraction:.0%} of the time."


def describe_screen(header: SessionHeader) -> str:
    size = "{:g}\u00d7{:g} mm".format(*header.screen_mm)
    if header.screen_assumed:
        size = "size unknown, so degrees and centimetres rest on an assumed one"
    resolution = "{}\u00d7{} pixels".format(*header.screen_px) if header.is_screen_px_known else "resolution unknown"
    return f"{size}; {resolution}"


def describe_session(session: SessionAnalysis) -> dict[str, str]:
    header = session.header
    fields = {
        "Participant": header.participant or "not named",
        "Recorded": f"{header.started:%Y-%m-%d %H:%M}" if header.started else "not known",
        "Ending": _ENDINGS[session.ending],
        "Screen": describe_screen(header),
        "Calibration": header.calibrator or "none",
    }
    if header.simulated:
        fields["Source"] = "the simulated participant"
    if header.retracked_from:
        fields["Retracked"] = "from the face video"
    return fields


def describe_session_quality(session: SessionAnalysis) -> dict[str, str]:
    quality, fixations = session.quality, session.unsplit_fixations
    causes = ", ".join(f"{cause.replace('_', ' ')} {fraction:.1%}" for cause, fraction in quality.loss_shares.items())
    median_duration = f", median {np.median(fixations.duration_s):.2f} s" if fixations else ""
    fields = {
        "Frames": f"{quality.frame_count:,} in {session.duration_s:,.1f} s, {quality.frame_rate_hz:.1f} per second",
        "Dropped": f"{quality.dropped_count:,}; longest gap {1000 * quality.longest_step_s:,.0f} ms",
        "Without gaze": f"{sum(quality.loss_shares.values()):.1%} of the time" + (f": {causes}" if causes else ""),
        "Viewing distance": format_number(session.viewpoint.distance_mm / 10, "{:.0f} cm, estimated from the face"),
        "Fixations": f"{len(fixations):,}{median_duration}",
        "Precision": format_number(quality.precision_deg, "{:.2f}° RMS between frames, within fixations"),
    }
    for accuracy in quality.accuracies:
        error = f"{accuracy.error_deg:.2f}°, {accuracy.error_cm:.2f} cm"
        if accuracy.source is AccuracySource.TARGETS:
            fields["Accuracy in the session"] = f"{error}; targets: {quality.target_count}"
        elif accuracy.source is AccuracySource.CALIBRATION_CHECK:
            fields["Accuracy at calibration"] = error
    if quality.drift_checks:
        fields["Drift checks"] = "; ".join(
            ("" if check.error_deg is None else f"{check.error_deg:.1f}° ") + f"at {check.time_s:.0f} s, {check.name}"
            for check in quality.drift_checks
        )
    if quality.notes:
        fields["Notes"] = f"{len(quality.notes)}; see the events export"
    return fields | describe_reference(session)


def describe_reference(session: SessionAnalysis) -> dict[str, str]:
    if not (comparison := session.quality.comparison):
        return {}
    lag_s = comparison.lag_s
    return {
        "Error against the reference": f"mean {comparison.mean_error_cm:.2f} cm, {comparison.mean_error_deg:.2f}°; "
        f"median {comparison.median_error_cm:.2f} cm, {comparison.median_error_deg:.2f}°",
        "Reference alignment": f"{comparison.method}; clock offset {comparison.offset_s:.3f} s",
        "Webcam lag": "not measured" if lag_s is None else f"{1000 * lag_s:.0f} ms",
    }


def describe_private_details(session: SessionAnalysis) -> dict[str, str]:
    """Names of files, devices and profiles, which often contain a person's name. They are for the window only."""
    header, quality = session.header, session.quality
    fields = {
        "Directory": str(session.path),
        "Camera": header.camera,
        "Profile": header.profile,
        "Retracked from": header.retracked_from,
        "Reference": quality.comparison.source if quality.comparison else None,
        "Notes": " ".join(quality.notes),
    }
    return {name: text for name, text in fields.items() if text}


def describe_study(analysis: StudyAnalysis) -> dict[str, str]:
    table = format_quality_table(analysis)
    return {
        "Participants": f"{len(analysis.participants):,}; {len(analysis.exclusions):,} excluded",
        "Trials": f"{len(analysis.trials):,}",
    } | {
        f"Participant {code}": "; ".join(
            f"{heading.lower()} {cell}" for heading, cell in zip(table.headings[1:], cells, strict=True)
        )
        for code, *cells in table.rows
    }


def format_quality_table(analysis: StudyAnalysis) -> TextTable:
    """One row per participant, in the order of `analysis.participants`."""
    rows = []
    for number, participant in enumerate(analysis.participants, 1):
        quality = participant.quality
        degrees_pattern = "{:.2f}° (assumed screen)" if quality.is_screen_assumed else "{:.2f}°"
        reasons = ", ".join(_EXCLUSION_REASONS[reason] for reason in analysis.exclusions.get(participant.code, ()))
        notes = [f"excluded: {reasons}" if reasons else "included"]
        if (ending := participant.sessions[-1].ending) is not Ending.FINISHED:
            notes.append(_ENDINGS[ending])
        if not all(session.is_calibrated for session in participant.sessions):
            notes.append("uncalibrated")
        rows.append(
            (
                participant.sessions[0].header.participant or f"Unnamed {number}",
                f"{quality.trial_count:,}",
                format_number(quality.tracked_share, "{:.0%}"),
                format_number(quality.accuracy.error_deg if quality.accuracy else math.nan, degrees_pattern),
                format_number(quality.precision_deg, degrees_pattern),
                format_number(quality.frame_rate_hz, "{:.0f} Hz"),
                "; ".join(notes),
            )
        )
    return TextTable(_QUALITY_HEADINGS, rows)
