"""Fits a calibrator to filtered samples, by any `Method`, and estimates its held-out error."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from ..core.arrays import Array
from ..core.progress import ProgressCallback
from ..core.screen import Screen
from ..gaze.features import Eye
from ..gaze.reference import CaptureReference
from .calibrator import Calibrator
from .fpgc_fitting import fit_fpgc
from .method import Method
from .profile import Profile, Setup
from .ridge import fit_common_offset, fit_offset, fit_ridge
from .sample_filter import FilterResult, filter_samples
from .samples import CalibrationError, Samples, group_targets

MIN_FPGC_GROUP_COUNT = 3
FOLD_COUNT = 4
MAX_CROSS_VALIDATION_ROWS = 200

type _LinearFit = Callable[[Samples, Screen, Eye | None], Calibrator]


def fit_calibrators(
    samples: Samples,
    screen: Screen,
    method: Method = Method.AUTO,
    report: Callable[[float], None] = lambda fraction: None,
    cancelled: threading.Event | None = None,
    report_loss: Callable[[float, float], None] = lambda training_cm, held_out_cm: None,
) -> Iterator[Calibrator]:
    """Yield a linear calibrator immediately and then, if FPGC is trained, the final one.

    `report` receives the training progress, from 0 to 1, and `report_loss` FPGC's current errors.
    Setting `cancelled` stops the training.
    """
    is_fpgc = method in (Method.FPGC_FC, Method.FPGC_CNN)
    if is_fpgc and group_targets(samples.targets).max() + 1 < MIN_FPGC_GROUP_COUNT:
        raise CalibrationError(f"{method} needs three or more distinct targets; use ridge or offset")
    unmirrored_samples = samples.unmirror()
    reference = CaptureReference.from_features(samples.features)
    linear_calibrator = _fit_linear(unmirrored_samples, screen, method)
    needs_training = is_fpgc and linear_calibrator.name is Method.RIDGE and len(linear_calibrator.eyes) != 1
    if needs_training:
        report(0.0)
    yield replace(linear_calibrator, is_mirrored=samples.is_mirrored, reference=reference)
    cancelled = cancelled or threading.Event()
    if needs_training and (
        fpgc_calibrator := fit_fpgc(
            unmirrored_samples, linear_calibrator, screen, method, report, cancelled, report_loss
        )
    ):
        yield replace(fpgc_calibrator, is_mirrored=samples.is_mirrored, reference=reference)


def make_profile(
    samples: Samples, screen: Screen, setup: Setup, method: Method, report: ProgressCallback = lambda *_: None
) -> tuple[Profile, FilterResult]:
    """Filter `samples` and fit the final calibrator. Raises CalibrationError."""
    filter_result = filter_samples(samples, screen)
    usable_samples = filter_result.get_usable_samples()
    *_, calibrator = fit_calibrators(
        usable_samples, screen, method, lambda fraction: report("Calibrating", fraction, 1)
    )
    return Profile(calibrator, setup, usable_samples.frame_px), filter_result


def _fit_linear(samples: Samples, screen: Screen, method: Method) -> Calibrator:
    """Fit the binocular estimate, and that of each visible eye."""
    visible_eyes = samples.find_visible_eyes()
    has_per_eye_estimates = samples.features.has_per_eye_estimates
    validation_eye = visible_eyes[0] if has_per_eye_estimates and len(visible_eyes) == 1 else None
    validation_samples = samples.select_eye(validation_eye).subsample(MAX_CROSS_VALIDATION_ROWS)
    fit_linear, error_cm = _select_linear_fit(validation_samples, screen, method, validation_eye)
    eyes = {eye: fit_linear(samples.select_eye(eye), screen, eye) for eye in visible_eyes if has_per_eye_estimates}
    calibrator = fit_linear(samples, screen, None)
    return replace(calibrator, held_out_error_cm=error_cm, eyes=eyes, calibrated_eyes=frozenset(visible_eyes))


def _select_linear_fit(
    samples: Samples, screen: Screen, method: Method, eye: Eye | None
) -> tuple[_LinearFit, float | None]:
    """The most flexible fit that is no worse than no calibration on held-out targets, and its held-out error."""
    uncalibrated_error_cm = _compute_error_cm(samples.features.estimate, samples, screen)
    for fit_linear in (fit_offset,) if method is Method.OFFSET else (fit_ridge, fit_offset):
        error_cm = _cross_validate(fit_linear, samples, screen, eye)
        if error_cm is None or error_cm <= uncalibrated_error_cm:
            return fit_linear, error_cm
    return fit_common_offset, _cross_validate(fit_common_offset, samples, screen, eye)


def _cross_validate(fit_linear: _LinearFit, samples: Samples, screen: Screen, eye: Eye | None) -> float | None:
    """The mean error in centimetres on held-out target groups; None if there is only one group."""
    folds = group_targets(samples.targets) % FOLD_COUNT
    if not folds.any():
        return None
    points = np.empty_like(samples.targets)
    for fold in np.unique(folds):
        is_held_out = folds == fold
        points[is_held_out] = fit_linear(samples[~is_held_out], screen, eye).apply_stages(samples.features[is_held_out])
    return _compute_error_cm(points, samples, screen)


def _compute_error_cm(points: Array, samples: Samples, screen: Screen) -> float:
    return float(screen.distance_mm(points, samples.targets).mean()) / 10
