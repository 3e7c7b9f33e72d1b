"""Records one monitor's content during free viewing, as the background of its replay."""

import math
import os
import threading
from contextlib import closing
from itertools import count
from typing import TYPE_CHECKING

import cv2
import numpy as np

from ..core.arrays import Array
from ..core.errors import FoveateError
from ..session.file_names import STIMULI
from ..session.video_writer import VideoWriter

if TYPE_CHECKING:
    from .session_recorder import SessionRecorder

FRAME_INTERVAL_S = 0.2
MAX_WIDTH_PX = 1280
_recording_numbers = count(1)


class ScreenGrabber:
    """Use it on the thread that created it. `monitor` is as in `RecordingOptions`."""

    def __init__(self, monitor: int | tuple[int, int]) -> None:
        import mss

        self._capture = mss.MSS()
        regions = self._capture.monitors[1:]  # the first is the union of all monitors
        if isinstance(monitor, int):
            self._region = regions[monitor - 1]
        else:
            self._region = min(regions, key=lambda region: math.dist((region["left"], region["top"]), monitor))

    def grab_image(self) -> Array:
        image_bgr = np.asarray(self._capture.grab(self._region))[..., :3]
        scale = min(1.0, MAX_WIDTH_PX / image_bgr.shape[1])
        return cv2.resize(image_bgr, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)

    def close(self) -> None:
        self._capture.close()


def check_screen_capture() -> None:
    """Raise FoveateError if the screen cannot be recorded."""
    if os.environ.get("XDG_SESSION_TYPE") == "wayland":  # XWayland returns black images without an error
        raise FoveateError("the screen cannot be recorded on Wayland; use an X11 session, or turn screen recording off")
    try:
        with closing(ScreenGrabber(1)) as grabber:
            grabber.grab_image()
    except Exception as error:  # each platform's back end has its own exception types
        raise FoveateError(f"the screen cannot be recorded: {error}") from error


class ScreenRecording:
    """Records in the background, for `duration_s` or until `recorder` closes. The video's time zero is `onset_s`."""

    def __init__(self, recorder: SessionRecorder, onset_s: float, duration_s: float) -> None:
        self.file_name = f"screen-{next(_recording_numbers)}.mp4"
        self._recorder = recorder
        self._onset_s = onset_s
        self._duration_s = duration_s
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run_recording, daemon=True)
        self._thread.start()
        recorder.resources.callback(self._stop)

    def _stop(self) -> None:
        self._stopping.set()
        self._thread.join()

    def _run_recording(self) -> None:
        try:
            with closing(ScreenGrabber(self._recorder.options.monitor)) as grabber:
                self._record_frames(grabber)
        except Exception as error:  # the gaze recording continues
            self._recorder.add_note(f"The screen recording failed, and the rest of it is missing: {error}")

    def _record_frames(self, grabber: ScreenGrabber) -> None:
        directory = self._recorder.path / STIMULI
        directory.mkdir(exist_ok=True)
        image = grabber.grab_image()
        written_s = 0.0
        with closing(VideoWriter(directory / self.file_name, (image.shape[1], image.shape[0]))) as writer:
            writer.write_frame(image, written_s)
            while not self._stopping.wait(FRAME_INTERVAL_S):
                elapsed_s = self._recorder.clock.now_s() - self._onset_s
                if elapsed_s >= self._duration_s:
                    return
                if elapsed_s > written_s + FRAME_INTERVAL_S / 2:
                    written_s = elapsed_s
                    writer.write_frame(grabber.grab_image(), written_s)
