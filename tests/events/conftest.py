import pytest

from foveate.events.events import Events
from foveate.events.reading import open_recording
from foveate.events.sample_recording import SAMPLE_RECORDING_PATH


@pytest.fixture(scope="session")
def sample_events():
    return Events.concatenate(list(open_recording(SAMPLE_RECORDING_PATH).chunks()))
