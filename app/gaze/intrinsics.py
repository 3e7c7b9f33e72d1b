"""Selects the focal length for frames whose size differs from that of the calibration's frames."""

import math
from dataclasses import replace

from ..face.pose import CameraIntrinsics, HeadPose
from .reference import CaptureReference

ESTIMATION_FRAME_COUNT = 60
PRIOR_LOG_DISTANCE_RATIO = 0.07  # the evidence that is needed to reject the more probable hypothesis


class IntrinsicsEstimator:
    """A new aspect ratio preserves the field of view of either the short or the long side of the frame.

    The hypotheses give different viewing distances, and the one nearer to the calibration's distance is selected.
    """

    def __init__(
        self, frame_px: tuple[int, int], calibration_px: tuple[int, int] | None, reference: CaptureReference | None
    ) -> None:
        self.frame_px = frame_px
        calibration_px = calibration_px or frame_px
        focal_px = (reference or CameraIntrinsics.from_frame_size(*calibration_px)).focal_px
        scales = [min(frame_px) / min(calibration_px), max(frame_px) / max(calibration_px)]
        if scales[1] == 1:  # a crop of the short side only
            scales.reverse()
        nominal_intrinsics = CameraIntrinsics.from_frame_size(*frame_px)
        self._default_intrinsics, self._alternative_intrinsics = (
            replace(nominal_intrinsics, focal_px=focal_px * scale) for scale in scales
        )
        self._reference = None if math.isclose(*scales) else reference
        self._evidence = 0.0
        self._frame_count = 0
        self.intrinsics = self._default_intrinsics

    def update(self, head: HeadPose) -> bool:
        """Add a pose that was estimated with `intrinsics`. Returns whether `intrinsics` has changed."""
        if not self._reference or self._frame_count >= ESTIMATION_FRAME_COUNT:
            return False
        self._frame_count += 1
        previous_intrinsics = self.intrinsics
        default_error, alternative_error = (
            abs(
                math.log(
                    head.distance_mm * candidate.focal_px / previous_intrinsics.focal_px / self._reference.distance_mm
                )
            )
            for candidate in (self._default_intrinsics, self._alternative_intrinsics)
        )
        self._evidence += default_error - alternative_error - PRIOR_LOG_DISTANCE_RATIO
        self.intrinsics = self._alternative_intrinsics if self._evidence > 0 else self._default_intrinsics
        return self.intrinsics is not previous_intrinsics
