"""The user's camera preferences, used by the window, the commands and the API."""

from pydantic import BaseModel, ValidationError

from ..core.directories import DATA_DIRECTORY
from ..core.files import write_text

PREFERENCES_PATH = DATA_DIRECTORY / "cameras.json"


class CameraPreferences(BaseModel):
    """The schema of `PREFERENCES_PATH`. Cameras are identified by their names."""

    preferred: str = ""
    mirrored: list[str] = []


def load_camera_preferences() -> CameraPreferences:
    """Return the stored preferences, or the defaults if the file is missing or invalid."""
    try:
        return CameraPreferences.model_validate_json(PREFERENCES_PATH.read_bytes())
    except OSError, ValidationError:
        return CameraPreferences()


def save_camera_preferences(preferences: CameraPreferences) -> None:
    write_text(PREFERENCES_PATH, preferences.model_dump_json(indent=2))
