"""The loaders here follow the published descriptions of the two layouts, and use none of the exporter's code."""

import json
import shutil

import cv2
import numpy as np
import pytest
from scipy.io import loadmat

from foveate import Recorder, open_session
from foveate.capture.simulated import SimulatedParticipant
from foveate.core.clock import SimulatedClock
from foveate.export.face_data_set import assign_splits
from foveate.recording.protocol import Tasks
from foveate.session.footage import read_session_frames
from foveate.targets.tasks import PointsTask
from support.analysis import read_rows

TARGETS = ((0.1, 0.1), (0.9, 0.2), (0.8, 0.9), (0.2, 0.8))
TARGETS_PX = {(round(1920 * x), round(1080 * y)) for x, y in TARGETS}


@pytest.fixture(scope="module")
def face_session(tmp_path_factory, screen):
    path = tmp_path_factory.mktemp("faces") / "session"
    source = SimulatedParticipant(screen, clock=SimulatedClock(), frame_rate_hz=8)
    with Recorder(path, source=source, screen_mm=(480, 270), screen_px=(1920, 1080), video=True) as recorder:
        recorder.run(Tasks(PointsTask(kind="points", title="Corners", dwell_s=1.5, points=TARGETS)))
    return open_session(path)


@pytest.fixture
def add_session(face_session, tmp_path):
    def copy_session(name, **header_fields):
        path = shutil.copytree(face_session.path, tmp_path / "study" / name)
        header = json.loads((path / "session.json").read_text()) | {"participant": name, "consent": "share_face"}
        (path / "session.json").write_text(json.dumps(header | header_fields))
        return path

    return copy_session


def read_json(directory, name):
    return json.loads((directory / f"{name}.json").read_text())


def test_mpiifacegaze_has_consistent_labels_landmarks_and_calibration(export, add_session):
    root = export(add_session("A"), "mpiifacegaze")
    lines = [line.split() for line in (root / "p00" / "p00.txt").read_text().splitlines()]
    assert {len(line) for line in lines} == {28}
    assert {line[27] for line in lines} <= {"left", "right"}
    values = np.array([line[1:27] for line in lines], float)
    assert set(map(tuple, values[:, :2])) == TARGETS_PX
    camera, pose, size = (
        loadmat(root / f"p00/Calibration/{name}.mat") for name in ("Camera", "monitorPose", "screenSize")
    )
    mm_per_px = size["width_mm"].item() / size["width_pixel"].item()
    on_screen_mm = np.column_stack([values[:, :2] * mm_per_px, np.zeros(len(values))])
    expected_mm = on_screen_mm @ cv2.Rodrigues(pose["rvecs"])[0].T + pose["tvecs"].T
    assert values[:, 23:26] == pytest.approx(expected_mm, abs=0.2)
    landmarks_px = values[:, 2:14].reshape(-1, 6, 2)
    center = values[:, 20:23] @ camera["cameraMatrix"].T
    assert center[:, :2] / center[:, 2:] == pytest.approx(landmarks_px.mean(1), abs=2)
    assert (np.diff(landmarks_px[:, :4, 0]) > 0).all()
    assert np.abs(values[:, 14:17]).max() < 0.5  # the simulated head faces the camera
    image = cv2.imread(str(root / "p00" / lines[-1][0]))
    assert image.shape == (480, 640, 3)
    assert image[:, :100].max() == image[:, -100:].max() == 0  # the background is masked

    (sheet,) = read_rows(root / "data_sheet.csv")
    rejected_count = sum(int(count) for name, count in sheet.items() if name.startswith("rejected_"))
    assert int(sheet["usable"]) == len(lines) == len(list(root.rglob("*.jpg"))) >= 12
    assert int(sheet["frames"]) == len(lines) + rejected_count + int(sheet["unlabelled"])
    assert int(sheet["rejected_reaction_time"]) >= 4 * 5
    assert float(sheet["screen_coverage"]) == 4 / 40


