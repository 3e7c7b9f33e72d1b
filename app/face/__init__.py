"""From a frame to a face: detection, landmarks, head pose and the gaze network's input crops."""
