"""The standard mounting positions of a camera."""

from enum import StrEnum

from ..core.screen import CAMERA_ON_TOP_MM, Screen


class CameraPosition(StrEnum):
    """The screen edge at whose middle the camera is mounted, from the participant's point of view."""

    ABOVE = "above"
    BELOW = "below"
    LEFT = "left"
    RIGHT = "right"

    def get_camera_mm(self, screen: Screen) -> tuple[float, float]:
        """See `Screen.camera_mm`."""
        bezel_mm = -CAMERA_ON_TOP_MM[1]
        side_x_mm = screen.width_mm / 2 + bezel_mm
        return {
            CameraPosition.ABOVE: CAMERA_ON_TOP_MM,
            CameraPosition.BELOW: (0, screen.height_mm + bezel_mm),
            CameraPosition.LEFT: (-side_x_mm, screen.height_mm / 2),
            CameraPosition.RIGHT: (side_x_mm, screen.height_mm / 2),
        }[self]
