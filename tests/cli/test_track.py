import csv
import errno
import io
import shutil
from dataclasses import replace
from statistics import fmean

import numpy as np
import pytest

from foveate import Tracker
from foveate.calibration.profile import load_profile
from foveate.calibration.store import ProfileStore
from foveate.capture.simulated import SimulatedParticipant
from foveate.capture.video import VideoFile
from foveate.core import directories
from foveate.targets.target_file import TargetFile
from foveate.tracking import offline, video_job
from support.videos import write_video

SIZE = ("--screen-mm", "480x270")
RIDGE = ("--calibrator", "ridge")
EARLIER_OUTPUT = "frame,time_s,x,y,valid,reason,on_screen\n0,0,0.5,0.5,1,,1\n"


def read_rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def read_files(directory):
    return {path: path.read_bytes() for path in directory.iterdir()}


def get_raw_gaze(rows):
    return np.array([[float(row["raw_x"] or "nan"), float(row["raw_y"] or "nan")] for row in rows])


@pytest.fixture
def working_directory(video_directory, tmp_path, monkeypatch):
    """The current directory, with a copy of face.avi and targets.csv."""
    shutil.copytree(video_directory, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="module")
def images(screen):
    participant = SimulatedParticipant(screen)
    return [participant.render_image(index / 4) for index in range(12)]


@pytest.fixture
def track_video(run_cli, tmp_path):
    def run_track(path, *options):
        result = run_cli("track", path, *SIZE, *options, "-o", tmp_path / "out.csv")
        assert result.returncode == 0, result.stderr
        return read_rows(tmp_path / "out.csv"), result.stderr

    return run_track


def test_calibrating_tracking_and_reusing_the_profile(track_video, video_directory, tmp_path, monkeypatch):
    video = video_directory / "face.avi"
    profile = tmp_path / "me.npz"
    rows, stderr = track_video(
        video, "--calibration", video_directory / "targets.csv", *RIDGE, "--save-profile", profile
    )
    assert f"{video}: Kept 45 of 45" in stderr
    assert f"Held-out error: {load_profile(profile).held_out_error_cm:.1f} cm" in stderr
    assert list(rows[0])[:4] == ["frame", "time_s", "x", "y"]
    assert [(int(row["frame"]), float(row["time_s"])) for row in rows] == [
        (index, pytest.approx(index / 10)) for index in range(53)
    ]
    assert (float(rows[49]["x"]), float(rows[49]["y"])) == pytest.approx((0.3, 0.7), abs=0.06)
    assert [rows[52][name] for name in ("x", "y", "valid", "reason")] == ["", "", "0", "no_face"]
    assert track_video(video, "--profile", profile)[0] == rows
    assert sorted(path.name for path in tmp_path.iterdir()) == ["me.npz", "out.csv"]

    monkeypatch.setattr(directories, "DATA_DIRECTORY", tmp_path)
    ProfileStore(tmp_path / "profiles").save(replace(load_profile(profile), name="Sam"))
    assert track_video(video, "--profile", "Sam")[0] == rows


def test_targets_by_time_equal_targets_by_frame(track_video, working_directory):
    lines = [f"{int(row['frame']) / 10},{row['x']},{row['y']}" for row in read_rows(working_directory / "targets.csv")]
    (working_directory / "timed.csv").write_text("\n".join(["time_s,x,y", *lines]))
    by_time, by_frame = (
        track_video("face.avi", "--calibration", name, *RIDGE)[0] for name in ("timed.csv", "targets.csv")
    )
    assert by_time == by_frame


