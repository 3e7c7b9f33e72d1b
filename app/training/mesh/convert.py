"""Converts a directory of MediaPipe's .tflite files."""

from pathlib import Path

from ...core.errors import FoveateError
from ...face.detector import FULL_RANGE, SHORT_RANGE
from ...session.outputs import refuse_overwriting
from ..onnx_file import match_producer, save_onnx
from .attention_mesh import convert_mesh
from .detectors import convert_detector
from .tflite_graph import TfliteGraph

PRODUCER = "foveate train mesh"
MESH_FILE_NAME = "face_landmark_with_attention.tflite"
DETECTOR_FILE_NAMES = {
    FULL_RANGE: "face_detection_full_range_sparse.tflite",
    SHORT_RANGE: "face_detection_short_range.tflite",
}


def convert_face_models(source_directory: Path, mesh_output: Path, force: bool) -> None:
    """Write the mesh to `mesh_output`, and both detectors to its directory. The search is recursive."""
    jobs = [(_find_file(source_directory, MESH_FILE_NAME), convert_mesh, mesh_output)] + [
        (_find_file(source_directory, name), convert_detector, mesh_output.parent / f"{config.model_name}.onnx")
        for config, name in DETECTOR_FILE_NAMES.items()
    ]
    sources, _, outputs = zip(*jobs, strict=True)
    refuse_overwriting(sources, outputs, match_producer(PRODUCER), force)
    models = {}
    for source, convert_graph, output in jobs:
        try:
            models[output] = convert_graph(TfliteGraph(source))
        except (KeyError, ValueError, TypeError) as error:
            raise FoveateError(f"{source}: is not the model of that name in MediaPipe 0.10.21 ({error})") from error
    for output, model in models.items():
        save_onnx(model, output, PRODUCER)


def _find_file(directory: Path, name: str) -> Path:
    paths = sorted(directory.rglob(name))
    if not paths:
        raise FoveateError(f"{directory}: contains no {name}; --source takes the unpacked mediapipe 0.10.21 wheel")
    return paths[0]
