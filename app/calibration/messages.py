"""User-facing text for calibration results."""

from typing import TYPE_CHECKING

from .calibrator import Calibrator
from .filter_rules import CalibrationProblem, DropRule

if TYPE_CHECKING:
    from .sample_filter import FilterResult

_RULE_DESCRIPTIONS = {
    DropRule.REACTION_TIME: "reaction time",
    DropRule.NO_FACE: "no face",
    DropRule.EYES_CLOSED: "eyes closed or hidden",
    DropRule.NOT_FOLLOWING: "not following",
    DropRule.FAR_FROM_TARGET: "far from the target",
}
_ADVICE = {
    DropRule.NO_FACE: "Keep your whole face in the camera's view, with the light in front of you",
    DropRule.EYES_CLOSED: "Your eyes were hard to see: sit closer, add light, and tilt any glasses away from glare",
    DropRule.NOT_FOLLOWING: "Keep your eyes on the planet for the whole of each task",
    DropRule.FAR_FROM_TARGET: "Keep your eyes on the planet, and check that the screen and its size are the right ones",
}


def describe_drop_rule(rule: DropRule) -> str:
    return _RULE_DESCRIPTIONS[rule]


def describe_filter_result(result: FilterResult) -> str:
    dropped_counts = ", ".join(f"{describe_drop_rule(rule)} {count}" for rule, count in result.dropped_counts.items())
    return f"Kept {len(result.kept)} of {result.total_count} samples. Dropped: {dropped_counts}."


def describe_problem(result: FilterResult) -> str:
    """`result.problem`, with advice for the rule that dropped the most samples. Empty if there is no problem."""
    dropped_counts = result.dropped_counts
    dominant_rule = max(_ADVICE, key=lambda rule: dropped_counts[rule])
    advice = _ADVICE[dominant_rule] if dropped_counts[dominant_rule] else "Calibrate on more frames"
    match result.problem:
        case CalibrationProblem.TOO_FEW_SAMPLES:
            settled_count = result.total_count - dropped_counts[DropRule.REACTION_TIME]
            return f"too few usable samples ({len(result.kept)} of {settled_count}). {advice}"
        case CalibrationProblem.NOT_FOLLOWING:
            return f"the eyes did not follow the target. {_ADVICE[DropRule.NOT_FOLLOWING]}"
        case CalibrationProblem.OUT_OF_STEP:
            return "the targets are out of step with the frames. Check for dropped frames, or give the targets by time"
        case CalibrationProblem.LOW_COVERAGE:
            return f"too much of the screen has no usable samples. {advice}"
        case None:
            return ""


def describe_calibrator(calibrator: Calibrator) -> str:
    error_cm = calibrator.held_out_error_cm
    error = "unknown, since it needs two or more targets" if error_cm is None else f"{error_cm:.1f} cm"
    return f"Calibrator: {calibrator.name}. Held-out error: {error}."
