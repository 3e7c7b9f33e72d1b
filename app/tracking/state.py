"""The tracker's configuration, as one immutable value."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from ..calibration.calibrator import Calibrator
from ..calibration.profile import Profile, Setup
from ..core.errors import FoveateError
from ..core.screen import Screen
from ..gaze.features import Features
from ..gaze.network import GazeNetwork, load_legacy_network


@dataclass(frozen=True, eq=False)
class TrackerState:
    """Network, profile and camera position. Raises FoveateError if the profile belongs to another setup."""

    default_network: GazeNetwork
    allows_legacy_network: bool  # False if the user specified a model
    screen: Screen  # its `camera_mm` applies only without a profile, whose offset includes the camera's position
    camera: str
    monitor: str
    profile: Profile | None = None

    def __post_init__(self) -> None:
        if not self.profile:
            return
        if mismatch := self.profile.setup.describe_mismatch(self.setup):
            raise FoveateError(mismatch)
        try:
            features = Features.create_zeros(self.network)
            self.profile.calibrator.predict(features)
            if reference := self.profile.calibrator.reference:
                reference.measure_log_distances(features)
        except (KeyError, ValueError) as error:
            raise FoveateError("the profile is damaged: its weights do not match the gaze model's outputs") from error

    @property
    def network(self) -> GazeNetwork:
        """The network that the profile was fitted to, if an earlier release shipped it; otherwise the default."""
        if self.profile and self.allows_legacy_network:
            return load_legacy_network(self.profile.setup.model) or self.default_network
        return self.default_network

    @cached_property
    def calibrator(self) -> Calibrator:
        """The profile's calibrator, or else the uncalibrated mapping for the camera's position."""
        if self.profile:
            return self.profile.calibrator
        return Calibrator.from_camera_position(self.screen, self.network.has_per_eye_outputs)

    @property
    def setup(self) -> Setup:
        screen_mm = self.screen.width_mm, self.screen.height_mm
        return Setup(model=self.network.fingerprint, screen_mm=screen_mm, camera=self.camera, monitor=self.monitor)

    def with_profile(self, profile: Profile | None) -> Self:
        return replace(self, profile=profile)

    def with_camera_position(self, camera_mm: tuple[float, float]) -> Self:
        return replace(self, screen=replace(self.screen, camera_mm=camera_mm))

    def with_default_network(self) -> Self:
        """The state for a new calibration: without the profile, if that requires a legacy network."""
        return self if self.network is self.default_network else self.with_profile(None)
