import json
import shutil

import cv2
import numpy as np
import pytest
import torch
from scipy.io import savemat

from foveate import FoveateError, Tracker
from foveate.capture.simulated import SimulatedParticipant
from foveate.core.screen import Screen
from foveate.face.landmarks import LandmarkTracker
from foveate.face.pose import CameraIntrinsics
from foveate.training.gaze.augment import apply_five_fold_shift
from foveate.training.gaze.mpii import read_mpii_examples
from foveate.training.gaze.recordings import find_recordings, select_held_out_people

EYES_MM = np.array([0, -10, 520])  # of the simulated participant


@pytest.fixture(scope="module")
def mpii(tmp_path_factory):
    """The simulated participant in MPIIFaceGaze's published layout, as two people with a gaze bias of 5 cm."""
    directory = tmp_path_factory.mktemp("MPIIFaceGaze")
    screen = Screen(300, 180)
    rng = np.random.default_rng(0)
    participant = SimulatedParticipant(screen, (40, 30))
    landmarks_px = (
        LandmarkTracker()
        .find_landmarks(participant.render_image(0), 0)[[33, 133, 362, 263, 61, 291], :2]
        .ravel()
        .round()
    )
    for person_directory in (directory / "p00", directory / "p01"):
        for name in ("day01", "Calibration"):
            (person_directory / name).mkdir(parents=True)
        savemat(
            person_directory / "Calibration" / "Camera.mat",
            {"cameraMatrix": CameraIntrinsics.from_frame_size(640, 480).matrix},
        )
        lines = []
        for index, point in enumerate(rng.random((40, 2))):
            participant.attention = lambda _, point=point: point
            cv2.imwrite(str(person_directory / f"day01/{index:04}.jpg"), participant.render_image(0))
            values = *(point * (1280, 800)).round(), *landmarks_px, *[0] * 6, *EYES_MM, *screen.to_camera_mm(point)
            lines.append(" ".join(map(str, (f"day01/{index:04}.jpg", *values, "left"))))
        (person_directory / f"{person_directory.name}.txt").write_text("\n".join(lines) + "\n")
    return directory


def run_fine_tuning(run_cli, tmp_path, *data_options):
    options = ("--steps", 40, "--batch-size", 32, "--classifier-steps", 10, "--cores", 1, "--work", tmp_path / "work")
    result = run_cli("train", "gaze", *data_options, *options, "-o", tmp_path / "tuned.onnx")
    assert result.returncode == 0, result.stderr
    report = json.loads(result.stdout)
    initial_error_deg, final_error_deg = (report[name] for name in ("left_out_error_before_deg", "left_out_error_deg"))
    assert final_error_deg["yaw"] + final_error_deg["pitch"] < 0.7 * (
        initial_error_deg["yaw"] + initial_error_deg["pitch"]
    )
    tracker = Tracker((480, 270), model=tmp_path / "tuned.onnx")
    participant = SimulatedParticipant(tracker.screen)
    assert [
        tracker.process(participant.render_image(0, is_closed), is_closed).valid for is_closed in (False, True)
    ] == [True, False]
    return report


def test_mpii_is_split_by_person_and_the_error_falls_on_the_held_out_person(run_cli, mpii, tmp_path):
    report = run_fine_tuning(run_cli, tmp_path, "--mpii", mpii)
    assert (report["recorded_frames"], report["left_out"]) == (80, ["mpii-p01"])
    assert report["eye_branch"].startswith("frozen")


def test_sessions_are_labeled_by_their_tasks(run_cli, recorded_session, tmp_path):
    """One recording under two participant codes verifies that labels and images are paired correctly."""
    for code in ("A", "B"):
        header_path = shutil.copytree(recorded_session.path, tmp_path / "sessions" / code) / "session.json"
        header_path.write_text(json.dumps(json.loads(header_path.read_text()) | {"participant": code}))
    report = run_fine_tuning(run_cli, tmp_path, "--sessions", tmp_path / "sessions", "--leave-out", "a")
    assert report["left_out"] == ["a"]


def test_a_split_needs_a_training_person_and_a_test_person(mpii):
    recordings = find_recordings(None, mpii)
    for leave_out, cause in ((["mpii-p00", "mpii-p01"], "two people or more"), (["nobody"], "no participant 'nobody'")):
        with pytest.raises(FoveateError, match=cause):
            select_held_out_people(recordings, leave_out)


def test_a_truncated_line_is_reported_with_its_number(mpii, tmp_path):
    annotations_path = shutil.copytree(mpii / "p00", tmp_path / "p00") / "p00.txt"
    annotations_path.write_text("day01/0000.jpg 1 2 3")
    with pytest.raises(FoveateError, match=r"p00\.txt: line 1"):
        list(read_mpii_examples(annotations_path, 56, print))


def test_five_fold_gives_each_eye_five_positions_and_does_not_shift_the_face():
    torch.manual_seed(0)
    crops = torch.zeros(200, 3, 56, 56)
    crops[:, :, 28, 28] = 1
    positions = apply_five_fold_shift(crops).flatten(2).argmax(2)
    assert positions[:, 0].unique().tolist() == [28 * 56 + 28]
    eye_positions = {divmod(position, 56) for position in positions[:, 1:].flatten().tolist()}
    assert eye_positions == {(28, 28), (26, 26), (26, 30), (30, 26), (30, 30)}


def test_the_weights_never_replace_a_profile(run_cli, mpii, tmp_path):
    np.savez(tmp_path / "me.npz", header="")
    result = run_cli("train", "gaze", "--mpii", mpii, "--work", tmp_path, "-o", tmp_path / "me.onnx")
    assert (result.returncode, "me.npz: exists" in result.stderr) == (1, True)


def test_an_exported_data_set_gives_the_labels_of_its_session(run_cli, recorded_session, tmp_path):
    header_path = shutil.copytree(recorded_session.path, tmp_path / "study" / "A") / "session.json"
    header_path.write_text(json.dumps(json.loads(header_path.read_text()) | {"consent": "share_face"}))
    assert run_cli("export", tmp_path / "study", "--format", "mpiifacegaze", "-o", tmp_path / "data").returncode == 0
    from_session, from_export = (
        [example["angles_rad"] for example in recording.read_examples(56, lambda *_: None)]
        for recording in find_recordings(tmp_path / "study", tmp_path / "data")
    )
    percentiles = [np.nanpercentile(angles, (5, 95), axis=0) for angles in (from_session, from_export)]
    assert np.degrees(np.abs(percentiles[0] - percentiles[1])).max() < 1
