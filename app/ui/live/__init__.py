"""Live views of the camera and of gaze."""
