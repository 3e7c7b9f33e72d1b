"""The live pipeline's sinks. The threads are synchronized by events, not by delays."""

import queue
import threading

import pytest

from foveate import FoveateError
from foveate.capture.source import Frame
from foveate.core.clock import SYSTEM_CLOCK, SimulatedClock
from foveate.gaze.steps import PipelineStep
from foveate.tracking.live import LivePipeline
from support.calibration import make_participant

TIMEOUT_S = 60
FRAME_COUNT = 8


class ScriptedSource:
    """Yields the images of `image_times_s`. On a real-time clock, each frame waits for `acknowledge`."""

    camera = ""

    def __init__(self, screen, clock, image_times_s=range(FRAME_COUNT)):
        self.clock = clock
        self._images = map(make_participant(screen, (0.5, 0.5)).render_image, image_times_s)
        self._acknowledged = threading.Semaphore(0)

    def acknowledge(self, result):
        self._acknowledged.release()

    def stream_frames(self):
        for index, image in enumerate(self._images):
            yield Frame(image, index / 10)
            if self.clock.is_realtime and not self._acknowledged.acquire(timeout=TIMEOUT_S):
                raise FoveateError(f"frame {index} was not acknowledged within {TIMEOUT_S} s")


@pytest.fixture
def make_pipeline(tracker):
    """Returns a pipeline, and a function that waits for its end message."""
    pipelines = []

    def create_pipeline(source):
        messages = queue.Queue()
        pipelines.append(LivePipeline(source, lambda: tracker, messages.put))
        return pipelines[-1], lambda: messages.get(timeout=TIMEOUT_S)

    yield create_pipeline
    for pipeline in pipelines:
        pipeline.stop()


def raise_error(_):
    raise FoveateError("disk full")


def test_a_stalled_sink_and_a_failing_sink_delay_no_other(make_pipeline, screen):
    source = ScriptedSource(screen, SYSTEM_CLOCK)
    pipeline, wait_for_end = make_pipeline(source)
    is_released = threading.Event()
    healthy_results = []
    stalled_results = []
    errors = []

    def receive_promptly(result):
        healthy_results.append(result)
        source.acknowledge(result)
        if len(healthy_results) == FRAME_COUNT:
            assert not stalled_results
            is_released.set()

    def receive_after_release(result):
        is_released.wait(TIMEOUT_S)
        stalled_results.append(result)

    pipeline.add_sink(receive_after_release, max_backlog=2, on_error=errors.append)
    pipeline.add_sink(raise_error, on_error=errors.append)
    pipeline.add_sink(receive_promptly, on_error=errors.append)
    pipeline.start()
    assert wait_for_end() == ""
    assert [result.frame.time_s for result in healthy_results] == [index / 10 for index in range(FRAME_COUNT)]
    assert errors == ["disk full"]
    assert len(stalled_results) <= 3
    assert sum(1 + result.frame.dropped for result in stalled_results) == FRAME_COUNT
    assert stalled_results[-1].sample is healthy_results[-1].sample


def test_repeated_images_reach_capture_sinks_only(make_pipeline, screen):
    pipeline, wait_for_end = make_pipeline(ScriptedSource(screen, SimulatedClock(), [0, 0, 1, 1, 2]))
    results = []
    frames = []
    errors = []
    pipeline.add_sink(results.append)
    pipeline.add_capture_sink(raise_error, on_error=errors.append)
    pipeline.add_capture_sink(frames.append)
    pipeline.start()
    assert wait_for_end() == ""
    assert [result.sample.time_s for result in results] == [0, 0.2, 0.4]
    assert (len(frames), errors) == (5, ["disk full"])
    assert all(results[0].step_durations_s[step] > 0 for step in PipelineStep)


def test_a_closed_subscription_receives_nothing_more(make_pipeline, screen):
    pipeline, wait_for_end = make_pipeline(ScriptedSource(screen, SimulatedClock()))
    results = []

    def receive_two_results(result):
        results.append(result)
        if len(results) == 2:
            subscription.close()

    subscription = pipeline.add_sink(receive_two_results)
    pipeline.start()
    assert (wait_for_end(), len(results)) == ("", 2)


def test_a_source_error_is_reported_at_the_end(make_pipeline, screen):
    source = ScriptedSource(screen, SimulatedClock())
    source.stream_frames = lambda: (raise_error(index) for index in range(1))
    pipeline, wait_for_end = make_pipeline(source)
    pipeline.start()
    assert wait_for_end() == "disk full"
