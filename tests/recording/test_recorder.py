import hashlib
import os
import sys
import threading
import time
from contextlib import contextmanager
from itertools import islice

import av
import cv2
import numpy as np
import pytest

from foveate import FoveateError, Recorder, open_session
from foveate.calibration.profile import load_profile
from foveate.capture import camera
from foveate.capture.simulated import SimulatedParticipant
from foveate.core import power
from foveate.core.clock import SimulatedClock
from foveate.core.screen import Screen
from foveate.recording import face_video, write_queue
from foveate.recording.protocol import DriftCheck, FreeViewing, Images, Tasks
from foveate.session import schema
from foveate.session.footage import include_untracked_frames, read_session_frames
from foveate.session.schema import EventKind, TaskRole
from foveate.session.video_writer import VideoWriter
from foveate.targets.tasks import PointsTask
from support.videos import write_video


def read_video_times_s(session):
    with av.open(session.video_path) as container:
        return np.array([float(packet.pts * packet.time_base) for packet in container.demux() if packet.size])


def wait_until(predicate, timeout_s=60):
    deadline_s = time.monotonic() + timeout_s
    while not predicate():
        assert time.monotonic() < deadline_s
        time.sleep(0.01)


@pytest.fixture
def make_recorder(tmp_path, screen):
    def create_recorder(source=None, **options):
        source = source or SimulatedParticipant(screen, clock=SimulatedClock(), frame_rate_hz=10)
        return Recorder(tmp_path / "session", source=source, screen_mm=(480, 270), **options)

    return create_recorder


@pytest.fixture
def make_camera(monkeypatch, screen):
    """A factory of cameras that are unplugged after `frame_count` frames."""

    def create_camera(frame_count):
        participant = SimulatedParticipant(screen)
        remaining_indices = iter(range(frame_count))

        class FakeCapture:
            isOpened = set = release = lambda *_: True

            def get(self, _):
                return 0

            def grab(self):
                time.sleep(0.06)
                return next(remaining_indices, None) is not None

            def retrieve(self):
                return True, participant.render_image(time.perf_counter())[:479, :639]

        monkeypatch.setattr(cv2, "VideoCapture", lambda *_: FakeCapture())
        monkeypatch.setattr(camera, "FRAME_TIMEOUT_S", 0.3)
        return camera.Camera("Desk Cam", 0)

    @contextmanager
    def keep_display_awake():
        create_camera.is_display_awake = True
        yield
        create_camera.is_display_awake = False

    create_camera.is_display_awake = False
    monkeypatch.setattr(power, "keep_display_awake", keep_display_awake)
    return create_camera


def test_the_video_has_every_frame_at_its_exact_time(recorded_session):
    session = recorded_session
    assert session.is_finished
    assert session.gaze["frame"].to_list() == list(range(len(session.time_s)))
    video_times_s = read_video_times_s(session)
    assert video_times_s == pytest.approx(np.arange(len(video_times_s)) / 15, abs=2e-5)
    assert video_times_s == pytest.approx(include_untracked_frames(session).time_s, abs=2e-5)
    header = session.header
    assert (header.camera, header.frame_px, header.simulated) == ("Simulated participant", (640, 480), True)
    blinks = session.gaze.filter(valid=0)
    assert set(blinks["reason"]) == {"eyes_closed"}
    assert blinks["x"].null_count() == blinks["raw_y"].null_count() == len(blinks) > 0


def test_blocks_are_logged_in_order_with_their_targets_and_images(recorded_session, image_directory):
    session = recorded_session
    assert [trial.stimulus for trial in session.trials] == ["2 &lt;é.png", "10.JPG", "Free viewing"]
    square_trial = session.trials[0]
    assert square_trial.span.end_s - square_trial.span.event.time_s == pytest.approx(1.2, abs=0.01)
    assert square_trial.screen_rect == pytest.approx((0.21875, 0, 0.5625, 1))
    assert square_trial.media_path.read_bytes() == (image_directory / "2 &lt;é.png").read_bytes()
    task_rows = session.gaze[session.get_spans(EventKind.TASK)[0].get_rows(session.time_s)]
    assert len(task_rows.select("target_x", "target_y").unique()) == 9
    assert task_rows["target_settled"].mean() == pytest.approx(0.55 / 1.3, abs=0.08)
    assert session.gaze[square_trial.span.get_rows(session.time_s)]["target_x"].is_null().all()


