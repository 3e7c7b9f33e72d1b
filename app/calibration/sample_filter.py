"""The sample filter of Ding et al.: four rules that drop the samples in which gaze was not on the target."""

from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Mask
from ..core.screen import Screen
from .agreement import compute_residuals_mm, is_axis_reversed, is_correlated_overall, mask_correlated_rows
from .filter_rules import CalibrationProblem, DropRule
from .lag import delay_targets, estimate_lag_s
from .messages import describe_problem
from .samples import CalibrationError, Samples, group_targets
from .synchronization import is_out_of_step

__all__ = ["CalibrationProblem", "DropRule", "FilterResult", "filter_samples"]

DISTANCE_LIMITS_MM = (80.0, 160.0)  # the first is the paper's threshold
MAX_DISTANCE_PER_MEDIAN = 3.0
MIN_SAMPLE_COUNT = 8
MIN_KEPT_FRACTION = 0.3
MIN_COVERED_FRACTION = 0.6  # of the target groups


@dataclass(frozen=True)
class FilterResult:
    samples: Samples  # every sample, with its target delayed by `lag_s`
    rules: tuple[DropRule | None, ...]  # per sample, the first rule that it fails
    kept: Samples
    lag_s: float
    problem: CalibrationProblem | None

    @property
    def dropped_counts(self) -> dict[DropRule, int]:
        counts = {rule: self.rules.count(rule) for rule in DropRule}
        return counts | {DropRule.NO_FACE: len(self.samples.missed_targets)}

    @property
    def total_count(self) -> int:
        """The number of samples, including the frames without a face."""
        return len(self.samples) + len(self.samples.missed_targets)

    def get_usable_samples(self) -> Samples:
        """`kept`. Raises CalibrationError, with advice, if there is a problem."""
        if self.problem:
            raise CalibrationError(describe_problem(self))
        return self.kept


def filter_samples(samples: Samples, screen: Screen) -> FilterResult:
    """Detect mirroring and the lag, and then apply the rules."""
    is_usable = samples.settled & samples.mask_visible_eyes()
    is_mirrored = bool(is_usable.any()) and is_axis_reversed(
        samples.features.estimate[is_usable] * screen.size_mm, samples.targets[is_usable] * screen.size_mm, axis=0
    )
    samples = replace(samples, is_mirrored=is_mirrored)
    unmirrored_samples = samples.unmirror()
    lag_s = estimate_lag_s(unmirrored_samples, screen)
    samples = delay_targets(samples, lag_s, screen)
    gaze_mm = unmirrored_samples.features.estimate * screen.size_mm
    targets_mm = samples.targets * screen.size_mm
    is_kept = np.ones(len(samples), bool)
    rules = np.full(len(samples), None)

    def apply_rule(rule: DropRule, is_passing: Mask) -> None:
        rules[is_kept & ~is_passing] = np.array(rule, object)
        is_kept[~is_passing] = False

    apply_rule(DropRule.REACTION_TIME, samples.settled)
    apply_rule(DropRule.EYES_CLOSED, samples.mask_visible_eyes())
    is_following = True
    if is_kept.any():
        noise_mm = np.median(np.abs(compute_residuals_mm(gaze_mm, targets_mm, is_kept)[is_kept]), axis=0)
        runs = [run[is_kept[run]] for run in samples.split_continuous_runs(screen)]
        is_following = is_correlated_overall(gaze_mm[is_kept], targets_mm[is_kept])
        apply_rule(DropRule.NOT_FOLLOWING, mask_correlated_rows(samples.time_s, gaze_mm, targets_mm, runs, noise_mm))
    if is_kept.any():
        distances_mm = np.linalg.norm(compute_residuals_mm(gaze_mm, targets_mm, is_kept), axis=1)
        # A small face or a large screen increases every residual, so the threshold scales with the median.
        threshold_mm = np.clip(MAX_DISTANCE_PER_MEDIAN * np.median(distances_mm[is_kept]), *DISTANCE_LIMITS_MM)
        apply_rule(DropRule.FAR_FROM_TARGET, distances_mm <= threshold_mm)
    if is_out_of_step(unmirrored_samples[is_usable], unmirrored_samples, screen):
        problem: CalibrationProblem | None = CalibrationProblem.OUT_OF_STEP
    else:
        problem = _find_problem(samples, is_kept, is_following)
    return FilterResult(samples, tuple(rules), samples[is_kept], lag_s, problem)


def _find_problem(samples: Samples, is_kept: Mask, is_following: bool) -> CalibrationProblem | None:
    groups = group_targets(np.vstack([samples.targets[samples.settled], samples.missed_targets]))
    kept_groups = groups[: samples.settled.sum()][is_kept[samples.settled]]
    if is_kept.sum() < max(MIN_SAMPLE_COUNT, MIN_KEPT_FRACTION * len(groups)):
        return CalibrationProblem.TOO_FEW_SAMPLES
    if not is_following:
        return CalibrationProblem.NOT_FOLLOWING
    if len(set(kept_groups)) < MIN_COVERED_FRACTION * len(set(groups)):
        return CalibrationProblem.LOW_COVERAGE
    return None
