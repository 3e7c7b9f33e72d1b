import numpy as np
import pytest

from foveate import FoveateError, open_session
from foveate.capture.simulated import DEMO_BIAS_MM, SimulatedParticipant
from foveate.recording.import_log import read_log
from foveate.recording.import_manifest import read_manifest
from foveate.session.study import open_study
from support.videos import write_video

SCREEN_PX = (1600, 900)
CALIBRATION_POINTS = [(x, y) for y in (100, 450, 800) for x in (150, 800, 1450)]
LOG_HEADER = "start_s,end_s,type,name,x,y"
MANIFEST_HEADER = "participant,video,log,screen_px,screen_mm"


def write_lines(path, *lines, encoding="utf-8"):
    path.write_text("\n".join(lines) + "\n", encoding)
    return path


@pytest.fixture(scope="module")
def upload_directory(tmp_path_factory, screen):
    """A variable-rate WebM of nine targets, a validation target, and trials with gaze at the left and the right."""
    directory = tmp_path_factory.mktemp("uploads")
    points = np.array([*CALIBRATION_POINTS, (500, 600), (300, 450), (1300, 450)]) / SCREEN_PX
    participant = SimulatedParticipant(screen, DEMO_BIAS_MM)
    participant.attention = lambda time_s: points[int(max(0, time_s))]
    participant.blinks = False
    times_ms = np.arange(0, 12_000, 160) + np.random.default_rng(0).integers(0, 30, 75)
    times_ms[0] = 0
    write_video(directory / "video.webm", map(participant.render_image, times_ms / 1000), times_ms=times_ms)
    targets = [f"{index},{index + 1},calibration,,{x},{y},," for index, (x, y) in enumerate(CALIBRATION_POINTS)]
    other_rows = ["9,10,validation,,500,600,,", "10,11,trial,10.JPG,,,left,=1+1", "11,12,trial,b,,,,"]
    write_lines(directory / "log.csv", f"{LOG_HEADER},condition,note", *targets, *other_rows)
    (directory / "damaged.webm").write_text("not a video")
    return directory


def test_import_keeps_every_frame_and_one_failure_stops_no_other(run_cli, upload_directory, image_directory, tmp_path):
    manifest_path = write_lines(
        upload_directory / "manifest.csv",
        f"{MANIFEST_HEADER},age,Condition",
        "P1,damaged.webm,log.csv,1600x900,480x270,20,",
        "P2,log.csv,log.csv,large,480x270,21,",
        "../P3,video.webm,log.csv,1600x900,480x270,22,control",
    )
    command = "import", manifest_path, "-o", tmp_path / "study", "--jobs", 1, "--stimuli", image_directory
    result = run_cli(*command)
    assert result.returncode == 1
    assert all(text in result.stderr for text in ("damaged.webm: is not a video", "line 3: screen_px", "2 of 3"))
    assert [path.name for path in (tmp_path / "study/sessions").iterdir()] == ["P3"]

    study = open_study(tmp_path / "study")
    ((session, (left, right)),) = study.read_sessions(*study.participants)
    assert (len(session.time_s), session.is_finished, session.header.attributes) == (75, True, {"age": "22"})
    assert session.header.validation.accuracy_cm < 2.5
    assert (left.condition, left.attributes, right.condition) == ("left", {"note": "=1+1"}, "control")
    assert (left.media_path.exists(), right.media_path) == (True, None)
    median_xs = [session.gaze["x"][trial.span.get_rows(session.time_s)].median() for trial in (left, right)]
    assert median_xs == pytest.approx([300 / 1600, 1300 / 1600], abs=0.08)
    assert not session.mask_held_out_rows()[session.time_s < 9].any()

    assert "../P3: already imported" in run_cli(*command).stderr
    manifest_path.write_text(manifest_path.read_text().replace("480x270", "500x280"))
    assert "from other files" in run_cli(*command).stderr