def test_all_markers_within_one_frame_are_stored_verbatim(recorded_session):
    texts = ["=1+1", "<script>alert(1)</script>", "../x", 'two\nlines, "quoted"\tand é']
    assert [marker.name for marker in recorded_session.filter_events(EventKind.MARKER)] == texts


def test_drift_correction_puts_the_next_check_on_target(recorded_session):
    first_check, second_check = recorded_session.filter_events(EventKind.DRIFT_CHECK)
    assert (first_check.name, second_check.name) == ("corrected", "on target")
    assert first_check.error_deg > 2.5 > 1 > second_check.error_deg
    assert load_profile(recorded_session.path / first_check.file).calibrator.name == "offset"


def test_a_fixation_elsewhere_is_not_corrected_as_drift(make_recorder):
    with make_recorder() as recorder:
        recorder.source.attention = lambda _: np.array([0.02, 0.5])
        recorder.source.follow_timeline = lambda _: None
        recorder.run(DriftCheck(top_up=True))
    assert recorder.tracker.profile is None
    assert "too far off" in open_session(recorder.path).filter_events(EventKind.DRIFT_CHECK)[0].name


def test_a_tasks_role_is_stored_whatever_its_title(make_recorder):
    task = PointsTask(kind="points", title="My check", purpose="validation", dwell_s=1, points=((0.5, 0.5),))
    with make_recorder() as recorder:
        recorder.source.frame_rate_hz = 2
        recorder.run(Tasks(task))
    session = open_session(recorder.path)
    assert (len(session.get_task_spans(TaskRole.VALIDATION)), session.get_task_spans(TaskRole.CALIBRATION)) == (1, [])


def test_a_video_is_recorded_without_drops_and_no_face_is_stored_by_default(run_cli, video_directory, tmp_path):
    result = run_cli("record", "--source", video_directory / "face.avi", "--seconds", 100, "-o", tmp_path / "s")
    assert result.returncode == 0, result.stderr
    session = open_session(tmp_path / "s")
    assert len(session.time_s) >= 51  # the last three images are identical
    assert session.gaze["dropped"].sum() == 0
    assert session.interval_s == pytest.approx(0.1, abs=1e-4)
    assert not session.gaze["valid"][-1]
    assert session.header.screen_assumed
    assert sorted(path.name for path in session.path.iterdir()) == ["events.jsonl", "gaze.csv", "session.json"]


def test_a_long_video_is_recorded_to_its_end_and_tasks_are_refused(run_cli, screen, image_directory, tmp_path):
    images = map(SimulatedParticipant(screen).render_image, range(6))
    video = write_video(tmp_path / "long.mp4", images, times_ms=range(0, 180_000, 30_000))
    assert run_cli("record", "--source", video, "-o", tmp_path / "s").returncode == 0
    session = open_session(tmp_path / "s")
    assert (session.time_s[-1], session.is_finished) == (150, True)
    for option in (("--task", "nine-points"), ("--images", image_directory)):
        result = run_cli("record", "--source", video, *option, "-o", tmp_path / "refused")
        assert (result.returncode, "cannot see" in result.stderr, (tmp_path / "refused").exists()) == (1, True, False)


