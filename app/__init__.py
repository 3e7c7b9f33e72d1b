"""Foveate: real-time gaze tracking with an ordinary webcam."""

import os
import sys
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from .core.errors import FoveateError

if TYPE_CHECKING:
    from .recording.recorder import Recorder
    from .session.reader import open_session
    from .tracking.sample import GazeSample
    from .tracking.tracker import Tracker

__all__ = ["FoveateError", "GazeSample", "Recorder", "Tracker", "open_session"]

# These libraries read their settings once, when they are first imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("OPENCV_VIDEOIO_MSMF_ENABLE_HW_TRANSFORMS", "0")  # speeds up opening a camera on Windows
os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")  # we report failures ourselves
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")

# Several wheels need the Visual C++ runtime, which Windows may lack, and which Qt's wheel contains.
if sys.platform == "win32" and (_shiboken := find_spec("shiboken6")) and _shiboken.submodule_search_locations:
    os.add_dll_directory(_shiboken.submodule_search_locations[0])

_MODULES = {
    "GazeSample": ".tracking.sample",
    "Recorder": ".recording.recorder",
    "Tracker": ".tracking.tracker",
    "open_session": ".session.reader",
}


def __getattr__(name: str) -> Any:
    """Import on first use: `--help` and worker processes need neither ONNX Runtime nor Polars."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