def test_a_truncated_video_is_reported_and_no_row_depends_on_a_later_frame(track_video, video_directory, tmp_path):
    content = (video_directory / "face.avi").read_bytes()
    (tmp_path / "cut.avi").write_bytes(content[: len(content) // 2])
    expected, _ = track_video(video_directory / "face.avi")
    rows, stderr = track_video(tmp_path / "cut.avi")
    assert "could be read" in stderr
    assert len(rows) > 21
    assert rows[:-1] == expected[: len(rows) - 1]  # the last frame is itself truncated


def test_a_late_calibration_observes_the_video_twice_instead_of_caching_it(video_directory, monkeypatch):
    monkeypatch.setattr(offline, "MAX_CACHED_FRAME_COUNT", 5)
    targets = TargetFile(video_directory, dict.fromkeys(range(45, 50), (0.3, 0.7)))
    observed_indices = []
    samples, observations = offline.collect_calibration_samples(
        VideoFile(video_directory / "face.avi"), Tracker((480, 270)), targets, observed_indices.append
    )
    assert samples.time_s == pytest.approx(np.arange(45, 50) / 10)
    assert [observation.time_s for _, observation in observations] == pytest.approx(np.arange(53) / 10)
    assert observed_indices.count(0) == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.mp4", *SIZE], "absent.mp4: no such file"),
        (["x" * 300, *SIZE], "no such file"),
        (["targets.csv", *SIZE], "targets.csv: is not a video"),
        (["face.avi", "--screen-mm", "big"], "'big' is not a width"),
        (["face.avi", "--screen-mm", "48x27"], "millimetres"),
        (["face.avi"], "--screen-mm"),
        (["face.avi", *SIZE, "--calibration", "late.csv"], "late.csv: names frame 900"),
        (["face.avi", *SIZE, "--calibration", "late-time.csv"], "late-time.csv: has a target at 90 s"),
        (["face.avi", *SIZE, "--calibration", "faceless.csv"], "no face was seen"),
        (["face.avi", *SIZE, "--calibration", "targets.csv", "--calibrator", "svr"], "svr"),
        (["face.avi", *SIZE, "--calibration", "targets.csv", "--save-profile", "face.avi"], "would destroy face.avi"),
        (["face.avi", *SIZE, "--calibration", "targets.csv", "--save-profile", "late.csv"], "late.csv: exists"),
        (["face.avi", *SIZE, "--profile", "targets.csv"], "targets.csv: is not a Foveate profile"),
        (["face.avi", *SIZE, "--profile", "Nobody"], "Nobody: no such file, and no saved profile"),
        (["face.avi", *SIZE, "--model", "targets.csv"], "targets.csv: is not an ONNX model"),
    ],
)
def test_invalid_input_gives_a_one_line_error_and_changes_no_file(run_cli, working_directory, arguments, cause):
    (working_directory / "late.csv").write_text("frame,x,y\n900,0.5,0.5")
    (working_directory / "late-time.csv").write_text("time_s,x,y\n90,0.5,0.5")
    (working_directory / "faceless.csv").write_text("frame,x,y\n51,0.5,0.5")
    (working_directory / "out.csv").write_text(EARLIER_OUTPUT)
    expected = read_files(working_directory)
    result = run_cli("track", *arguments, "-o", "out.csv")
    assert result.returncode != 0
    assert len(result.stderr.splitlines()) == 1
    assert cause in result.stderr
    assert read_files(working_directory) == expected


def test_a_foreign_file_is_replaced_only_with_force(run_cli, images, tmp_path):
    videos = [write_video(tmp_path / name, images[:1]) for name in ("a.mp4", "b.mp4")]
    (tmp_path / "b.csv").write_text("frame,time_s,x,y\n0,0,0.5,0.5")
    expected = read_files(tmp_path)
    for arguments in ([*videos, "-o", tmp_path], [videos[0], "-o", videos[1]], [videos[0], "-o", tmp_path / "b.csv"]):
        assert "--force" in run_cli("track", *arguments, *SIZE).stderr
    assert read_files(tmp_path) == expected
    assert run_cli("track", videos[0], *SIZE, "-o", tmp_path / "b.csv", "--force").returncode == 0
    assert read_rows(tmp_path / "b.csv")[0]["valid"] == "1"


