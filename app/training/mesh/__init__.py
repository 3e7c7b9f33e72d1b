"""Converts MediaPipe's face mesh and face detectors from TensorFlow Lite to ONNX."""
