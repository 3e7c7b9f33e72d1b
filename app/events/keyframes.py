"""Keyframe selection. While the eye is stationary, consecutive windows contain nearly the same events, so only
the keyframes are passed to the network. The others reuse the preceding keyframe's estimate."""

from .windows import Window

# A window is a keyframe if the number of events that entered or left since the last keyframe reaches either threshold.
CHANGED_EVENT_COUNT = 600
CHANGED_EVENT_FRACTION = 0.8
MAX_KEYFRAME_INTERVAL = 5  # steps


class KeyframeSelector:
    def __init__(self) -> None:
        self._keyframe: Window | None = None

    def select_window(self, window: Window) -> bool:
        """Return whether `window` is a keyframe. An empty window never is."""
        if not len(window.events) or (self._keyframe and _is_similar(self._keyframe, window)):
            return False
        self._keyframe = window
        return True


def _is_similar(keyframe: Window, window: Window) -> bool:
    start_shift = window.event_offset - keyframe.event_offset
    end_shift = start_shift + len(window.events) - len(keyframe.events)
    threshold = min(CHANGED_EVENT_COUNT, CHANGED_EVENT_FRACTION * len(window.events))
    return window.index - keyframe.index < MAX_KEYFRAME_INTERVAL and abs(start_shift) + abs(end_shift) < threshold
