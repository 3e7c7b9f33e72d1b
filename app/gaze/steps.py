"""The steps of processing one frame, for which durations are reported."""

from enum import StrEnum


class PipelineStep(StrEnum):
    LANDMARKS = "landmarks"
    CROPS = "crops"
    NETWORK = "network"
    CALIBRATION = "calibration"