def test_a_full_disk_keeps_the_earlier_profile_and_table(run_cli, working_directory, monkeypatch):
    def fail_to_write(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(video_job, "encode_rows", fail_to_write)
    (working_directory / "me.npz").write_text("an earlier profile")
    (working_directory / "out.csv").write_text(EARLIER_OUTPUT)
    expected = read_files(working_directory)
    options = ("--calibration", "targets.csv", *RIDGE, "--save-profile", "me.npz", "--force")
    result = run_cli("track", "face.avi", *SIZE, *options, "-o", "out.csv")
    assert result.stderr == "foveate: out.csv: cannot be written: No space left on device\n"
    assert read_files(working_directory) == expected


def test_a_dash_writes_to_standard_output(run_cli, images, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = run_cli("track", write_video(tmp_path / "a.mp4", images[:3]), *SIZE, "-o", "-")
    assert [row["frame"] for row in csv.DictReader(io.StringIO(result.stdout))] == ["0", "1", "2"]
    assert [path.name for path in tmp_path.iterdir()] == ["a.mp4"]


def test_the_mirrored_option_gives_the_gaze_of_the_unmirrored_video(track_video, images, tmp_path):
    expected, _ = track_video(write_video(tmp_path / "a.avi", images[:4]))
    rows, _ = track_video(write_video(tmp_path / "b.avi", [image[:, ::-1] for image in images[:4]]), "--mirrored")
    assert get_raw_gaze(rows) == pytest.approx(get_raw_gaze(expected), abs=0.02)


def test_repeated_and_frozen_frames_keep_their_rows_and_have_no_gaze(track_video, images, tmp_path):
    expected, _ = track_video(write_video(tmp_path / "a.avi", images[:4]))
    duplicated_images = [images[min(index // 2, 3)] for index in range(24)]
    rows, stderr = track_video(write_video(tmp_path / "b.avi", duplicated_images, 20))
    assert [int(row["frame"]) for row in rows] == list(range(24))
    assert [row["reason"] for row in rows[:8]] == ["", "repeated"] * 4
    assert {(row["x"], row["reason"]) for row in rows[18:]} == {("", "frozen_image")}
    assert get_raw_gaze(rows[:8:2]) == pytest.approx(get_raw_gaze(expected), abs=0.02)
    assert "24 frames, 4 with gaze" in stderr


def test_the_target_of_a_repeated_frame_labels_its_original_once(images, tmp_path):
    video = VideoFile(write_video(tmp_path / "a.avi", [images[index // 2] for index in range(6)], 20))
    targets = TargetFile(tmp_path, {1: (0.1, 0.1), 2: (0.5, 0.5), 3: (0.5, 0.5), 5: (0.9, 0.9)})
    samples, _ = offline.collect_calibration_samples(video, Tracker((480, 270)), targets, lambda _: None)
    assert samples.time_s == pytest.approx([0, 0.1, 0.2])
    assert samples.targets[:, 0] == pytest.approx([0.1, 0.5, 0.9])


@pytest.mark.parametrize("quarter_turns", [1, 2, 3])
def test_a_rotated_video_without_a_tag_has_no_gaze(track_video, images, tmp_path, quarter_turns):
    rows, _ = track_video(write_video(tmp_path / "a.avi", [np.rot90(image, quarter_turns) for image in images[:3]]))
    assert {(row["valid"], row["reason"]) for row in rows} == {("0", "image_rotated")}


def test_a_real_person_is_tracked_to_three_centimetres(run_cli, real_data, tmp_path):
    case = real_data / "webcam" / "p7-random"
    output = tmp_path / "out.csv"
    run_cli(
        "track", case / "video.mp4", "--calibration", case / "calibration.csv", "--screen-mm", "594x333", "-o", output
    )
    rows = read_rows(output)
    errors_cm = [
        np.hypot(59.4 * (float(truth["x"]) - float(row["x"])), 33.3 * (float(truth["y"]) - float(row["y"])))
        for truth in read_rows(case / "truth.csv")
        for row in [rows[int(truth["frame"])]]
    ]
    assert fmean(errors_cm) < 3


@pytest.mark.parametrize("kind", ["gray", "portrait", "rotation tag", "variable rate", "truncated", "faceless"])
def test_unusual_videos(track_video, images, tmp_path, kind):
    def configure_stream(stream):
        if kind == "gray":
            stream.cctx.pix_fmt = "gray"
        elif kind == "rotation tag":
            stream.set_display_rotation(90)

    transform = {
        "portrait": lambda image: image[:, 180:460],
        "rotation tag": lambda image: np.rot90(image, -1),
        "faceless": np.zeros_like,
    }.get(kind, np.asarray)
    times_ms = np.cumsum([0, *np.resize([40, 180, 66] if kind == "variable rate" else 100, 11)])
    path = write_video(
        tmp_path / "my vidéo.mp4",
        map(transform, images),
        times_ms=times_ms,
        configure=configure_stream,
        options={"g": "1"},
        container_options={"movflags": "faststart"},
    )
    if kind == "truncated":
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    rows, stderr = track_video(path)
    assert [1000 * float(row["time_s"]) for row in rows] == pytest.approx(times_ms[: len(rows)])
    assert ("could be read" in stderr) == (len(rows) < 12) == (kind == "truncated")
    assert {row["valid"] for row in rows} == {"0" if kind == "faceless" else "1"}
    assert kind == "faceless" or max(abs(float(row["head_roll_deg"])) for row in rows) < 5
