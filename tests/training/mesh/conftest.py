import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def tflite_directory():
    """MediaPipe 0.10.21's .tflite files; see models/face_mesh.md."""
    if not os.environ.get("FOVEATE_TFLITE"):
        pytest.skip("FOVEATE_TFLITE is not set")
    return Path(os.environ["FOVEATE_TFLITE"])
