"""macOS's camera permission. OpenCV waits only 0.1 s for the user's answer, so it must be granted before opening."""

import importlib
from enum import IntEnum

from ..core.clock import Clock
from ..core.errors import FoveateError

PROMPT_TIMEOUT_S = 120.0
_POLL_INTERVAL_S = 0.1


class AuthorizationStatus(IntEnum):
    """The values of AVAuthorizationStatus."""

    NOT_DETERMINED = 0
    RESTRICTED = 1
    DENIED = 2
    AUTHORIZED = 3


def request_macos_permission() -> AuthorizationStatus:
    """Show the system prompt if the user has not answered it, and return the current status without waiting."""
    status = _get_authorization_status()
    if status is AuthorizationStatus.NOT_DETERMINED:
        framework = importlib.import_module("AVFoundation")
        framework.AVCaptureDevice.requestAccessForMediaType_completionHandler_(
            framework.AVMediaTypeVideo, lambda is_granted: None
        )
    return status


def wait_for_macos_permission(camera_name: str, clock: Clock) -> None:
    """Return when access is granted. Raises FoveateError if it is denied, or the prompt times out."""
    deadline_s = clock.now_s() + PROMPT_TIMEOUT_S
    status = request_macos_permission()
    while status is AuthorizationStatus.NOT_DETERMINED and clock.now_s() < deadline_s:
        clock.sleep(_POLL_INTERVAL_S)
        status = _get_authorization_status()
    if status is not AuthorizationStatus.AUTHORIZED:
        raise FoveateError(
            f"{camera_name}: camera access was not granted; allow it in System Settings, Privacy & Security, Camera"
        )


def _get_authorization_status() -> AuthorizationStatus:
    framework = importlib.import_module("AVFoundation")  # cv2-enumerate-cameras installs it on macOS
    return AuthorizationStatus(framework.AVCaptureDevice.authorizationStatusForMediaType_(framework.AVMediaTypeVideo))
