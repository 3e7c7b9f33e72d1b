"""A paragraph for the methods section of a paper, with the study's statistics."""

import math
from collections.abc import Iterable, Iterator, Sequence
from statistics import mean, stdev

from ..analysis.data_quality import AccuracySource
from ..analysis.fixations import MIN_FIXATION_S, MIN_SACCADE_DEG
from ..analysis.heatmap import BLUR_SIGMA_DEG
from ..analysis.study_analysis import ParticipantAnalysis, StudyAnalysis
from .summary import format_count

_ACCURACY_SOURCES = {
    AccuracySource.TARGETS: "on targets that the calibration was not fitted to",
    AccuracySource.CALIBRATION_CHECK: "in the accuracy check after calibration",
    AccuracySource.REFERENCE: "against a reference tracker",
}


def compose_methods_paragraph(analysis: StudyAnalysis) -> str:
    """Report only recorded values. Angles that depend on an assumed screen size are omitted."""
    is_group = len(analysis.participants) > 1
    included_participants = [
        participant
        for participant in analysis.participants
        if not (is_group and participant.code in analysis.exclusions)
    ]
    sentences = list(_describe_recording(analysis))
    if is_group:
        criteria = analysis.criteria
        sentences.append(
            f"Participants were excluded if gaze was tracked for less than {criteria.min_tracked_share:.0%} of the "
            f"time or if their measured error exceeded {criteria.max_error_deg:g}°; this excluded "
            f"{len(analysis.exclusions)} and left {len(included_participants)}."
        )
    sentences += _describe_quality(included_participants)
    sentences.append(
        "Fixations were detected in unsmoothed gaze by merging adjacent segments (Ward's criterion) whose difference "
        f"was within the estimated noise or below {MIN_SACCADE_DEG:g}°, with a minimum duration of "
        f"{1000 * MIN_FIXATION_S:.0f} ms. Dwell time is the summed duration, within the trial, of the fixations whose "
        f"centroid lay in an area of interest. Heatmaps show gaze time, smoothed with a Gaussian kernel "
        f"(SD {BLUR_SIGMA_DEG:g}°)."
    )
    return " ".join(sentences)


def _describe_recording(analysis: StudyAnalysis) -> Iterator[str]:
    participants = analysis.participants
    headers = [session.header for session in analysis.sessions]
    software = ", ".join(sorted({header.software for header in headers}))
    rate_text = _format_distribution((participant.quality.frame_rate_hz for participant in participants), ".1f", " Hz")
    participant_count = format_count(len(participants), "participant")
    yield f"Gaze of {participant_count} was estimated from video with {software}, at {rate_text}."
    if simulated_count := sum(participant.sessions[0].header.simulated for participant in participants):
        yield f"The video of {format_count(simulated_count, 'participant')} was simulated."
    sizes_mm = {header.screen_mm for header in headers if not header.screen_assumed}
    if len(sizes_mm) == 1:
        yield "The screen measured {:g} \u00d7 {:g} mm.".format(*next(iter(sizes_mm)))
    elif sizes_mm:
        yield f"Screens were {min(sizes_mm)[0]:g} to {max(sizes_mm)[0]:g} mm wide."
    if assumed_count := sum(participant.quality.is_screen_assumed for participant in participants):
        yield f"The screen size was not recorded for {format_count(assumed_count, 'participant')}."
    if distance_text := _format_distribution(
        (participant.quality.distance_cm for participant in participants), ".0f", " cm"
    ):
        yield f"The viewing distance, estimated from the face, was {distance_text}."
    if calibrators := sorted(
        {str(session.header.calibrator) for session in analysis.sessions if session.is_calibrated}
    ):
        yield f"Gaze was calibrated per participant (calibrator: {', '.join(calibrators)})."
    if uncalibrated_count := sum(not session.is_calibrated for session in analysis.sessions):
        yield f"There was no calibration in {format_count(uncalibrated_count, 'session')}."


def _describe_quality(participants: Sequence[ParticipantAnalysis]) -> Iterator[str]:
    qualities = [participant.quality for participant in participants]
    measured_qualities = [quality for quality in qualities if not quality.is_screen_assumed]
    for source, description in _ACCURACY_SOURCES.items():
        errors_deg = [
            quality.accuracy.error_deg
            for quality in measured_qualities
            if quality.accuracy and quality.accuracy.source is source
        ]
        if errors_deg:
            subset_text = (
                "" if len(errors_deg) == len(qualities) else f" for {format_count(len(errors_deg), 'participant')}"
            )
            yield f"Accuracy {description} was {_format_distribution(errors_deg, '.2f', '°')}{subset_text}."
    if qualities and not any(quality.accuracy for quality in measured_qualities):
        yield "Accuracy in degrees was not measured."
    if precision_text := _format_distribution((quality.precision_deg for quality in measured_qualities), ".2f", "°"):
        yield f"Precision (RMS sample-to-sample, within fixations) was {precision_text}."
    if data_loss_text := _format_distribution((100 * (1 - quality.tracked_share) for quality in qualities), ".1f", "%"):
        trial_count = sum(quality.trial_count for quality in qualities)
        scope = f"in {format_count(trial_count, 'trial')}" if trial_count else "recorded"
        yield f"Data loss was {data_loss_text} of the time {scope}."


def _format_distribution(values: Iterable[float], number_format: str, unit: str) -> str:
    """The mean of the finite values, with their standard deviation if there are several; empty if there are none."""
    finite_values = [value for value in values if math.isfinite(value)]
    if not finite_values:
        return ""
    text = f"{mean(finite_values):{number_format}}{unit}"
    return text if len(finite_values) == 1 else f"{text} (SD {stdev(finite_values):{number_format}})"
