import numpy as np
import pytest

from foveate.events.events import Events
from foveate.events.grouping import TIME_WEIGHT, group_cloud
from foveate.events.hot_pixels import HotPixelFilter
from foveate.events.keyframes import MAX_KEYFRAME_INTERVAL, KeyframeSelector
from foveate.events.sampling import sample_cloud
from foveate.events.windows import TARGET_EVENT_COUNT, Window, Windowing, split_into_windows
from support.event_chunks import split_at_random

SENSOR_PX = (640, 480)


def make_window(events):
    return Window(index=0, time_us=0, end_us=0, length_us=100_000, events=events, event_offset=0, step_event_count=0)


def make_noise(event_count, duration_us, sensor_px=SENSOR_PX, seed=0):
    x, y = np.random.default_rng(seed).integers(0, sensor_px, (event_count, 2)).T
    return Events.from_arrays(np.linspace(0, duration_us, event_count), x, y, np.ones(event_count))


@pytest.mark.parametrize("causal", [False, True])
def test_each_window_is_the_shortest_with_enough_events_for_any_chunking(sample_events, causal):
    windows = list(split_into_windows(split_at_random(sample_events, 0), SENSOR_PX, 0, Windowing(causal)))
    filtered_events = HotPixelFilter(SENSOR_PX).filter_events(sample_events)
    assert [window.index for window in windows] == list(range(sample_events.time_us[-1] // 10_000 + 1))
    assert {10_000, 100_000} < {window.length_us for window in windows}

    def get_expected_events(window, length_us):
        end_us = window.time_us + (0 if causal else length_us // 2) + 1
        return filtered_events.slice_time(end_us - length_us, end_us)

    for window in windows:
        assert np.array_equal(window.events.x, get_expected_events(window, window.length_us).x)
        assert np.array_equal(window.events.x, filtered_events.x[window.event_offset :][: len(window.events)])
        assert len(window.events) >= TARGET_EVENT_COUNT or window.length_us == 100_000
        assert len(get_expected_events(window, window.length_us - 10_000)) < TARGET_EVENT_COUNT


def test_hot_pixel_events_are_removed_and_eye_events_are_kept(sample_events):
    times_us = np.repeat(np.arange(0, sample_events.time_us[-1], 1000), 2)
    hot_event_count = len(times_us)
    hot_events = Events.from_arrays(
        times_us, np.resize([5, 6], hot_event_count), np.full(hot_event_count, 5), np.ones(hot_event_count)
    )
    mixed_events = Events.concatenate([sample_events, hot_events])
    kept_events = HotPixelFilter(SENSOR_PX).filter_events(mixed_events[np.argsort(mixed_events.time_us, kind="stable")])
    is_hot = (kept_events.y == 5) & np.isin(kept_events.x, (5, 6))
    assert is_hot.sum() < 0.01 * len(hot_events)
    assert (~is_hot).sum() > 0.93 * len(sample_events)


@pytest.mark.parametrize(("events_per_s", "expected_interval"), [(2000, MAX_KEYFRAME_INTERVAL - 1), (100_000, 1)])
def test_keyframe_interval_follows_the_event_rate(events_per_s, expected_interval):
    selector = KeyframeSelector()
    windows = split_into_windows([make_noise(events_per_s, 1e6)], SENSOR_PX, 0, Windowing())
    indices = [window.index for window in windows if selector.select_window(window)]
    assert np.median(np.diff(indices)) == expected_interval


@pytest.mark.parametrize("point_count", [1, 7, 100, 512])
def test_groups_are_the_nearest_neighbors_of_farthest_point_centroids(point_count):
    points = np.random.default_rng(point_count).random((512, 4), np.float32)
    first_stage, second_stage = group_cloud(points, point_count, [(64, 12), (16, 8)])
    coordinates = points[:point_count, :3] * (TIME_WEIGHT, 1, 1)
    distances = np.linalg.norm(coordinates[:, None] - coordinates, axis=2)
    for members in first_stage:
        assert set(members) == set(np.argsort(distances[members[0]])[:12])
    centroids = first_stage[: min(point_count, 64), 0]
    assert np.all(np.diff(centroids) > 0)
    separations = distances[np.ix_(centroids, centroids)] + 9 * np.eye(len(centroids))
    assert distances[centroids].min(0).max() <= separations.min() + 1e-6
    assert second_stage.max() < len(centroids)


def test_cloud_does_not_depend_on_the_sensor_resolution(sample_events):
    events = sample_events[:3000]
    upscaled_events = Events.from_arrays(events.time_us, 2 * events.x, 2 * events.y, events.brighter)
    cloud = sample_cloud(make_window(events), SENSOR_PX, 512)
    assert cloud.point_count == 512
    assert np.array_equal(cloud.points, sample_cloud(make_window(upscaled_events), (1280, 960), 512).points)


@pytest.mark.parametrize("sensor_px", [(346, 260), (128, 128), (1280, 720), (480, 640)])
def test_uniform_noise_is_not_clustered_at_any_rate(sensor_px):
    for event_count in np.geomspace(10, 20_000, 60).astype(int):
        window = make_window(make_noise(event_count, 1e5, sensor_px, seed=event_count))
        assert not sample_cloud(window, sensor_px, 512).is_clustered, event_count
