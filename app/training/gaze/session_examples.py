"""Training examples from a session's face video, labeled by its reference tracker and by its tasks."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from ...core.progress import ProgressCallback
from ...export.face_labels import label_video
from ...gaze.features import EYE_PROBABILITY_THRESHOLD
from ...gaze.reason import Reason
from ...session.footage import read_session_frames
from ...session.reader import Session
from ...session.reference.attached import load_reference_trace
from ...tracking.tracker import Tracker
from ..examples import Example, EyeState, make_training_example

MAX_EXAMPLES_PER_SESSION = 10_000  # a longer session is subsampled
MIN_CONFIDENCE = 0.5


def read_session_examples(session: Session, crop_px: int, report_progress: ProgressCallback) -> Iterator[Example]:
    """Blinks are included, without a gaze label, for the eye classifier. The bundled model labels the eye states."""
    video = label_video(session, load_reference_trace(session), report_progress)
    gaze_points_by_row = {frame.row: frame.point for frame in video.frames}
    if not gaze_points_by_row:
        return
    stride = math.ceil(len(gaze_points_by_row) / MAX_EXAMPLES_PER_SESSION)
    extractor = Tracker(session.header.screen_mm).extractor
    for row, frame in enumerate(read_session_frames(session)):
        image_bgr = cv2.flip(frame.image_bgr, 1) if video.is_mirrored else frame.image_bgr
        observation = extractor.observe(image_bgr, frame.time_s)
        report_progress(f"Reading {session.path.name}", row, len(session.time_s))
        if observation.features is None or extractor.face_crops is None or row % stride:
            continue
        head = extractor.face_crops.head
        is_detected = observation.features.eye_probabilities >= EYE_PROBABILITY_THRESHOLD
        if observation.reason is Reason.EYES_CLOSED:
            direction = np.full(3, np.nan)
            eye_states = np.where(is_detected, EyeState.UNKNOWN, EyeState.CLOSED)
        elif observation.reason is None and observation.confidence > MIN_CONFIDENCE and row in gaze_points_by_row:
            direction = session.header.screen.to_camera_mm(gaze_points_by_row[row]) - head.position_mm
            # If the frame has gaze although neither eye is detected, the lids are lowered by downward gaze.
            eye_states = np.where(is_detected | ~is_detected.any(), EyeState.OPEN, EyeState.UNKNOWN)
        else:
            continue
        yield make_training_example(image_bgr, head, direction, eye_states, crop_px)
