import shutil
from pathlib import Path

import numpy as np
import pytest

from foveate import FoveateError
from foveate.analysis.area_catalog import AreaCatalog
from foveate.session.areas import AreaOfInterest, AreaShape, encode_areas, load_areas
from support.analysis import HALVES, LEFT_POINT, analyze, read_rows, write_areas

RELEASED_SESSION = Path(__file__).parents[1] / "fixtures" / "session_v1"
FULL_BOUNDS = {"left": 0, "top": 0, "width": 1, "height": 1}


@pytest.fixture
def session(write_session):
    events = [{"time_s": index, "kind": "stimulus", "name": f"pic{index}.jpg"} for index in range(3)]
    return write_session(np.arange(30) / 10, np.full((30, 2), LEFT_POINT), events)


def test_released_sessions_open_as_a_study_with_their_areas(run_cli, tmp_path):
    shutil.copytree(RELEASED_SESSION, tmp_path / "study" / "a")
    shutil.copytree(RELEASED_SESSION.with_name("session_v1_calibrated"), tmp_path / "study" / "b")
    assert load_areas(RELEASED_SESSION / "areas.json") == [
        AreaOfInterest.from_bounds("grey.png", "Left", (0, 0, 0.5, 1))
    ]
    result = run_cli("export", tmp_path / "study", "--format", "trials", "-o", tmp_path / "trials.csv")
    (row,) = read_rows(tmp_path / "trials.csv")
    assert (row["participant"], row["trial"], row["stimulus"], row["area"]) == ("V1", "1", "grey.png", "Left")
    assert float(row["dwell_s"]) > 0
    assert '"blue.png"' in result.stderr


def test_every_shape_is_stored_and_read_back(tmp_path):
    areas = [
        AreaOfInterest.from_bounds("é", "box", (0.1, 0.2, 0.2, 0.1)),
        AreaOfInterest.from_bounds("*", "oval", (-0.5, 0, 2, 1), AreaShape.ELLIPSE),
        AreaOfInterest("é", "triangle", AreaShape.POLYGON, ((0, 0), (1, 0), (0.5, 1))),
    ]
    (tmp_path / "areas.json").write_bytes(b"\xef\xbb\xbf" + encode_areas(areas))
    assert load_areas(tmp_path / "areas.json") == areas


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"areas": [', "line 1"),
        ("[" * 100_000, "not valid JSON"),
        ("[]", 'key "areas"'),
        ('{"format_version": 99, "areas": []}', "newer Foveate"),
        ('{"areas": [{"stimulus": "a", "name": "n", "left": 0}]}', "needs left, top, width and height"),
        ('{"areas": [{"stimulus": "a", "name": "n", "points": [[0,0],[1,0],[1,1]]}]}', "polygon"),
        ('{"areas": [{"stimulus": "a", "name": "n", "left": NaN, "top": 0, "width": 1, "height": 1}]}', "left"),
        ('{"areas": [{"stimulus": "a", "name": "n", "left": 1, "top": 0, "width": 1e-12, "height": 1}]}', "width"),
    ],
    ids=range(8),
)
def test_the_error_for_an_invalid_file_includes_its_path_and_the_cause(tmp_path, text, cause):
    (tmp_path / "areas.json").write_text(text)
    with pytest.raises(FoveateError, match=f"areas.json: .*{cause}"):
        load_areas(tmp_path / "areas.json")


def test_shape_names_are_case_insensitive(tmp_path):
    (area,) = load_areas(write_areas(tmp_path / "areas.json", [HALVES[0] | {"shape": " Ellipse"}]))
    assert area.shape is AreaShape.ELLIPSE


def test_a_session_opened_individually_uses_the_areas_and_videos_of_its_study(write_session, tmp_path):
    events = [{"time_s": 0, "kind": "stimulus", "name": "film.mp4"}]
    session = write_session([0, 0.1], [LEFT_POINT] * 2, events, name="study/sessions/P01")
    (tmp_path / "study/study.toml").write_text(
        'format_version = 1\n[[steps]]\ntype = "trials"\ntrials = [{stimulus = "film.mp4"}]\n'
    )
    write_areas(tmp_path / "study/areas.json", HALVES)
    analysis = analyze(session.path)
    assert analysis.trials[0].record.media_path.name == "film.mp4"
    assert [area.name for area in analysis.load_area_catalog().get_areas("film.mp4")] == ["left", "right"]


