import numpy as np
import pytest

from foveate.core.errors import FoveateError
from foveate.events.events import Events
from foveate.events.gaps import read_continuous_chunks
from foveate.events.reading import open_recording


@pytest.fixture
def open_times(write_events):
    def write_and_open(time_us, name="own.h5"):
        ones = np.ones(len(time_us))
        return open_recording(write_events(name, Events.from_arrays(time_us, ones, ones, ones)))

    return write_and_open


def read_times(recording, from_us=None):
    return Events.concatenate(list(recording.chunks(from_us))).time_us.tolist()


@pytest.mark.parametrize(
    ("index", "stray_times_us"),
    [
        (2, [1_021_000]),
        (0, [62_000_000]),
        (0, [62_000_000, 62_000_500, 63_000_000]),
        (0, [1_000_000]),
        (400, [0]),
        (300, [10**12]),
        (600, [10**8]),
    ],
)
def test_outlier_timestamps_are_dropped_and_counted(open_times, index, stray_times_us):
    expected = list(range(2_000_000, 2_600_000, 1000))
    recording = open_times(expected[:index] + stray_times_us + expected[index:])
    assert (recording.first_us, read_times(recording)) == (2_000_000, expected)
    assert read_times(recording, from_us=0) == expected
    assert read_times(recording, from_us=2_300_000) == expected[300:]
    assert f"has events with stray timestamps; {len(stray_times_us)} dropped" in recording.notes


@pytest.mark.parametrize("time_us", [[2000, 2010, 1021, 2020], [62_000, 2000, 2010, 2020]])
def test_outlier_timestamps_among_a_few_events(open_times, time_us):
    assert read_times(open_times(1000 * np.array(time_us))) == [2_000_000, 2_010_000, 2_020_000]


def test_outlier_timestamps_across_blocks(small_blocks, open_times):
    expected = list(range(2_000_000, 2_600_000, 1000))
    recording = open_times([62_000_000, *expected[:400], 5, *expected[400:]])
    assert read_times(recording) == expected
    assert "has events with stray timestamps; 2 dropped" in recording.notes


@pytest.mark.parametrize("order", ["sorted", "reversed", "shuffled"])
def test_bursts_between_pauses_are_kept(open_times, order):
    expected = np.cumsum(np.where(np.arange(600) % 50 == 1, 1_000_000, 10))
    indices = {"sorted": np.s_[:], "reversed": np.s_[::-1], "shuffled": np.random.default_rng(0).permutation(600)}
    assert read_times(open_times(expected[indices[order]])) == expected.tolist()


def test_evt3_clock_overflows_inside_pauses(open_times):
    expected = [16_700_000, 16_750_000, 16_850_000, 16_900_000, 24_000_000, 33_000_000, 35_000_000]
    assert read_times(open_times(expected, "evt3.raw")) == expected


@pytest.mark.parametrize(
    ("interval_s", "cause"), [(601, "no event between 0 and 601000000 us"), (590, "under 10"), (2, "under 10")]
)
def test_sparse_recordings_are_refused_before_their_first_chunk(open_times, interval_s, cause):
    with pytest.raises(FoveateError, match=cause):
        next(read_continuous_chunks(open_times(np.arange(440) * interval_s * 10**6)))


def test_a_pause_under_the_limit_is_accepted(open_times):
    recording = open_times(np.concatenate([np.arange(100), 590 * 10**6 + np.arange(100)]))
    assert sum(map(len, read_continuous_chunks(recording))) == 200
