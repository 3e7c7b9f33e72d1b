"""The sample filter's rules and failures. `messages` converts them to text."""

from enum import StrEnum


class DropRule(StrEnum):
    """The filter's rules, in the order of application."""

    REACTION_TIME = "reaction_time"
    NO_FACE = "no_face"
    EYES_CLOSED = "eyes_closed"
    NOT_FOLLOWING = "not_following"
    FAR_FROM_TARGET = "far_from_target"


class CalibrationProblem(StrEnum):
    """Why the kept samples cannot give a calibration."""

    TOO_FEW_SAMPLES = "too_few_samples"
    NOT_FOLLOWING = "not_following"
    OUT_OF_STEP = "out_of_step"
    LOW_COVERAGE = "low_coverage"