def test_an_existing_session_is_never_overwritten(run_cli, recorded_session):
    path = recorded_session.path

    def hash_files():
        return {file: hashlib.sha256(file.read_bytes()).digest() for file in path.rglob("*.*")}

    expected = hash_files()
    for command in (
        ("record", "--source", "demo", "--seconds", 1, "-o", path),
        ("retrack", path, "-o", path),
        ("export", path, "-o", path / "gaze.csv"),
        ("track", recorded_session.video_path, "--screen-mm", "480x270", "-o", path / "gaze.csv"),
    ):
        result = run_cli(*command)
        assert (result.returncode, "never overwrit" in result.stderr) == (1, True), result.stderr
    assert hash_files() == expected


def test_an_unplugged_camera_raises_and_loses_nothing(make_recorder, make_camera):
    recorder = make_recorder(make_camera(12), video=True)
    with pytest.raises(FoveateError, match=r"Desk Cam: .*unplugged"), recorder:
        wait_until(lambda: make_camera.is_display_awake)
        with pytest.raises(FoveateError, match="would not see"):
            recorder.run(DriftCheck())
        recorder.run(FreeViewing(60))
    wait_until(lambda: not make_camera.is_display_awake)
    session = open_session(recorder.path)
    assert "unplugged" in session.ending
    assert len(list(read_session_frames(session))) == len(session.time_s)
    assert len(read_video_times_s(session)) == 12


def test_a_camera_without_frames_leaves_no_session(make_recorder, make_camera):
    with pytest.raises(FoveateError, match="Desk Cam"), (recorder := make_recorder(make_camera(0))):
        pass
    assert not recorder.path.exists()


def test_untracked_frames_are_counted_and_stored_in_the_video(make_recorder, screen):
    source = SimulatedParticipant(screen)
    captured_times_s = []
    stream_frames = source.stream_frames
    source.stream_frames = lambda: (
        captured_times_s.append(frame.time_s) or frame for frame in islice(stream_frames(), 25)
    )
    recorder = make_recorder(source, video=True)
    track_frame = recorder.tracker.track

    def track_slowly(*arguments):
        expected_count = min(25, len(captured_times_s) + 4)
        wait_until(lambda: len(captured_times_s) >= expected_count)
        return track_frame(*arguments)

    recorder.tracker.track = track_slowly
    with recorder:
        recorder.run(FreeViewing(60))
    session = open_session(recorder.path)
    assert session.gaze["dropped"].sum() > len(session.time_s)
    complete_session = include_untracked_frames(session)
    assert complete_session.time_s == pytest.approx(np.subtract(captured_times_s, captured_times_s[0]), abs=1e-5)
    assert complete_session.gaze.filter(reason="not_tracked").height == 25 - len(session.time_s)
    frames = {frame.time_s: frame.image_bgr for frame in read_session_frames(complete_session)}
    assert len(frames) == 25
    assert [np.array_equal(frames[frame.time_s], frame.image_bgr) for frame in read_session_frames(session)] == [
        True
    ] * len(session.time_s)
    with pytest.raises(FoveateError, match="has ended"):
        recorder.mark("too late")


def test_a_stalled_encoder_is_reported_and_every_row_keeps_its_frame(make_recorder, screen, monkeypatch):
    resume_event = threading.Event()
    write_frame = VideoWriter.write_frame
    monkeypatch.setattr(VideoWriter, "write_frame", lambda *arguments: resume_event.wait() and write_frame(*arguments))
    monkeypatch.setattr(face_video, "MAX_BACKLOG_BYTES", 10 * 640 * 480 * 3)
    with make_recorder(SimulatedParticipant(screen), video=True) as recorder:
        writer = recorder.session_recorder.writer
        wait_until(lambda: writer.discarded_video_frame_count > 2)
        resume_event.set()
        stalled_count = writer.frame_count
        wait_until(lambda: writer.frame_count > stalled_count + 1)
    session = open_session(recorder.path)
    assert "The face video lacks" in session.filter_events(EventKind.NOTE)[0].name
    assert len(list(read_session_frames(session))) == len(session.time_s)


