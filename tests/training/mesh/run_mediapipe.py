"""Runs the .tflite models on MediaPipe's own runtime, and writes the results as JSON to standard output.

    run_mediapipe.py TFLITE_DIRECTORY IMAGES.npz

MediaPipe reports usage, so this must run without a network. IMAGES contains BGR `frames` and mesh input `patches`.
"""

import json
import sys
from pathlib import Path

import mediapipe
import numpy as np
from mediapipe.tasks.python import BaseOptions, vision


def convert_image(image_bgr):
    return mediapipe.Image(mediapipe.ImageFormat.SRGB, image_bgr[..., ::-1].copy())


def read_model(directory, name):
    return BaseOptions(model_asset_buffer=next(directory.rglob(name)).read_bytes())


def detect_key_points(model, min_score, frames):
    options = vision.FaceDetectorOptions(model, min_detection_confidence=min_score)
    with vision.FaceDetector.create_from_options(options) as detector:
        results = [detector.detect(convert_image(frame)) for frame in frames]
    return [[[(point.x, point.y) for point in face.keypoints] for face in result.detections] for result in results]


def run_mesh(model, patches):
    """The face landmarker accepts only a newer mesh, but the embedder task returns any model's output tensors."""
    with vision.ImageEmbedder.create_from_options(vision.ImageEmbedderOptions(model)) as embedder:
        results = [embedder.embed(convert_image(patch)) for patch in patches]
    return [[output.embedding.tolist() for output in result.embeddings] for result in results]


if __name__ == "__main__":
    directory = Path(sys.argv[1])
    images = np.load(sys.argv[2])
    short_range = read_model(directory, "face_detection_short_range.tflite")
    full_range = read_model(directory, "face_detection_full_range_sparse.tflite")
    results = {
        "face_detector_short": detect_key_points(short_range, 0.5, images["frames"]),
        "face_detector_full": detect_key_points(full_range, 0.6, images["frames"]),
        "mesh": run_mesh(read_model(directory, "face_landmark_with_attention.tflite"), images["patches"]),
    }
    json.dump(results, sys.stdout)
