"""The fields of a REC message, grouped by the `ENABLE_SEND_*` switch that selects them."""

import math

from ...core.screen import Screen
from ...tracking.sample import GazeSample
from ..fixations import FixationDetector
from .messages import Attributes, format_attributes

TICKS_PER_SECOND = 10_000_000
# PsychoPy and PyGaze ignore the validity flag, and would interpret 0 as the screen's top left corner.
INVALID_COORDINATE = -1.0

_UNMEASURED_FIELDS = {
    "PUPIL_LEFT": "LPCX LPCY LPD LPS LPV",
    "PUPIL_RIGHT": "RPCX RPCY RPD RPS RPV",
    "EYE_LEFT": "LEYEX LEYEY LEYEZ LPUPILD LPUPILV",
    "EYE_RIGHT": "REYEX REYEY REYEZ RPUPILD RPUPILV",
    "PUPILMM": "LPMM LPMMV RPMM RPMMV",
    "DIAL": "DIAL DIALV",
    "GSR": "GSR GSRV",
    "HR": "HR HRV",
    "HR_PULSE": "HRP",
    "TTL": "TTL0 TTL1 TTLV",
}
# Each is sent as zeros, its validity flag included.
_UNMEASURED_GROUPS = {
    group: format_attributes(dict.fromkeys(names.split(), 0)) for group, names in _UNMEASURED_FIELDS.items()
}
# These have no validity flag, so they are accepted and never sent.
_OMITTED_GROUPS = ("CURSOR", "BLINK", "KB", "PIX", "POG_AAC")
_MEASURED_GROUPS = ("COUNTER", "TIME", "TIME_TICK", "POG_FIX", "POG_LEFT", "POG_RIGHT", "POG_BEST")
FIELD_GROUPS = frozenset((*_MEASURED_GROUPS, *_UNMEASURED_GROUPS, *_OMITTED_GROUPS, "USER_DATA"))


def build_point_fields(prefix: str, x: float, y: float, is_valid: bool, suffix: str = "") -> Attributes:
    is_valid = is_valid and math.isfinite(x + y)
    if not is_valid:
        x = y = INVALID_COORDINATE
    return {f"{prefix}X{suffix}": float(x), f"{prefix}Y{suffix}": float(y), f"{prefix}V{suffix}": is_valid}


class RecordEncoder:
    """Encodes each sample once for all clients. `TIME` counts from the first sample."""

    def __init__(self) -> None:
        self._fixations = FixationDetector()
        self._sample_count = 0
        self._origin_s: float | None = None

    def encode_groups(self, sample: GazeSample, screen: Screen) -> dict[str, str]:
        """The attribute text of every group but `USER_DATA`."""
        if self._origin_s is None:
            self._origin_s = sample.time_s
        self._sample_count += 1
        fixation = self._fixations.update(sample, screen)
        # Between fixations FPOGX and FPOGY follow the gaze, since PsychoPy reads its gaze position from them.
        point = fixation or sample
        left_point = sample.left_x, sample.left_y
        right_point = sample.right_x, sample.right_y
        if math.isnan(sample.left_x) and math.isnan(sample.right_x):  # a legacy network has no per-eye outputs
            left_point = right_point = sample.x, sample.y
        groups: dict[str, Attributes] = {
            "COUNTER": {"CNT": self._sample_count},
            "TIME": {"TIME": float(sample.time_s - self._origin_s)},
            "TIME_TICK": {"TIME_TICK": round(sample.time_s * TICKS_PER_SECOND)},
            "POG_FIX": {
                **build_point_fields("FPOG", point.x, point.y, sample.on_screen),
                "FPOGS": fixation.start_s - self._origin_s if fixation else 0.0,
                "FPOGD": fixation.duration_s if fixation else 0.0,
                "FPOGID": self._fixations.fixation_count,
                "FPOGV": fixation is not None,
            },
            "POG_LEFT": build_point_fields("LPOG", *left_point, sample.on_screen),
            "POG_RIGHT": build_point_fields("RPOG", *right_point, sample.on_screen),
            "POG_BEST": build_point_fields("BPOG", sample.x, sample.y, sample.on_screen),
        }
        return {group: format_attributes(fields) for group, fields in groups.items()} | _UNMEASURED_GROUPS
