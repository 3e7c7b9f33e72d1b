"""The stored values of a participant's consent."""

from enum import StrEnum


class Consent(StrEnum):
    """The use of the recording that the participant agreed to."""

    ANALYSIS = "analysis"  # by the study's team only
    SHARE_FACE = "share_face"  # face images may also be exported in a data set
