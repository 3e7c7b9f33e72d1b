"""The bundled ONNX models against the same .tflite files on the latest MediaPipe."""

import json
import os
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from foveate.capture.simulated import SimulatedParticipant
from foveate.face.detector import FULL_RANGE, SHORT_RANGE, FaceDetector
from foveate.face.mesh import MESH_INPUT_PX, FaceMesh

FACE_COUNT = 4  # each image array contains this many faces, then one image of noise
FRAME_PX = (640, 480)
MESH_OUTPUTS = ("mesh", "lips", "left_eye", "right_eye", "left_iris", "right_iris", "face_logit")


def generate_images(participant, size_px, scale_range, max_shift_px):
    rng = np.random.default_rng(0)
    images = []
    for time_s in range(FACE_COUNT):
        transform = cv2.getRotationMatrix2D((320, 240), rng.uniform(-15, 15), rng.uniform(*scale_range))
        transform[:, 2] += rng.uniform(-max_shift_px, max_shift_px, 2) + np.divide(size_px, 2) - (320, 240)
        images.append(cv2.warpAffine(participant.render_image(time_s), transform, size_px))
    return np.stack([*images, rng.integers(0, 256, images[0].shape, np.uint8)])


@pytest.fixture(scope="module")
def images(screen):
    participant = SimulatedParticipant(screen)
    return {
        "frames": generate_images(participant, FRAME_PX, (0.8, 1.1), 60),
        "patches": generate_images(participant, (MESH_INPUT_PX, MESH_INPUT_PX), (0.55, 0.7), 8),
    }


@pytest.fixture(scope="module")
def expected(images, tflite_directory, tmp_path_factory):
    """MediaPipe installs a second cv2, so it has its own directory and process. That process has no network."""
    if not os.environ.get("FOVEATE_MEDIAPIPE"):
        pytest.skip("FOVEATE_MEDIAPIPE is not set")
    directory = tmp_path_factory.mktemp("mediapipe")
    np.savez(directory / "images.npz", **images)
    script = Path(__file__).with_name("run_mediapipe.py")
    result = subprocess.run(
        ["unshare", "--map-root-user", "--net", sys.executable, script, tflite_directory, directory / "images.npz"],
        env=os.environ | {"PYTHONPATH": os.environ["FOVEATE_MEDIAPIPE"], "HOME": str(directory)},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize("config", [SHORT_RANGE, FULL_RANGE], ids=lambda config: config.model_name)
def test_a_detector_finds_the_same_faces_and_key_points(images, expected, config):
    faces = list(map(FaceDetector(config), images["frames"]))
    expected_faces = expected[config.model_name]
    assert list(map(len, faces)) == list(map(len, expected_faces))
    assert list(map(len, faces[:FACE_COUNT])) == [1] * FACE_COUNT
    errors_px = np.array(faces[:FACE_COUNT]) - np.array(expected_faces[:FACE_COUNT]) * FRAME_PX
    assert np.abs(errors_px).max() < 1


@pytest.mark.parametrize("index", range(FACE_COUNT))
def test_all_landmarks_but_the_refined_lips_match(images, expected, index):
    outputs = dict(zip(MESH_OUTPUTS, map(np.array, expected["mesh"][index]), strict=True))
    landmarks_px = MESH_INPUT_PX * FaceMesh()(images["patches"][index])
    irises_px = np.concatenate([outputs["left_iris"], outputs["right_iris"]]).reshape(-1, 2)
    assert landmarks_px[468:, :2] == pytest.approx(irises_px, abs=0.01)
    # The refined eye landmarks replace as many of the coarse mesh's, whose depth they keep.
    eyes_px = np.concatenate([outputs["left_eye"], outputs["right_eye"]]).reshape(-1, 2)
    expected_px = outputs["mesh"].reshape(-1, 3)
    refined_indices = np.linalg.norm(eyes_px[:, None] - landmarks_px[:468, :2], axis=2).argmin(1)
    assert len(set(refined_indices)) == len(eyes_px)
    expected_px[refined_indices, :2] = eyes_px
    assert landmarks_px[:468] == pytest.approx(expected_px, abs=0.01)
    assert outputs["face_logit"] > 0


def test_neither_mesh_finds_a_face_in_noise(images, expected):
    assert expected["mesh"][FACE_COUNT][MESH_OUTPUTS.index("face_logit")][0] < 0
    assert FaceMesh()(images["patches"][FACE_COUNT]) is None
