"""Detects that frames are mirrored relative to those of the calibration, from the asymmetry of the face."""

import math

from .features import Features
from .reference import CaptureReference

# Evidence is a sum of log distance ratios. It is positive if frames resemble the calibration more than their flips do.
MIN_EVIDENCE = -2.0
MAX_EVIDENCE = 4.0
DECISIVE_EVIDENCE = 1.0
FLIPPED_BELOW_EVIDENCE = -0.5
FLIPPED_BELOW_SHAPE_EVIDENCE = -0.3  # the face map also depends on gaze and light, so the shape must agree
EVIDENCE_BIAS = 0.05  # per test; prevents drift below the threshold for a symmetric face or another person's
MAX_MATCHING_EXCESS = 0.7  # log ratio of a face map's squared distance to its median in the calibration
MISMATCH_PENALTY = 1.5
CONTRADICTING_SCORE = 0.5
MAX_CONSECUTIVE_TESTS = 12
TEST_INTERVAL_S = 15.0
SHORT_TEST_INTERVAL_S = 0.3  # while the frames are flipped, and after the face was lost


class MirrorDetector:
    """A sequential test. Each step runs the mesh and the network again, so steps are rare after a decision."""

    def __init__(self, reference: CaptureReference) -> None:
        self._reference = reference
        self._evidence = 0.0
        self._shape_evidence = 0.0
        self._consecutive_test_count = 0
        self._last_test_s = -math.inf
        self._acquisition_count = 0

    @property
    def is_flipped(self) -> bool:
        return self._evidence < FLIPPED_BELOW_EVIDENCE and self._shape_evidence < FLIPPED_BELOW_SHAPE_EVIDENCE

    def is_test_due(self, time_s: float, acquisition_count: int = 0) -> bool:
        """`acquisition_count` is the landmark tracker's: a flip usually moves the face, which is then reacquired."""
        is_urgent = self.is_flipped or acquisition_count != self._acquisition_count
        self._acquisition_count = acquisition_count
        return not 0 <= time_s - self._last_test_s < (SHORT_TEST_INTERVAL_S if is_urgent else TEST_INTERVAL_S)

    def update(self, features: Features | None, flipped_features: Features | None, time_s: float) -> None:
        """Add the evidence of one frame and its horizontal flip. None means that the mesh found no face."""
        score, shape_score = (
            self._compute_scores(features, flipped_features) if features and flipped_features else (0, 0)
        )
        self._shape_evidence = min(max(self._shape_evidence + shape_score, MIN_EVIDENCE), MAX_EVIDENCE)
        self._evidence = min(max(self._evidence + score + EVIDENCE_BIAS, MIN_EVIDENCE), MAX_EVIDENCE)
        is_contradicted = score * math.copysign(1, self._evidence) < -CONTRADICTING_SCORE
        is_decisive = self._evidence >= DECISIVE_EVIDENCE or (self.is_flipped and self._evidence <= -DECISIVE_EVIDENCE)
        self._consecutive_test_count += 1
        if (is_decisive and not is_contradicted) or self._consecutive_test_count >= MAX_CONSECUTIVE_TESTS:
            self._consecutive_test_count = 0
            self._last_test_s = time_s

    def _compute_scores(self, features: Features, flipped_features: Features) -> tuple[float, float]:
        """The combined score and the shape's, each positive if the frame matches better than its flip.

        Reversed lighting also reduces the flip's distance, but both distances remain large. A negative
        score is therefore discounted by the flip's distance.
        """
        flipped_log_distances = self._reference.measure_log_distances(flipped_features)
        shape_score, map_score = (flipped_log_distances - self._reference.measure_log_distances(features)).tolist()
        score = (shape_score + map_score) / 2
        excess_log_distance = float(flipped_log_distances[1]) - math.log(self._reference.face_map_variance + 1e-9)
        if score < 0:
            score = min(0, score + MISMATCH_PENALTY * max(0, excess_log_distance - MAX_MATCHING_EXCESS))
        return score, shape_score