def test_files_are_synchronized_during_the_recording_off_the_calling_thread(make_recorder, monkeypatch):
    sync_thread_by_inode = {}
    monkeypatch.setattr(write_queue, "SYNC_INTERVAL_S", 0)
    monkeypatch.setattr(
        os, "fsync", lambda fd: sync_thread_by_inode.update({os.fstat(fd).st_ino: threading.current_thread()})
    )
    with make_recorder(video=True) as recorder:
        recorder.run(FreeViewing(0.6))
        paths = [recorder.path / name for name in ("gaze.csv", "events.jsonl", "face.mp4")]
        wait_until(lambda: all(path.exists() and path.stat().st_ino in sync_thread_by_inode for path in paths))
    assert threading.current_thread() not in sync_thread_by_inode.values()


def test_a_marker_on_another_clock_is_refused(make_recorder):
    with make_recorder() as recorder:
        assert recorder.latest.valid
        for time_s in (time.time(), -1e6, float("nan")):
            with pytest.raises(FoveateError):
                recorder.mark("x", time_s)
        recorder.mark("x", recorder.latest.time_s)
    assert [marker.time_s for marker in open_session(recorder.path).filter_events(EventKind.MARKER)] == [0]


def test_a_session_with_over_100_mb_of_markers_opens(make_recorder):
    with make_recorder() as recorder:
        for _ in range(101):
            recorder.mark("x" * 1_000_000)
    assert len(open_session(recorder.path).filter_events(EventKind.MARKER)) == 101
    (recorder.path / "events.jsonl").unlink()


def test_recording_stops_at_the_size_limit_of_the_reader(make_recorder, monkeypatch):
    monkeypatch.setattr(schema, "MAX_FILE_BYTES", 10_000)
    with pytest.raises(FoveateError, match="has reached the limit"), make_recorder() as recorder:
        wait_until(lambda: (recorder.path / "gaze.csv").stat().st_size)
        for _ in range(4):
            recorder.mark("x" * 3000)
    assert len(open_session(recorder.path).filter_events(EventKind.MARKER)) == 3


def test_an_invalid_duration_is_refused():
    with pytest.raises(FoveateError, match="duration"):
        FreeViewing(float("nan"))


def test_an_image_that_is_rewritten_for_each_trial_is_stored_each_time(make_recorder, tmp_path):
    with make_recorder() as recorder:
        for gray_level in (10, 200, 10):
            cv2.imwrite(str(tmp_path / "trial.png"), np.full((8, 8), gray_level, np.uint8))
            recorder.stimulus(gray_level, tmp_path / "trial.png")
            (tmp_path / "trial.png").unlink()
    paths = [trial.media_path for trial in open_session(recorder.path).trials]
    assert [cv2.imread(str(path)).max() for path in paths] == [10, 200, 10]
    assert len(set(paths)) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="other file systems require Unicode names")
def test_an_image_with_a_latin_1_name_is_shown(make_recorder, image_directory, tmp_path):
    (tmp_path / "images").mkdir()
    (tmp_path / "images" / os.fsdecode(b"caf\xe9.jpg")).write_bytes((image_directory / "10.JPG").read_bytes())
    with make_recorder() as recorder:
        recorder.run(Images(tmp_path / "images", 0.2))
    assert [trial.stimulus for trial in open_session(recorder.path).trials] == ["caf\\xe9.jpg"]


def test_uncalibrated_gaze_accounts_for_the_camera_position(tmp_path):
    median_ys = []
    for camera_mm in ((0, -10), (0, 200)):
        source = SimulatedParticipant(Screen(340, 190, camera_mm), clock=SimulatedClock(), frame_rate_hz=10)
        source.attention = lambda _: np.array([0.5, 0.9])
        with Recorder(tmp_path / str(camera_mm), source=source, screen_mm=(340, 190), camera_mm=camera_mm) as recorder:
            recorder.run(FreeViewing(0.5))
        median_ys.append(open_session(recorder.path).gaze["raw_y"].median())
    assert median_ys[1] == pytest.approx(median_ys[0], abs=0.25)
