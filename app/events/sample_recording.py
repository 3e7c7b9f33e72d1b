"""The path of the bundled recording, which `foveate train sample-eye` simulated."""

from importlib.resources import files
from pathlib import Path

SAMPLE_RECORDING_PATH = Path(str(files("foveate.assets") / "simulated_eye.h5"))
