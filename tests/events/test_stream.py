import numpy as np
import pytest

from foveate import FoveateError
from foveate.events.stream import PupilStream
from foveate.events.tracker import PupilTracker
from foveate.events.windows import Windowing
from support.event_chunks import split_at_random

SENSOR_PX = (640, 480)
CLOCK_OFFSET_US = 1_700_000_000_000_000


def push_chunk(stream, events):
    return stream.push_events((events.time_us + CLOCK_OFFSET_US).astype(np.uint64), events.x, events.y, events.brighter)


@pytest.mark.parametrize("causal", [True, False])
def test_stream_equals_the_file_result_for_small_chunks(sample_events, causal):
    events = sample_events.slice_time(0, 1.5e6)
    stream = PupilStream(SENSOR_PX, causal)
    samples = [sample for chunk in split_at_random(events, 0, 300) for sample in push_chunk(stream, chunk)]
    expected = list(PupilTracker().track([events], SENSOR_PX, 0, Windowing(causal)))
    assert len(samples) == (len(expected) if causal else 0)
    assert np.array_equal(samples + stream.finish(), expected, equal_nan=True)


def test_advancing_the_clock_yields_samples_without_events(sample_events):
    stream = PupilStream(SENSOR_PX)
    assert stream.advance_to(CLOCK_OFFSET_US) == []
    samples = push_chunk(stream, sample_events.slice_time(0, 5e5)) + stream.advance_to(CLOCK_OFFSET_US + 1_000_000)
    assert [sample.time_s for sample in samples] == pytest.approx(np.arange(101) / 100)
    assert np.isfinite(samples[-1].x)
    with pytest.raises(FoveateError, match="must be sorted"):
        stream.push_events([CLOCK_OFFSET_US + 1_000_000], [1], [1], [1])


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (([30, 20], [1, 1], [1, 1], [1, 1]), "time_us: 20 is earlier"),
        (([5], [1], [1], [1]), "time_us: 5 is earlier"),
        (([10**12], [1], [1], [1]), "more than 600 s"),
        (([20], [65_537], [1], [1]), "x: 65537 is outside"),
        (([20], [1], [-1], [1]), "y: -1 is outside"),
        (([20], [np.nan], [1], [1]), "x must contain only finite numbers"),
        (([20], [1, 2], [1], [1]), "equal length"),
    ],
)
def test_invalid_chunk_is_refused_and_the_stream_stays_usable(columns, message):
    stream = PupilStream(SENSOR_PX)
    stream.push_events([10], [1], [1], [1])
    with pytest.raises(FoveateError, match=message):
        stream.push_events(*columns)
    assert len(stream.push_events([20_011], [1], [1], [1])) == 3


def test_finished_stream_refuses_events():
    stream = PupilStream(SENSOR_PX)
    assert stream.finish() == []
    with pytest.raises(FoveateError, match="finished"):
        stream.push_events([0], [1], [1], [1])
