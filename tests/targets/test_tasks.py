import math

import numpy as np
import pytest

from foveate.core.errors import FoveateError
from foveate.core.screen import Screen
from foveate.targets.tasks import PAPER_TASKS, TaskPurpose, load_built_in_task, load_task
from foveate.targets.timeline import LEAD_IN_S, RESUME_DELAY_S, REWIND_S, Timeline

POINTS_TASK = 'kind = "points"\ndwell_s = 2\npoints = [[0.5, 0.5]]\n'


def sample_path(task_name, screen):
    task = load_built_in_task(task_name)
    return task.get_position(np.linspace(0, task.duration_s, 1000), screen)


@pytest.fixture
def timeline(screen):
    return Timeline([load_built_in_task("circle"), load_built_in_task("nine-points")], screen, 100)


@pytest.mark.parametrize("screen", [Screen(600, 340), Screen(200, 350)])
@pytest.mark.parametrize(
    ("task_name", "start"),
    [("rectangle-top-left", (0.05, 0.07)), ("rectangle-bottom-right", (0.95, 0.93)), ("circle", None)],
)
def test_pursuit_tasks_make_one_clockwise_revolution_at_constant_speed(task_name, start, screen):
    points = sample_path(task_name, screen)
    steps_mm = screen.distance_mm(points[1:], points[:-1])
    x, y = (points - 0.5).T
    assert np.unwrap(np.arctan2(y, x))[-1] - np.arctan2(y[0], x[0]) == pytest.approx(2 * np.pi)
    assert np.percentile(steps_mm, 1) == pytest.approx(steps_mm.max())
    assert start is None or points[0] == pytest.approx(start)


def test_validation_targets_are_distant_from_every_calibration_target(screen):
    assert len(np.unique(sample_path("nine-points", screen), axis=0)) == 9
    calibration_points = np.vstack([sample_path(name, screen) for name in PAPER_TASKS])
    for point in load_built_in_task("validation").points:
        assert screen.distance_mm(calibration_points, np.array(point)).min() > 20


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('title = "Accuracy check"', TaskPurpose.CALIBRATION),
        ('title = "Mine"\npurpose = "validation"', TaskPurpose.VALIDATION),
    ],
)
def test_the_purpose_is_stored_and_independent_of_the_title(tmp_path, text, expected):
    (tmp_path / "task.toml").write_text(POINTS_TASK + text)
    assert load_task(tmp_path / "task.toml").purpose is expected
    assert load_built_in_task("validation").purpose is TaskPurpose.VALIDATION


def test_each_task_of_a_timeline_follows_a_lead_in(timeline):
    assert timeline.get_position(100).point == pytest.approx((0.5, 0.2))
    assert timeline.get_target(100) is None
    assert timeline.get_target(100 + LEAD_IN_S + 5) == pytest.approx((0.5, 0.8, True))
    assert timeline.get_position(110 + 2 * LEAD_IN_S + 3.1)[:2] == pytest.approx((1, 3.1))
    assert timeline.end_s == 137 + 2 * LEAD_IN_S
    assert (timeline.get_progress(100), timeline.get_progress(200), timeline.get_target(200)) == (0, 1, None)


def test_a_pause_keeps_earlier_targets_and_delays_later_ones(timeline):
    expected = {time_s: timeline.get_target(time_s) for time_s in (105, 107, 120)}
    end_s = timeline.end_s
    timeline.pause(108)
    assert (timeline.is_paused, timeline.end_s, timeline.get_target(109)) == (True, math.inf, None)
    assert timeline.get_position(500).task_time_s == 108 - 100 - LEAD_IN_S
    timeline.resume(130)
    delay_s = 130 - 108 + RESUME_DELAY_S + REWIND_S
    assert timeline.get_target(129) is timeline.get_target(130 + RESUME_DELAY_S / 2) is None
    assert timeline.get_target(105) == expected[105]
    for time_s in (107, 120):
        assert timeline.get_target(time_s + delay_s) == pytest.approx(expected[time_s])
    assert timeline.end_s == end_s + delay_s
    assert timeline.starts_s.tolist() == [100 + LEAD_IN_S, 110 + 2 * LEAD_IN_S + delay_s]


@pytest.mark.parametrize("seed", range(10))
def test_any_sequence_of_pauses_plays_every_target(timeline, seed):
    rng = np.random.default_rng(seed)
    for time_s in 100 + rng.uniform(0, 6, 12).cumsum():
        (timeline.resume if timeline.is_paused else timeline.pause)(time_s)
    times_s = np.arange(100, timeline.end_s, 0.1)
    progress = np.unique([timeline.get_progress(time_s) for time_s in times_s if timeline.is_running(time_s)])
    assert np.diff([0, *progress, 1]).max() * timeline.duration_s < 0.21


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("kind = ", "not valid TOML"),
        ('kind = "spiral"', "spiral"),
        ("kind = [1]", "kind"),
        ('kind = "circle"\ntitle = "C"\nduration_s = 5', "radius"),
        ('kind = "circle"\ntitle = "C"\nduration_s = nan\nradius = 0.2', "duration_s"),
        ('kind = "points"\ntitle = "P"\ndwell_s = 2\npoints = [[960, 540]]', "points"),
        ('kind = "path"\ntitle = "P"\nduration_s = 5\npoints = [[0, 0], [0, 0]]', "two different points"),
        (POINTS_TASK + 'title = "P"\npurpose = "test"', "purpose"),
        pytest.param("points = " + "[" * 20_000 + "]" * 20_000, "nested|not valid TOML", id="deep array"),
        pytest.param("a" + ".a" * 20_000 + " = 1", "nested|not valid TOML", id="deep key"),
        pytest.param("dwell_s = " + "9" * 9000, "digits", id="long integer"),
        pytest.param(
            'kind = "circle"\ntitle = "C"\nradius = 0.2\nduration_s = 0x' + "f" * 9000, "duration_s", id="long hex"
        ),
    ],
)
def test_an_invalid_task_file_gives_one_line_with_the_cause(tmp_path, text, cause):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(FoveateError, match=f"mine.toml: .*({cause})") as error:
        load_task(tmp_path / "mine.toml")
    assert "\n" not in str(error.value)