def test_a_duplicate_name_is_rejected(tmp_path):
    with pytest.raises(FoveateError, match=r'2 areas .* "left"'):
        load_areas(write_areas(tmp_path / "areas.json", HALVES * 2))


def test_stimulus_names_match_without_case_or_suffix_and_unmatched_areas_are_reported(run_cli, session, tmp_path):
    patterns = ("pic0.jpg", "Pic1.JPG", "pic2", "pic9.jpg")
    areas = write_areas(tmp_path / "mine.json", [{"stimulus": name, "name": name, **FULL_BOUNDS} for name in patterns])
    result = run_cli("export", session.path, "--format", "areas", "--areas", areas, "-o", tmp_path / "out.csv")
    assert [(row["area"], row["dwell_s"]) for row in read_rows(tmp_path / "out.csv")] == [
        (pattern, "1") for pattern in patterns[:3]
    ]
    assert '"pic9.jpg"' in result.stderr


def test_an_exact_name_takes_precedence(tmp_path):
    entries = [("*", "x"), ("A", "x"), ("b", "y"), ("b.png", "z")]
    path = write_areas(
        tmp_path / "areas.json", [{"stimulus": stimulus, "name": name, **FULL_BOUNDS} for stimulus, name in entries]
    )
    catalog = AreaCatalog.load(path, [], ["a", "A", "b.png", "b.jpg"])
    assert [[area.key for area in catalog.get_areas(name)] for name in catalog.stimulus_names] == [
        [("*", "x")],
        [("A", "x")],
        [("*", "x"), ("b", "y"), ("b.png", "z")],
        [("*", "x"), ("b", "y")],
    ]


@pytest.mark.parametrize("export_format", ["areas", "trials", "report", "heatmap"])
def test_areas_in_pixels_or_percent_are_rejected_and_named_in_the_error(run_cli, session, tmp_path, export_format):
    boxes = {"pixels": (400, 200, 600, 500), "percent": (0, 0, 50, 100), "valid": (0, 0, 1, 1)}
    areas = [
        {"stimulus": "pic0.jpg", "name": name, **dict(zip(FULL_BOUNDS, box, strict=True))}
        for name, box in boxes.items()
    ]
    path = write_areas(tmp_path / "mine.json", areas)
    result = run_cli("export", session.path, "--format", export_format, "--areas", path, "-o", tmp_path / "out")
    assert result.returncode == 1
    assert [name in result.stderr for name in ("mine.json", '"pixels"', '"percent"', '"valid"')] == [True] * 3 + [False]
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("areas", [[], [{"stimulus": "other.png", "name": "x", **FULL_BOUNDS}]])
def test_an_area_table_without_a_matching_area_is_an_error(run_cli, session, tmp_path, areas):
    write_areas(session.path / "areas.json", areas)
    result = run_cli("export", session.path, "--format", "areas", "-o", tmp_path / "out.csv")
    assert (result.returncode, (tmp_path / "out.csv").exists()) == (1, False)
    assert "no area" in result.stderr


def test_session_specific_areas_are_combined_with_the_study_areas(write_session, tmp_path):
    for name, left in (("a", 0), ("b", 0.5), ("c", None)):
        events = [{"time_s": 0, "kind": "stimulus", "name": "face"}]
        session = write_session([0, 0.1], [LEFT_POINT] * 2, events, name, f"study/{name}")
        if left is not None:
            write_areas(session.path / "areas.json", [FULL_BOUNDS | {"stimulus": "face", "name": "own", "left": left}])
    write_areas(tmp_path / "study" / "areas.json", HALVES[:1])
    analysis = analyze(tmp_path / "study")
    catalog = analysis.load_area_catalog()
    left_edges = [
        [area.bounds[0] for area in catalog.get_areas("face", session_analysis.areas_path)]
        for session_analysis in analysis.sessions
    ]
    assert left_edges == [[0, 0], [0, 0.5], [0, 0]]
    single_session_areas = analyze(tmp_path / "study" / "b").load_area_catalog().get_areas("face")
    assert [area.name for area in single_session_areas] == ["left", "own"]
