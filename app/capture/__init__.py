"""Frame sources: a camera, a video file and a simulated participant."""
