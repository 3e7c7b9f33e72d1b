import shutil

import cv2
import numpy as np

from foveate.capture.simulated import SimulatedParticipant
from foveate.face.detector import FULL_RANGE, SHORT_RANGE, FaceDetector
from foveate.face.mesh import MESH_INPUT_PX, FaceMesh
from foveate.training.mesh.convert import DETECTOR_FILE_NAMES, MESH_FILE_NAME


def test_the_command_reproduces_the_bundled_mesh_and_detectors(run_cli, tflite_directory, screen, tmp_path):
    assert run_cli("train", "mesh", "--source", tflite_directory, "-o", tmp_path / "mesh.onnx").returncode == 0
    frame = SimulatedParticipant(screen).render_image(0)
    patch = cv2.resize(frame[90:390, 170:470], (MESH_INPUT_PX,) * 2)
    np.testing.assert_allclose(FaceMesh(tmp_path / "mesh.onnx")(patch), FaceMesh()(patch), atol=1e-5)
    for config in (SHORT_RANGE, FULL_RANGE):
        (key_points,) = FaceDetector(config, tmp_path / f"{config.model_name}.onnx")(frame)
        np.testing.assert_allclose(key_points, FaceDetector(config)(frame)[0], atol=1e-3)


def test_missing_or_invalid_sources_and_foreign_outputs_are_reported(run_cli, tmp_path):
    def get_error():
        result = run_cli("train", "mesh", "--source", tmp_path, "-o", tmp_path / "mesh.onnx")
        assert result.returncode == 1
        assert not (tmp_path / "mesh.onnx").exists()
        return result.stderr

    assert f"contains no {MESH_FILE_NAME}" in get_error()
    for name in (MESH_FILE_NAME, *DETECTOR_FILE_NAMES.values()):
        shutil.copy(__file__, tmp_path / name)
    assert f"{MESH_FILE_NAME}: is not a TensorFlow Lite model" in get_error()
    (tmp_path / "face_detector_full.onnx").write_text("another program's model")
    assert "face_detector_full.onnx: exists" in get_error()
