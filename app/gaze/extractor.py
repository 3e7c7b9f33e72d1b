"""Feature extraction: the part of the pipeline that processes pixels."""

import math
from dataclasses import dataclass, replace
from time import perf_counter

import cv2
import numpy as np

from ..core.arrays import Array
from ..core.errors import FoveateError
from ..core.screen import Screen
from ..face.crops import extract_crops
from ..face.landmarks import LandmarkTracker
from ..face.pose import CameraIntrinsics, HeadPose, compute_face_cues, estimate_head_pose
from ..face.region import Region
from .features import Features, Observation
from .intrinsics import IntrinsicsEstimator
from .mirroring import MirrorDetector
from .network import GazeNetwork
from .reason import Reason
from .reference import CaptureReference
from .steps import PipelineStep
from .validity import ValidityChecker


@dataclass(frozen=True)
class FaceCrops:
    """The network's input images, for the preview. No session stores them."""

    crops: Array  # (3, side, side)
    head: HeadPose


class FeatureExtractor:
    """Converts the frames of one source, in time order, to observations."""

    def __init__(self, screen: Screen, network: GazeNetwork) -> None:
        self._screen = screen
        self._landmark_tracker = LandmarkTracker()
        self.configure(network)
        self.reset()

    def configure(
        self,
        network: GazeNetwork,
        calibration_px: tuple[int, int] | None = None,
        reference: CaptureReference | None = None,
    ) -> None:
        """Set the network, and the frame size and the reference of the profile in use."""
        self.network = network
        # Earlier networks read the iris and lid cues, which only the mesh updates.
        self._landmark_tracker.uses_flow = network.has_per_eye_outputs
        self._calibration_px = calibration_px
        self._reference = reference
        self._intrinsics_estimator: IntrinsicsEstimator | None = None
        self._mirror_detector = MirrorDetector(reference) if reference else None

    def reset(self) -> None:
        """Discard all state derived from earlier frames."""
        self.configure(self.network, self._calibration_px, self._reference)
        self._landmark_tracker.reset()
        self._validity = ValidityChecker(self._screen)
        self.face_crops: FaceCrops | None = None
        self.step_durations_s: dict[PipelineStep, float] = {}  # of the last frame

    def observe(self, frame_bgr: Array, time_s: float) -> Observation:
        frame_bgr = _convert_to_bgr(frame_bgr)
        if not math.isfinite(time_s):
            raise FoveateError(f"time_s must be a finite number of seconds, not {time_s}")
        frame_px = frame_bgr.shape[1], frame_bgr.shape[0]
        start_s = perf_counter()
        landmarks_px = self._landmark_tracker.find_landmarks(frame_bgr, time_s)
        reason = self._validity.check_image(frame_bgr, time_s, landmarks_px)
        landmarks_s = perf_counter()
        self.face_crops = None
        self.step_durations_s = {PipelineStep.LANDMARKS: landmarks_s - start_s}
        if reason or landmarks_px is None:
            return Observation(time_s, frame_px, None, reason)

        head = self._estimate_head_pose(landmarks_px, frame_px)
        self.face_crops = FaceCrops(extract_crops(frame_bgr, head, self.network.crop_px), head)
        crops_s = perf_counter()
        features = self._run_network(self.face_crops)
        self.step_durations_s[PipelineStep.CROPS] = crops_s - landmarks_s
        self.step_durations_s[PipelineStep.NETWORK] = perf_counter() - crops_s

        reason, confidence = self._validity.check_face(features, landmarks_px, frame_px, time_s)
        detector = self._mirror_detector
        if (
            detector
            and reason in (None, Reason.EYES_CLOSED)
            and detector.is_test_due(time_s, self._landmark_tracker.acquisition_count)
        ):
            self._test_mirroring(detector, frame_bgr, Region.around_landmarks(landmarks_px), head.intrinsics, time_s)
        return Observation(time_s, frame_px, features, reason, confidence, bool(detector and detector.is_flipped))

    def _estimate_head_pose(self, landmarks_px: Array, frame_px: tuple[int, int]) -> HeadPose:
        estimator = self._intrinsics_estimator
        if estimator is None or estimator.frame_px != frame_px:
            estimator = self._intrinsics_estimator = IntrinsicsEstimator(
                frame_px, self._calibration_px, self._reference
            )
        head = estimate_head_pose(landmarks_px, estimator.intrinsics)
        if estimator.update(head):
            head = estimate_head_pose(landmarks_px, estimator.intrinsics)
        return head

    def _run_network(self, face: FaceCrops) -> Features:
        cues = compute_face_cues(face.head.shape)
        return Features.from_outputs(self.network(face.crops, cues), cues, face.head, self._screen)

    def _test_mirroring(
        self, detector: MirrorDetector, frame_bgr: Array, region: Region, intrinsics: CameraIntrinsics, time_s: float
    ) -> None:
        """Both images get a new mesh fit from the same region, because the fit depends on its initial region."""
        flipped_region = replace(region, x_px=frame_bgr.shape[1] - 1 - region.x_px, roll_rad=-region.roll_rad)
        features = self._extract_region_features(frame_bgr, region, intrinsics)
        flipped_features = self._extract_region_features(cv2.flip(frame_bgr, 1), flipped_region, intrinsics)
        detector.update(features, flipped_features, time_s)

    def _extract_region_features(
        self, frame_bgr: Array, region: Region, intrinsics: CameraIntrinsics
    ) -> Features | None:
        landmarks_px = self._landmark_tracker.fit_landmarks(frame_bgr, region)
        if landmarks_px is None:
            return None
        head = estimate_head_pose(landmarks_px, intrinsics)
        return self._run_network(FaceCrops(extract_crops(frame_bgr, head, self.network.crop_px), head))


def _convert_to_bgr(frame: Array) -> Array:
    if not isinstance(frame, np.ndarray):
        raise FoveateError(f"a frame must be a numpy array, not {type(frame).__name__}")
    if frame.dtype != np.uint8 or frame.ndim < 2 or frame.shape[2:] not in ((), (1,), (3,), (4,)) or not frame.size:
        raise FoveateError(f"a frame must be uint8 of shape (height, width, 3), not {frame.dtype} of {frame.shape}")
    if frame.shape[2:] == (3,):
        return np.ascontiguousarray(frame)
    return cv2.cvtColor(frame, cv2.COLOR_BGRA2BGR if frame.shape[2:] == (4,) else cv2.COLOR_GRAY2BGR)
