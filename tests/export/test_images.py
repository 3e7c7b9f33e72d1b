from xml.etree import ElementTree

import av
import numpy as np
import pytest
from PIL import Image

from foveate.export import raster, replay
from support.analysis import HALVES, LEFT_POINT, RIGHT_POINT, STIMULUS_COLORS, write_areas


@pytest.fixture(autouse=True)
def reduce_output_size(monkeypatch):
    monkeypatch.setattr(raster, "IMAGE_LONG_SIDE_PX", 480)
    monkeypatch.setattr(replay, "VIDEO_LONG_SIDE_PX", 320)


def read_frames(path):
    with av.open(path) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


def get_pixel(image, point):
    return image[round(point[1] * image.shape[0]), round(point[0] * image.shape[1])].astype(int)


def has_gaze_marker(frame, point):
    """Every stimulus has a uniform colour."""
    row, column = round(point[1] * frame.shape[0]), round(point[0] * frame.shape[1])
    return bool(np.ptp(frame[row - 18 : row + 18, column - 18 : column + 18, 1]) > 80)


def test_a_directory_gets_one_group_heatmap_per_stimulus(export, biased_study):
    directory = export(biased_study, "heatmap", name="images")
    assert sorted(path.name for path in directory.iterdir()) == ["blue-png_heatmap.png", "red-png_heatmap.png"]
    image = np.asarray(Image.open(directory / "red-png_heatmap.png"))
    assert get_pixel(image, (0.1, 0.8)).tolist() == list(STIMULUS_COLORS["red.png"])
    assert get_pixel(image, LEFT_POINT)[1] > get_pixel(image, RIGHT_POINT)[1] > 60


def test_a_scanpath_is_vector_graphics_in_which_names_are_escaped(export, biased_study):
    triangle = {"stimulus": "*", "name": "<a>&\x01", "shape": "polygon", "points": [[0, 0], [1, 0], [1, 1]]}
    write_areas(biased_study / "areas.json", [triangle, HALVES[0] | {"shape": "ellipse"}])
    root = ElementTree.parse(export(biased_study, "scanpath", "--participant", "P1", "--trial", 1, name="a.svg"))
    centers = [
        (float(circle.get("cx")) / 1000, float(circle.get("cy")) / 562.5) for circle in root.iterfind(".//{*}circle")
    ]
    assert np.array(centers) == pytest.approx(np.array([LEFT_POINT, RIGHT_POINT]), abs=1e-3)
    assert [len(root.findall(f".//{{*}}{tag}")) for tag in ("polygon", "ellipse", "image")] == [1, 1, 1]
    assert "<a>&\ufffd" in [text.text for text in root.iterfind(".//{*}text")]
    image = np.asarray(Image.open(export(biased_study, "scanpath", "--participant", "P1", "--trial", 1, name="a.png")))
    assert has_gaze_marker(image, LEFT_POINT)


def test_stimuli_with_similar_names_get_separate_files_inside_the_directory(export, write_session):
    events = [{"time_s": index, "kind": "stimulus", "name": name} for index, name in enumerate(("../a", "A", "a?"))]
    session = write_session(np.arange(30) / 10, np.full((30, 2), 0.5), events)
    directory = export(session.path, "scanpath", "--image-format", "svg", name="images")
    assert len({path.name.lower() for path in directory.glob("*.svg")}) == 3


def test_a_sessions_replay_follows_the_stimuli_and_shows_no_gaze_while_it_is_missing(export, biased_study):
    frames = read_frames(export(biased_study / "P4", "replay", name="replay.mp4"))
    assert len(frames) == 8 * 30
    for index, name in ((30, "red.png"), (90, "blue.png")):
        assert get_pixel(frames[index], (0.2, 0.8)) == pytest.approx(STIMULUS_COLORS[name], abs=12)
    assert [has_gaze_marker(frames[index], RIGHT_POINT) for index in (5, 30, 65)] == [True, False, True]


def test_a_group_replay_aligns_the_trials_at_their_onsets(export, biased_study):
    frames = read_frames(export(biased_study, "replay", "--stimulus", "blue.png", name="replay.mp4"))
    assert len(frames) == 2 * 30
    assert [has_gaze_marker(frames[15], point) for point in (LEFT_POINT, RIGHT_POINT)] == [True, False]
    assert [has_gaze_marker(frames[55], point) for point in (LEFT_POINT, RIGHT_POINT)] == [False, True]


def test_a_video_stimulus_plays_from_its_onset(export, biased_study, write_session):
    events = [{"time_s": 1, "kind": "stimulus", "name": "film", "file": "film.mp4"}]
    session = write_session(np.arange(40) / 10, np.full((40, 2), 0.5), events)
    (session.path / "stimuli").mkdir(exist_ok=True)
    export(biased_study / "P4", "replay", name="film.mp4").move_into(session.path / "stimuli")
    frames = read_frames(export(session.path, "replay", "--trial", 1, name="replay.mp4"))
    for index, name in ((57, "red.png"), (62, "blue.png")):
        assert get_pixel(frames[index], (0.2, 0.8)) == pytest.approx(STIMULUS_COLORS[name], abs=20)
