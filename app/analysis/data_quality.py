"""Data quality of a session and of a participant, and the criteria for excluding a participant."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from ..core.arrays import Array
from ..core.quality import compute_rms_step
from ..session.reader import Session
from ..session.reference.attached import Comparison, load_comparison
from ..session.schema import Event, EventKind
from .defaults import DEFAULT_MAX_ERROR_DEG, DEFAULT_MIN_TRACKED_SHARE
from .fixations import Fixations
from .targets import find_target_rows, measure_targets

NO_FRAMES = "no_frames"  # the cause of data loss while no frames arrived


class AccuracySource(StrEnum):
    TARGETS = "targets"  # static targets of the session that the calibration was not fitted to
    CALIBRATION_CHECK = "calibration_check"  # the accuracy check stored with the profile
    REFERENCE = "reference"


@dataclass(frozen=True)
class Accuracy:
    source: AccuracySource
    error_deg: float
    error_cm: float


@dataclass(frozen=True)
class SessionQuality:
    frame_count: int
    frame_rate_hz: float
    dropped_count: int
    longest_step_s: float
    loss_shares: dict[str, float]  # the fraction of the session's time without gaze, by cause; largest first
    precision_deg: float  # RMS sample-to-sample within fixations; NaN without any
    accuracies: tuple[Accuracy, ...]  # in the order of `AccuracySource`, which is the order of preference
    has_targets: bool
    target_count: int  # the targets averaged for `AccuracySource.TARGETS`
    comparison: Comparison | None
    drift_checks: tuple[Event, ...]
    notes: tuple[str, ...]  # problems with LSL streams


@dataclass(frozen=True)
class ParticipantQuality:
    """Means over a participant's sessions. Unmeasured values are NaN."""

    trial_count: int
    tracked_share: float  # of the time in trials; of the sessions' time if there are no trials
    accuracy: Accuracy | None
    precision_deg: float
    frame_rate_hz: float
    distance_cm: float
    is_screen_assumed: bool  # degrees and centimetres then depend on a default screen size


class ExclusionReason(StrEnum):
    TRACKED_SHARE = "tracked_share"
    ACCURACY = "accuracy"


@dataclass(frozen=True)
class ExclusionCriteria:
    min_tracked_share: float = DEFAULT_MIN_TRACKED_SHARE
    max_error_deg: float = DEFAULT_MAX_ERROR_DEG

    def find_reasons(self, quality: ParticipantQuality) -> list[ExclusionReason]:
        """An accuracy that was not measured, or that depends on an assumed screen size, causes no exclusion."""
        reasons = []
        if quality.tracked_share < self.min_tracked_share:
            reasons.append(ExclusionReason.TRACKED_SHARE)
        if quality.accuracy and not quality.is_screen_assumed and quality.accuracy.error_deg > self.max_error_deg:
            reasons.append(ExclusionReason.ACCURACY)
        return reasons


def measure_session_quality(
    session: Session, degrees: Array, frame_ends_s: Array, duration_s: float, fixations: Fixations
) -> SessionQuality:
    """`degrees` is (n, 2) unsmoothed gaze, and `frame_ends_s` is the time until which each frame counts."""
    time_s = session.time_s
    target_rows = [rows for _, rows in find_target_rows(session)]
    target_errors = _measure_held_out_targets(session, target_rows) if target_rows else []
    comparison = load_comparison(session)
    accuracies = []
    if target_errors:
        accuracies.append(Accuracy(AccuracySource.TARGETS, *np.mean(target_errors, axis=0).tolist()))
    if validation := session.header.validation:
        accuracies.append(Accuracy(AccuracySource.CALIBRATION_CHECK, validation.accuracy_deg, validation.accuracy_cm))
    if comparison:
        accuracies.append(Accuracy(AccuracySource.REFERENCE, comparison.mean_error_deg, comparison.mean_error_cm))
    return SessionQuality(
        frame_count=len(time_s),
        frame_rate_hz=len(time_s) / session.duration_s,
        dropped_count=int(session.gaze["dropped"].sum()),
        longest_step_s=float(np.diff(time_s, append=duration_s).max()),
        loss_shares=_compute_loss_fractions(session, frame_ends_s - time_s, duration_s),
        precision_deg=_measure_precision_deg(degrees, fixations.label_samples(time_s)),
        accuracies=tuple(accuracies),
        has_targets=bool(target_rows),
        target_count=len(target_errors),
        comparison=comparison,
        drift_checks=tuple(session.filter_events(EventKind.DRIFT_CHECK)),
        notes=tuple(event.name for event in session.filter_events(EventKind.NOTE)),
    )


def average_accuracies(qualities: Sequence[SessionQuality]) -> Accuracy | None:
    """The mean of each session's preferred accuracy, labelled with the first one's source."""
    accuracies = [quality.accuracies[0] for quality in qualities if quality.accuracies]
    if not accuracies:
        return None
    error_deg = compute_finite_mean(accuracy.error_deg for accuracy in accuracies)
    return Accuracy(accuracies[0].source, error_deg, compute_finite_mean(accuracy.error_cm for accuracy in accuracies))


def compute_finite_mean(values: Iterable[float]) -> float:
    """NaN if no value is finite."""
    finite_values = [value for value in values if math.isfinite(value)]
    return sum(finite_values) / len(finite_values) if finite_values else math.nan


def _measure_held_out_targets(session: Session, target_rows: Sequence[slice]) -> list[tuple[float, float]]:
    """The error in degrees and in centimetres at each static target that the calibration was not fitted to."""
    is_held_out = session.mask_held_out_rows()
    return [
        (target.accuracy_deg, target.accuracy_cm)
        for rows, target in zip(target_rows, measure_targets(session), strict=True)
        if is_held_out[rows].all() and math.isfinite(target.accuracy_deg)
    ]


def _measure_precision_deg(degrees: Array, fixation_numbers: Array) -> float:
    """A missing sample is inserted between adjacent fixations, since the step between them is a saccade."""
    within_fixations = np.where(fixation_numbers[:, None] > 0, degrees, np.nan)
    return compute_rms_step(np.insert(within_fixations, 1 + np.flatnonzero(np.diff(fixation_numbers)), np.nan, axis=0))


def _compute_loss_fractions(session: Session, frame_durations_s: Array, duration_s: float) -> dict[str, float]:
    reasons = session.gaze["reason"].fill_null("unknown")
    is_invalid = session.gaze["valid"].to_numpy() != 1
    losses_s = {
        reason: frame_durations_s[is_invalid & (reasons == reason).to_numpy()].sum() for reason in reasons.unique()
    }
    losses_s[NO_FRAMES] = duration_s - frame_durations_s.sum()
    sorted_losses = sorted(losses_s.items(), key=lambda item: (-item[1], item[0]))
    return {cause: float(loss_s) / duration_s for cause, loss_s in sorted_losses if loss_s > 1e-6}
