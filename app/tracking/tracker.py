"""The gaze tracker. The window, the commands and users' programs all track through this class."""

import math
import threading
import warnings
from dataclasses import replace
from os import PathLike
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from ..calibration.calibrator import Calibrator
from ..calibration.online import OnlineLearner
from ..calibration.profile import Profile, Setup, load_profile
from ..core.arrays import Array
from ..core.errors import FoveateError
from ..core.screen import Screen
from ..gaze.extractor import FeatureExtractor
from ..gaze.features import Features, Observation, compute_noise_ratio
from ..gaze.network import GazeNetwork
from ..gaze.reason import Reason
from ..gaze.steps import PipelineStep
from ..gaze.validity import check_observation
from .edges import constrain_to_screen
from .sample import GazeSample
from .smoothing import Smoother
from .state import TrackerState

LEARN_MARGIN = 0.25  # a coordinate further outside 0 to 1 is probably in pixels
MIRRORED_WARNING_FRAME_COUNT = 10


class Tracker:
    """Tracks one person in the frames of one camera. Call `process` from one thread at a time.

    `screen_mm` is the display area's width and height. Without a `profile`, gaze is computed geometrically for a camera
    above the middle of the screen. A profile is rejected if it was made with another `camera` or `monitor` name.
    `model` is the path of a network that replaces the bundled one.
    """

    def __init__(
        self,
        screen_mm: tuple[float, float],
        profile: Profile | str | PathLike[str] | None = None,
        *,
        camera: str = "",
        monitor: str = "",
        model: str | PathLike[str] | None = None,
    ) -> None:
        self.screen = Screen(*screen_mm)
        network = GazeNetwork(None if model is None else Path(model))
        self.extractor = FeatureExtractor(self.screen, network)
        self._lock = threading.RLock()
        self._last_valid_frame: tuple[Features, float] | None = None  # if it is the last frame; with its confidence
        self._frame_px: tuple[int, int] | None = None
        self.step_durations_s: dict[PipelineStep, float] = {}  # of the last call of `track`
        self._state = TrackerState(network, model is None, self.screen, camera, monitor)
        self.reset(profile)

    def reset(self, profile: Profile | str | PathLike[str] | None = None) -> None:
        """Prepare for another person, who is tracked with `profile`. Any thread may call this.

        It discards the previous profile and drift correction, the camera position, the samples of `learn`, and all
        state derived from earlier frames. If `profile` is rejected, nothing changes.
        """
        loaded_profile = load_profile(Path(profile)) if isinstance(profile, str | PathLike) else profile
        try:
            state = replace(self._state, screen=self.screen, profile=loaded_profile)
        except FoveateError as error:
            raise FoveateError(str(error) if loaded_profile is profile else f"{profile}: {error}") from error
        with self._lock:
            self.extractor.reset()
            self._install_state(state)

    @property
    def state(self) -> TrackerState:
        """The network, profile and camera position. The tracker's owner may replace it from any thread."""
        return self._state

    @state.setter
    def state(self, state: TrackerState) -> None:
        with self._lock:
            if state.profile is not self._state.profile or state.screen != self._state.screen:
                self._install_state(state)
            self._state = state

    @property
    def profile(self) -> Profile | None:
        return self._state.profile

    @property
    def setup(self) -> Setup:
        return self._state.setup

    @property
    def learned_sample_count(self) -> int:
        """The number of samples that `learn` has accepted since the profile last changed."""
        return self._learner.sample_count

    def process(self, frame_bgr: Array, time_s: float) -> GazeSample:
        """Track a frame that was captured at `time_s`, on any monotonic clock."""
        return self.track(frame_bgr, time_s)[1]

    def track(self, frame_bgr: Array, time_s: float) -> tuple[Observation, GazeSample]:
        """As `process`, but also return the frame's observation."""
        with self._lock:
            observation = self.extractor.observe(frame_bgr, time_s)
            start_s = perf_counter()
            sample = self.interpret(observation)
            duration_s = perf_counter() - start_s
            self.step_durations_s = self.extractor.step_durations_s | {PipelineStep.CALIBRATION: duration_s}
            return observation, sample

    def learn(self, x: float, y: float) -> bool:
        """Update the calibration: the person looked at this screen point in the frame last processed.

        It applies from the next frame. Returns False, and changes nothing, if that frame had no gaze. Any thread may
        call this.
        """
        for name, value in (("x", x), ("y", y)):
            if not -LEARN_MARGIN <= value <= 1 + LEARN_MARGIN:
                raise FoveateError(f"{name}: {value:g} is outside the range 0 to 1 (normalized screen coordinates)")
        with self._lock:
            if self._last_valid_frame is None:
                return False
            self._learner.add_sample(*self._last_valid_frame, np.array([x, y], float))
            self._smoother.reset()
            return True

    def clear_learned_samples(self) -> None:
        """Discard the samples of `learn`, and keep the profile and the camera position."""
        with self._lock:
            self._install_state(self._state)

    def export_profile(self) -> Profile | None:
        """The current profile, combined with the samples of `learn`. None if there is neither."""
        with self._lock:
            if not (self._learner.sample_count and self._frame_px):
                return self.profile
            name = self.profile.name if self.profile else ""
            return Profile(
                self._learner.calibrator, self.setup, self.profile.frame_px if self.profile else self._frame_px, name
            )

    def interpret(self, observation: Observation) -> GazeSample:
        """The second half of `process`: apply the calibration and the smoothing filter to an observation."""
        calibrator = self._learner.calibrator
        reason = check_observation(observation, calibrator.required_eyes)
        self._warn_about_frames(observation, reason)
        self._frame_px = observation.frame_px
        features = observation.features and calibrator.unmirror(observation.features)
        if reason is not Reason.REPEATED:
            self._last_valid_frame = None if reason or not features else (features, observation.confidence)
        if features is None:
            return GazeSample(observation.time_s, reason=reason)
        fields = _get_head_fields(features)
        if reason is Reason.EYES_CLOSED:
            self._smoother.skip_frame(observation.time_s)
        if reason is None:
            fields |= self._compute_gaze_fields(observation, features, calibrator)
        return GazeSample(observation.time_s, valid=reason is None, reason=reason, **fields)

    def _compute_gaze_fields(
        self, observation: Observation, features: Features, calibrator: Calibrator
    ) -> dict[str, Any]:
        raw_point, eye_points = calibrator.predict_unmirrored(features)
        x_uncertainty, y_uncertainty = calibrator.get_relative_uncertainty(features).tolist()
        confidence = observation.confidence / float(compute_noise_ratio((x_uncertainty + y_uncertainty) / 2))
        raw_x, raw_y = raw_point.tolist()
        width_mm, height_mm = self.screen.width_mm, self.screen.height_mm
        x_mm, y_mm = self._smoother.add_sample(raw_x * width_mm, raw_y * height_mm, observation.time_s, confidence)
        x, y = x_mm / width_mm, y_mm / height_mm
        x_std, y_std = calibrator.error_std.tolist()
        (right_x, right_y), (left_x, left_y) = eye_points.tolist()
        return {
            "x": constrain_to_screen(x, x_uncertainty * x_std),
            "y": constrain_to_screen(y, y_uncertainty * y_std),
            # An estimate within one standard deviation of an edge is no evidence of gaze outside the screen.
            "on_screen": -x_std <= x <= 1 + x_std and -y_std <= y <= 1 + y_std,
            "raw_x": raw_x,
            "raw_y": raw_y,
            "left_x": left_x,
            "left_y": left_y,
            "right_x": right_x,
            "right_y": right_y,
        }

    def _install_state(self, state: TrackerState) -> None:
        self._state = state
        profile = state.profile
        self.extractor.configure(state.network, profile.frame_px if profile else None, state.calibrator.reference)
        self._learner = OnlineLearner(state.calibrator, is_calibrated=profile is not None)
        self._smoother = Smoother()
        self._last_valid_frame = None
        self._frame_px = None
        self._mirrored_frame_count = 0

    def _warn_about_frames(self, observation: Observation, reason: Reason | None) -> None:
        """A profile is valid at any resolution of its camera, so another frame size only suggests another camera."""
        profile = self.profile
        if profile and self._frame_px is None and profile.frame_px != observation.frame_px:
            profile_size, frame_size = ("{}x{}".format(*size) for size in (profile.frame_px, observation.frame_px))
            advice = "if the camera differs, calibrate again"
            warnings.warn(
                f"the profile was made on {profile_size} frames and these are {frame_size}; {advice}", stacklevel=5
            )
        if reason is Reason.MIRRORED:
            self._mirrored_frame_count += 1
            if self._mirrored_frame_count == MIRRORED_WARNING_FRAME_COUNT:
                message = (
                    "the frames are mirrored relative to the profile's; change the mirror setting or calibrate again"
                )
                warnings.warn(message, stacklevel=5)


def _get_head_fields(features: Features) -> dict[str, Any]:
    """The head pose and eye probability fields of a `GazeSample`, converted from the camera frame."""
    x_mm, y_mm, z_mm = features.position_mm.tolist()
    sin_yaw, sin_pitch = features.cues[:2].tolist()
    right_probability, left_probability = features.eye_probabilities.tolist()
    return {
        "head_x_mm": -x_mm,
        "head_y_mm": y_mm,
        "head_z_mm": z_mm,
        "head_yaw_deg": -math.degrees(math.asin(sin_yaw)),
        "head_pitch_deg": math.degrees(math.asin(sin_pitch)),
        "head_roll_deg": -math.degrees(features.roll_rad),
        "right_eye_probability": right_probability,
        "left_eye_probability": left_probability,
    }
