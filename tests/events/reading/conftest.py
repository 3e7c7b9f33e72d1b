import pytest

from foveate.events.events import Events
from foveate.events.reading import aedat4, hdf5, raw_evt2, raw_evt3, recording, source, text
from support.event_files import FORMATS, make_random_events, to_rows


@pytest.fixture
def small_blocks(monkeypatch):
    """Reduce block sizes, so that a few hundred events cross many block boundaries."""
    for module in (source, recording, hdf5, aedat4, raw_evt2, raw_evt3):
        monkeypatch.setattr(module, "BLOCK_EVENT_COUNT", 50)
    monkeypatch.setattr(recording, "_REORDER_EVENT_COUNT", 50)
    monkeypatch.setattr(text, "_BLOCK_CHARACTER_COUNT", 1000)


@pytest.fixture
def make_events():
    return make_random_events


@pytest.fixture
def write_events(tmp_path):
    def write_event_file(name, events):
        if name == "evt3.raw":
            pytest.importorskip("evt3")
        FORMATS[name][0](tmp_path / name, events)
        return tmp_path / name

    return write_event_file


@pytest.fixture(params=FORMATS)
def event_file(request, small_blocks, make_events, write_events):
    """A file in each format, whose clock overflows in the middle, and the events in it."""
    events = make_events(start_us=FORMATS[request.param][1] - 10_000, seed=len(request.param))
    return write_events(request.param, events), events


@pytest.fixture
def list_rows():
    """Convert events, or chunks of them, to a list of (t, x, y, p)."""
    return lambda events: to_rows(events if isinstance(events, Events) else Events.concatenate(list(events)))
