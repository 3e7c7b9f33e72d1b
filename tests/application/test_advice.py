import cv2
import numpy as np
import pytest

from foveate import Tracker
from foveate.application.advice import Advice, PositioningAdvisor, get_position_advice
from foveate.capture.simulated import SimulatedParticipant
from foveate.capture.source import Frame
from foveate.gaze.reason import Reason
from foveate.tracking.sample import GazeSample
from foveate.tracking.sinks import FrameResult


def add_backlight(image):
    backlit_image = np.full_like(image, 250)
    backlit_image[110:380, 225:415] = image[110:380, 225:415] * 0.35
    return backlit_image


def add_glare(image):
    return cv2.rectangle(image, (280, 224), (290, 232), (255, 255, 255), -1)


def collect_image_advice(frames):
    tracker = Tracker((480, 270))
    advisor = PositioningAdvisor()
    advice_by_time = {}
    for frame in frames:
        observation, sample = tracker.track(frame.image_bgr, frame.time_s)
        advisor.update(FrameResult(frame, tracker.extractor.face_crops, observation, sample, 0))
        advice_by_time[frame.time_s] = advisor.image_advice
    return advice_by_time


@pytest.mark.parametrize(
    ("transform", "rate_hz", "expected"),
    [
        (lambda image: image, 30, []),
        (lambda image: image, 12, [Advice.LOW_FRAME_RATE]),
        (lambda image: image // 6, 30, [Advice.LOW_LIGHT]),
        (lambda image: image // 200, 30, [Advice.LOW_LIGHT]),
        (add_backlight, 30, [Advice.BACKLIGHT]),
        (add_glare, 30, [Advice.GLARE]),
    ],
)
def test_advice_matches_the_image_problem_and_is_empty_without_one(screen, transform, rate_hz, expected):
    participant = SimulatedParticipant(screen)
    times_s = np.arange(15) / rate_hz
    advice = collect_image_advice(Frame(transform(participant.render_image(time_s)), time_s) for time_s in times_s)
    assert advice[times_s[-1]] == expected


def test_prolonged_eye_closure_triggers_advice_and_a_blink_does_not(screen):
    participant = SimulatedParticipant(screen)
    times_s = np.arange(0, 3, 0.04)
    frames = (Frame(participant.render_image(time_s, eyes_closed=not 0.3 <= time_s <= 1), time_s) for time_s in times_s)
    advice_by_time = {time_s: advice for time_s, advice in collect_image_advice(frames).items() if advice}
    assert all(advice == [Advice.EYES_HIDDEN] for advice in advice_by_time.values())
    assert min(advice_by_time) == pytest.approx(2.5, abs=0.1)


@pytest.mark.parametrize(
    ("head_mm", "expected"),
    [
        ((0, 0, 550), None),
        ((0, 0, 300), Advice.TOO_CLOSE),
        ((0, 0, 900), Advice.TOO_FAR),
        ((200, 0, 550), Advice.TOO_FAR_RIGHT),
        ((-200, 0, 550), Advice.TOO_FAR_LEFT),
        ((0, 200, 550), Advice.TOO_LOW),
        ((0, -200, 550), Advice.TOO_HIGH),
    ],
)
def test_position_advice_names_the_direction(head_mm, expected):
    x_mm, y_mm, z_mm = head_mm
    assert get_position_advice(GazeSample(0, head_x_mm=x_mm, head_y_mm=y_mm, head_z_mm=z_mm)) is expected
    assert get_position_advice(GazeSample(0, reason=Reason.NO_FACE)) is Advice.NO_FACE
