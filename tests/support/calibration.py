"""Observations, samples and a profile of the simulated participant, from the real pipeline."""

import numpy as np
import pytest

from foveate.calibration.fitting import make_profile
from foveate.calibration.method import Method
from foveate.calibration.samples import Samples
from foveate.capture.simulated import SimulatedParticipant
from foveate.targets.tasks import PAPER_TASKS, load_built_in_task
from foveate.targets.timeline import Timeline
from foveate.tracking.tracker import Tracker

BIAS_MM = (40, -30)


def make_participant(screen, point, bias_mm=(0, 0)):
    """A simulated participant who fixates `point` and does not blink."""
    participant = SimulatedParticipant(screen, bias_mm)
    participant.attention = lambda _: np.array(point)
    participant.blinks = False
    return participant


@pytest.fixture(scope="session")
def shared_tracker(screen):
    """Creating a tracker loads four networks, so tests reuse one. Use the `tracker` fixture."""
    return Tracker((screen.width_mm, screen.height_mm))


@pytest.fixture
def tracker(shared_tracker):
    shared_tracker.reset()
    return shared_tracker


@pytest.fixture(scope="session")
def collect_samples(screen):
    """Runs built-in tasks on the simulated participant, without waiting for a clock.

    `get_gaze_point(time_s, target)` overrides the gaze point, and `render(time_s, participant)` the image.
    """
    extractor = Tracker((screen.width_mm, screen.height_mm)).extractor

    def collect_task_samples(
        task_names,
        *,
        bias_mm=(0, 0),
        rate_hz=10,
        get_gaze_point=lambda time_s, target: target,
        render=lambda time_s, participant: participant.render_image(time_s),
    ):
        timeline = Timeline([load_built_in_task(name) for name in task_names], screen, 0)
        participant = SimulatedParticipant(screen, bias_mm)
        participant.attention = lambda time_s: np.array(get_gaze_point(time_s, timeline.get_position(time_s).point))
        extractor.reset()
        times_s = [time_s for time_s in np.arange(0, timeline.end_s, 1 / rate_hz) if timeline.get_target(time_s)]
        observations = [extractor.observe(render(time_s, participant), time_s) for time_s in times_s]
        return Samples.from_timeline(timeline, observations)

    return collect_task_samples


@pytest.fixture(scope="session")
def calibration_samples(collect_samples):
    return collect_samples(PAPER_TASKS, bias_mm=BIAS_MM)


@pytest.fixture(scope="session")
def validation_samples(collect_samples):
    return collect_samples(["validation"], bias_mm=BIAS_MM)


@pytest.fixture(scope="session")
def ridge_profile(calibration_samples, shared_tracker, screen):
    """A profile for a participant with `BIAS_MM`."""
    shared_tracker.reset()
    return make_profile(calibration_samples, screen, shared_tracker.setup, Method.RIDGE)[0]
