import h5py
import numpy as np
import pytest

from foveate.core.errors import FoveateError
from foveate.events.reading import open_recording


def add_external_link(file, other_path):
    file["events"] = h5py.ExternalLink(other_path, "events")


def add_soft_link(file, other_path):
    file["elsewhere"] = h5py.ExternalLink(other_path, "/")
    file["events"] = h5py.SoftLink("/elsewhere/events")


def add_virtual_dataset(file, other_path):
    layout = h5py.VirtualLayout((600, 4), np.uint32)
    layout[:] = h5py.VirtualSource(other_path, "events", (600, 4))
    file.create_virtual_dataset("events", layout)


def add_external_storage(file, other_path):
    file.create_dataset("events", (10, 4), np.uint32, external=[(other_path, 0, 160)])


@pytest.mark.parametrize("add_reference", [add_external_link, add_soft_link, add_virtual_dataset, add_external_storage])
def test_other_files_are_not_followed(tmp_path, make_events, write_events, add_reference):
    other_path = write_events("seet.h5", make_events())
    with h5py.File(tmp_path / "a.h5", "w") as file:
        add_reference(file, str(other_path))
    with pytest.raises(FoveateError, match="not followed"):
        open_recording(tmp_path / "a.h5")


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("other", [[0, 1, 2, 1]], "no dataset named events"),
        ("events", [1, 2, 3], "neither records"),
        ("events", np.zeros((0, 4)), "has no events"),
        ("events", [[0.5, 1, 2, 1]], "not integer microseconds"),
        ("events", [[np.nan, 1, 2, 1]], "not integer microseconds"),
        ("events", [[0, 65537, 2, 1]], "not integer pixels"),
        ("events", [[10, 20, 5000, 7]], "polarities"),
    ],
)
def test_other_contents_are_refused(tmp_path, name, data, cause):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file[name] = data
    with pytest.raises(FoveateError, match=cause):
        open_recording(tmp_path / "a.h5")


def test_rows_that_were_never_written_are_not_events(tmp_path, list_rows):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("events", (10**9, 4), np.int64, chunks=(2, 2))[:2] = [[5, 1, 2, 1], [6, 3, 4, 0]]
    recording = open_recording(tmp_path / "a.h5")
    assert list_rows(recording.chunks()) == [(5, 1, 2, 1), (6, 3, 4, 0)]
    assert recording.sensor_px == (240, 180)
    assert any("truncated" in note for note in recording.notes)