def test_gazecapture_has_boxes_around_the_eyes_and_only_people_who_consented(run_cli, add_session, tmp_path):
    add_session("yes")
    add_session("unasked", consent=None)
    add_session("withdrew")
    add_session("withdrew later", participant="withdrew", consent="analysis", started="2040-01-01T00:00:00Z")
    add_session("assumed", screen_assumed=True)
    result = run_cli("export", tmp_path / "study", "--format", "gazecapture", "-o", tmp_path / "out")
    assert result.stderr.count("no consent") == 3
    assert [row["participant"] for row in read_rows(tmp_path / "out" / "data_sheet.csv")] == ["yes"]
    (subject,) = (path for path in (tmp_path / "out").iterdir() if path.is_dir())
    names, dots, info = (read_json(subject, name) for name in ("frames", "dotInfo", "info"))
    assert (info["TotalFrames"], info["Dataset"], names[1]) == (len(names), "train", "00001.jpg")
    assert set(zip(dots["XPts"], dots["YPts"], strict=True)) == TARGETS_PX
    assert (dots["XCam"][0], dots["YCam"][0], dots["DotNum"][-1]) == pytest.approx((-19.2, -3.7, 3))
    face, left, right, grid = (
        np.array([read_json(subject, name)[key] for key in "XYWH"])[:, -1]
        for name in ("appleFace", "appleLeftEye", "appleRightEye", "faceGrid")
    )
    assert left[0] > right[0]  # the person's left eye is on the image's right
    assert grid[:2] - 1 == pytest.approx(25 * face[:2] / (640, 480), abs=0.5)
    crop = cv2.imread(str(subject / "frames" / names[-1]), cv2.IMREAD_GRAYSCALE)[face[1] :, face[0] :]
    for x, y, width, height in (left, right):
        eye = crop[y : y + height, x : x + width]
        assert eye[height // 3 : -height // 3, width // 4 : -width // 4].min() < np.median(eye) / 2  # the pupil


def test_a_reference_labels_the_frames_instead_of_the_targets(export, add_session, face_session):
    path = add_session("A")
    reference = np.column_stack([face_session.time_s, face_session.get_columns("target_x", "target_y") + 0.01])
    np.savetxt(
        path / "reference.csv", reference[np.isfinite(reference[:, 1])], "%.5f", ",", header="time_s,x,y", comments=""
    )
    root = export(path, "gazecapture")
    assert {round(x - 19.2) for x in read_json(root / "00000", "dotInfo")["XPts"]} == {x for x, _ in TARGETS_PX}
    assert read_rows(root / "data_sheet.csv")[0]["labelled_by_target"] == "0"


def test_a_video_that_is_mirrored_relative_to_its_labels_is_flipped(export, add_session, face_session):
    path = add_session("A")
    face_session.gaze.with_columns(target_x=1 - face_session.gaze["target_x"]).write_csv(path / "gaze.csv")
    root = export(path, "gazecapture")
    first_x_px = read_json(root / "00000", "dotInfo")["XPts"][0]
    image = cv2.imread(str(root / "00000/frames/00000.jpg"))
    original_images = np.array([frame.image_bgr for frame in read_session_frames(face_session)])
    assert first_x_px == round(1920 * (1 - TARGETS[0][0]))
    flipped_error, original_error = (
        min(cv2.absdiff(image, candidate)[200:320, 260:380].mean() for candidate in candidates)
        for candidates in (original_images[:, :, ::-1], original_images)
    )
    assert flipped_error < original_error / 2


def test_only_an_earlier_export_is_replaced_and_nothing_of_it_remains(export, run_cli, add_session, tmp_path):
    path = add_session("A")
    root = export(path, "gazecapture")
    (root / "00000" / "notes.txt").write_text("mine")
    result = run_cli("export", path, "--format", "mpiifacegaze", "-o", root, "--force")
    assert (result.returncode, "notes.txt" in result.stderr) == (1, True)
    (root / "00000" / "notes.txt").unlink()
    export(path, "mpiifacegaze")
    assert [entry.name for entry in root.iterdir() if entry.is_dir()] == ["p00"]
    assert not list(tmp_path.glob(".foveate*"))


def test_without_consent_nothing_is_written(run_cli, face_session, tmp_path):
    result = run_cli("export", face_session.path, "--format", "mpiifacegaze", "-o", tmp_path / "out", "--force")
    assert (result.returncode, "no consent" in result.stderr, (tmp_path / "out").exists()) == (1, True, False)


@pytest.mark.parametrize(("person_count", "expected"), [(1, (1, 0, 0)), (3, (1, 1, 1)), (20, (17, 1, 2))])
def test_people_are_split_independently_of_their_order(person_count, expected):
    codes = [f"P{index}" for index in range(person_count)]
    splits = assign_splits(codes * 2)
    assert splits == assign_splits(codes[::-1])
    assert tuple(list(splits.values()).count(name) for name in ("train", "val", "test")) == expected
