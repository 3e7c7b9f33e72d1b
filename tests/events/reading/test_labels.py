import h5py
import numpy as np
import pytest

from foveate.core.errors import FoveateError
from foveate.events.events import Events
from foveate.events.reading import find_labels, open_recording, read_labels, write_labels


@pytest.fixture
def recording(make_events, write_events):
    return open_recording(write_events("own.h5", make_events(count=400, start_us=5000)))


@pytest.mark.parametrize("name", ["label.txt", "own_label.txt", "own_labels.csv"])
def test_written_labels_are_found(tmp_path, recording, name):
    assert find_labels(recording) is None
    write_labels(tmp_path / name, np.array([[10.25, 20], [-3, 40.5]]), np.array([False, True]))
    labels = find_labels(recording)
    assert labels.time_s.tolist() == [0, 0.01]
    assert labels.points_px.tolist() == [[10.25, 20], [-3, 40.5]]
    assert labels.closed.tolist() == [False, True]


def test_a_generic_name_is_ignored_among_several_recordings(tmp_path, recording):
    (tmp_path / "label.txt").write_text("(1, 2, 0)\n")
    (tmp_path / "other.h5").touch()
    assert find_labels(recording) is None


@pytest.mark.parametrize(
    "text",
    [
        "(10.5, 20, 0)\r\n\r\n(30, 40, 1)",
        "\ufeff10,5;20;0\n30;40;1\n",
        '"(10.5"," 20"," 0)"\n"(30"," 40"," 1)"\n',
        "\uff0810.5, 20, 0\uff09\n(30, 40, 1)\n",
        "2024-01-02 12:00\n10.5 20 0\n30 40 1\n",
        "10,5 20 0\n30 40 1\n",
        "Left eye\nClosed\tY\tX\nFALSE\t20\t10.5\nTRUE\t40\t30\n",
        "time_s,x,y,closed\n0,10.5,20,0\n0.01,30,40,1\n",
    ],
)
def test_equivalent_tables_give_the_same_labels(tmp_path, recording, text):
    (tmp_path / "a.txt").write_bytes(text.encode())
    labels = read_labels(tmp_path / "a.txt", recording)
    assert labels.time_s.tolist() == [0, 0.01]
    assert labels.points_px.tolist() == [[10.5, 20], [30, 40]]
    assert labels.closed.tolist() == [False, True]


@pytest.mark.parametrize("placeholder", ["0,0", "-1.0,-1.0"])
def test_a_placeholder_position_occupies_its_time_and_is_omitted(tmp_path, recording, placeholder):
    (tmp_path / "a.txt").write_text(f"0,20\n{placeholder}\n30,30\n")
    labels = read_labels(tmp_path / "a.txt", recording)
    assert labels.time_s.tolist() == [0, 0.02]
    assert labels.points_px.tolist() == [[0, 20], [30, 30]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "has no labels"),
        ("x,y\n", "has no labels"),
        ("(1, 2, 0)\n(nan, 2, 0)\n", "line 2: column 1"),
        ("(nan, nan, 1)\n", "has no labels"),
        ("1 2\n\n\n\n3 4\n", "line 2: starts 3 blank lines"),
        ("0 10 20\n1 11 21\n", "other than 0 and 1"),
        ("1O 20\n11 21\n", "line 1: column 1"),
        ("0 10 20 0\n", "has 4 columns"),
        ("t,x,y\n0,1,2\n", "name it time_s"),
        ("(600, 400, 0)\n", "outside the sensor"),
    ],
)
def test_invalid_labels_name_the_cause(tmp_path, recording, text, cause):
    (tmp_path / "a.txt").write_text(text)
    with pytest.raises(FoveateError, match=f"a.txt: .*{cause}"):
        read_labels(tmp_path / "a.txt", recording)


@pytest.mark.parametrize("directory", ["data", "labels"])
def test_seet_labels_follow_the_frames_and_are_scaled(tmp_path, directory):
    for name in ("data", "labels"):
        (tmp_path / name).mkdir()
    with h5py.File(tmp_path / "data/1.h5", "w") as file:
        file["events"] = np.array([[1000, 239, 179, 1]], np.uint32)
        file["frame_ts"] = np.array([0, 6000], np.uint64)
    path = tmp_path / directory / "1.txt"
    path.write_text("320 240\n160.0 120.0\n")
    recording = open_recording(tmp_path / "data/1.h5")
    labels = find_labels(recording)
    assert labels.time_s.tolist() == [-0.001, 0.005]
    assert labels.points_px.tolist() == [[120, 90], [60, 45]]
    assert not labels.closed.any()
    path.write_text("320 240\n" * 8)
    with pytest.raises(FoveateError, match=r"has 8 labels, but 1\.h5 has 2 frames"):
        find_labels(recording)


@pytest.mark.parametrize("row", [",,", ",,1", "(nan, nan, 1)", "NA,NA,NA"])
@pytest.mark.parametrize("header", ["", "x,y,closed\n"])
def test_rows_without_a_position_keep_later_labels_at_their_times(tmp_path, recording, header, row):
    (tmp_path / "a.txt").write_text(f"{header}{row}\n1,2,0\n{row}\n3,4,0\n,,\n")
    labels = read_labels(tmp_path / "a.txt", recording)
    assert labels.time_s.tolist() == [0.01, 0.03]
    assert labels.points_px.tolist() == [[1, 2], [3, 4]]


@pytest.fixture
def eye_recording(write_events):
    """Two seconds of events around (200, 150)."""
    x, y = np.random.default_rng(0).normal((200, 150), 25, (5001, 2)).round().T
    return open_recording(write_events("own.h5", Events.from_arrays(400 * np.arange(5001), x, y, x > 0)))


@pytest.mark.parametrize("rate_hz", [20, 100, 200])
def test_the_label_rate_is_inferred_from_the_duration(tmp_path, eye_recording, rate_hz):
    (tmp_path / "a.txt").write_text("200 150\n" * (2 * rate_hz + 1))
    assert read_labels(tmp_path / "a.txt", eye_recording).time_s[[1, -1]].tolist() == [1 / rate_hz, 2]


def test_an_unusual_label_count_needs_a_rate(tmp_path, eye_recording):
    (tmp_path / "a.txt").write_text("200 150\n" * 150)
    with pytest.raises(FoveateError, match=r"150 labels for the 2\.00 s .*--label-rate"):
        read_labels(tmp_path / "a.txt", eye_recording)
    assert read_labels(tmp_path / "a.txt", eye_recording, rate_hz=75).time_s[75] == 1


@pytest.mark.parametrize("row", ["46.2 34.6", "0.58 0.58", "92 69"])
def test_labels_on_another_scale_are_refused(tmp_path, eye_recording, row):
    (tmp_path / "a.txt").write_text(f"{row}\n" * 200)
    with pytest.raises(FoveateError, match="convert them to pixels of the 346x260 sensor"):
        read_labels(tmp_path / "a.txt", eye_recording)