@pytest.mark.parametrize(
    ("end_s", "expected"), [(600, "times must be in seconds"), (9, "the later trials have no gaze")]
)
def test_a_log_longer_than_its_video_is_reported(run_cli, screen, tmp_path, end_s, expected):
    write_video(tmp_path / "video.mp4", map(SimulatedParticipant(screen).render_image, range(3)), rate_hz=2)
    write_lines(tmp_path / "log.csv", LOG_HEADER, "0,1,trial,a,,", f"5,{end_s},trial,b,,")
    manifest_path = write_lines(tmp_path / "manifest.csv", MANIFEST_HEADER, "P1,video.mp4,log.csv,1600x900,480x270")
    result = run_cli("import", manifest_path, "-o", tmp_path / "study")
    assert expected in result.stderr
    if end_s == 600:
        assert (result.returncode, (tmp_path / "study").exists()) == (1, False)
    else:
        session = open_session(tmp_path / "study/sessions/P1")
        assert (len(session.trials), session.is_finished) == (2, False)


def test_a_log_from_a_spreadsheet_gives_the_same_rows(tmp_path):
    original_path = write_lines(tmp_path / "a.csv", LOG_HEADER, "0,1.5,calibration,,1200.5,90", "1.5,3,trial,é 1,,")
    lines = "Export", "Type;Name;X;Y;Start (s);End (s)", "Trial;é\u00a01;;;1,5;3", "", "CALIBRATION;;1200,5;90;0;1,5"
    resaved_path = write_lines(tmp_path / "b.csv", *lines, encoding="utf-16")
    expected = [(0, 1.5, "calibration", "", (1200.5 / 1600, 0.1)), (1.5, 3, None, "é 1", None)]
    for path in (original_path, resaved_path):
        assert [
            (row.start_s, row.end_s, row.role, row.name, row.point) for row in read_log(path, SCREEN_PX).rows
        ] == expected


def test_the_reaction_time_is_excluded_but_sparse_frames_and_paths_are_kept(tmp_path):
    rows = "0,2,calibration,,100,100", "2,2.1,calibration,,200,100", "3,4,calibration,,300,100"
    log = read_log(write_lines(tmp_path / "log.csv", LOG_HEADER, *rows), SCREEN_PX)
    frames = [(0.5, 0.6), (0.8, 0.9), (2, 2.03), (3, 3.1), (3, 4)]
    assert [log.label_frame(*times_s).target[2] for times_s in frames] == [False, True, True, False, True]
    assert [log.label_frame(time_s, 9).target for time_s in (-1, 2.5, 4)] == [None] * 3


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("2,1,trial,a,,", "line 3: end_s 1 is not after"),
        ("0.5,2,trial,a,,", "line 3: overlaps line 2"),
        ("1,2,fixation,a,,", "line 3: type is 'fixation'"),
        ("1,2,trial,,,", "line 3: name is empty"),
        ("1,2,calibration,,,", "line 3: x is empty"),
        ("1,2,validation,,1900,5", "line 3: x is 1900, outside the range 0 to 1600"),
        ('1,2,validation,,"1,200",5', "line 3: x 1,200 could be"),
        ("1799085820,1799085821,trial,a,,", "line 3: start_s is 1799085820, past the limit"),
        ("1,2,calibration,,0.5,0.5", "every x and y is between 0 and 1"),
    ],
)
def test_an_invalid_log_names_the_line_and_the_cause(tmp_path, row, expected):
    with pytest.raises(FoveateError, match=f"log.csv: {expected}"):
        read_log(write_lines(tmp_path / "log.csv", LOG_HEADER, "0,1,trial,a,,", row), SCREEN_PX)


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("p1,b.webm,a.webm,1600x900,480x270", "same participant as line 2"),
        ("P2,a.webm,a.webm,1600x900,480x270", "same video as line 2"),
        (",b.webm,a.webm,1600x900,480x270", "participant is empty"),
        ("P2,c.webm,a.webm,1600x900,480x270", "c.webm: no such file"),
        ("P2,b.webm,a.webm,1600x900,48x27", "screen_mm: a screen of 48x27 mm is implausible"),
        ("P2,b.webm,a.webm,900x1600,480x270", "differ in aspect ratio"),
    ],
)
def test_an_invalid_manifest_row_names_the_line_and_the_cause(tmp_path, row, expected):
    for name in ("a.webm", "b.webm"):
        (tmp_path / name).touch()
    path = write_lines(tmp_path / "manifest.csv", MANIFEST_HEADER, "P1,a.webm,a.webm,1600x900,480x270", row)
    (entry,), (error,) = read_manifest(path)
    assert entry.participant == "P1"
    assert "manifest.csv: line 3: " in str(error)
    assert expected in str(error)
