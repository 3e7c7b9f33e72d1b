import numpy as np
import pytest

from foveate.analysis.area_results import measure_trial_areas, summarize_areas
from foveate.analysis.areas import mask_inside
from foveate.analysis.study_analysis import TrialFilter
from foveate.analysis.time_course import compute_time_courses
from foveate.export.figure import create_figure
from foveate.session.areas import AreaOfInterest, AreaShape
from support.analysis import HALVES, LEFT_POINT, RIGHT_POINT, analyze, write_areas, write_biased_study


@pytest.fixture
def analysis(write_session):
    """At 50 Hz: 2 s on the left, 1 s on the right, 1 s without a face, 1 s on the left, 1 s off the screen.

    An image in the middle half of the screen is displayed from 1 s to 5 s.
    """
    gaze = np.repeat([LEFT_POINT, LEFT_POINT, RIGHT_POINT, (np.nan, np.nan), LEFT_POINT, (1.4, 0.5)], 50, axis=0)
    stimulus = {"time_s": 1, "kind": "stimulus", "name": "face", "screen_rect": (0.25, 0, 0.5, 1)}
    return analyze(write_session(np.arange(300) / 50, gaze, [stimulus, {"time_s": 5, "kind": "blank"}]).path)


def compute_heatmap(trial):
    return create_figure([trial]).compute_heatmap([trial])


def test_dwell_times_and_first_fixations(analysis):
    corner = {"stimulus": "face", "name": "corner", "left": 0, "top": 0, "width": 0.05, "height": 0.05}
    write_areas(analysis.study.areas_path, [*HALVES, corner])
    (trial,) = analysis.trials
    left, right, corner = (metrics for _, metrics in measure_trial_areas(trial, analysis.load_area_catalog()))
    # The first sample after a saccade or a gap is not part of a fixation.
    assert left == pytest.approx((1 + 0.98, 2, 2, 3.02, 0.98))  # the first fixation began before the onset
    assert right == pytest.approx((0.98, 1, 1, 1.02, 0.98))
    assert corner == pytest.approx((0, 0, 0, np.nan, np.nan), nan_ok=True)
    assert trial.tracked_share == pytest.approx(0.75)


def test_a_heatmap_sums_to_the_gaze_time_and_is_blurred_by_one_degree(analysis):
    session_heatmap, trial_heatmap = map(compute_heatmap, (analysis.sessions[0].whole_session, *analysis.trials))
    assert (session_heatmap.sum(), trial_heatmap.sum()) == pytest.approx((4, 3))
    assert (trial_heatmap[:, :120].sum(), trial_heatmap[:, 120:].sum()) == pytest.approx((2, 1))
    row, column = np.unravel_index(trial_heatmap.argmax(), trial_heatmap.shape)
    assert (column / 240, row / 135) == pytest.approx(LEFT_POINT, abs=0.008)
    sigma_mm = 2 * np.sqrt(np.average((np.arange(120) - column) ** 2, weights=trial_heatmap[:, :120].sum(0)))
    assert sigma_mm == pytest.approx(600 * np.tan(np.radians(1)), rel=0.02)


def test_a_group_heatmap_is_in_stimulus_coordinates(write_session, tmp_path):
    for name, rectangle, x in (("a", (0.25, 0, 0.5, 1), 0.35), ("b", (0, 0, 1, 1), 0.2)):
        stimulus = {"time_s": 0, "kind": "stimulus", "name": "face", "screen_rect": rectangle}
        write_session(np.arange(30) / 30, np.full((30, 2), (x, 0.5)), [stimulus], name, f"study/{name}")
    trials = analyze(tmp_path / "study").trials
    assert create_figure(trials).compute_heatmap(trials)[:, 64:104].sum() == pytest.approx(2, abs=0.01)


@pytest.mark.parametrize(
    ("frame_times_s", "expected_share"),
    [
        (np.r_[np.arange(33), np.arange(87, 120)] / 30, 0.1),
        (np.arange(36) / 30, 0.1),  # the frames never resume
        (np.r_[np.arange(31) / 30, np.arange(1.5, 4, 0.5)], 4 / 60),  # one frame every 0.5 s
        (np.r_[np.arange(60) / 30, 2 + np.arange(30) / 15], 1),  # the camera halves its rate
    ],
)
def test_fractions_are_weighted_by_time_and_not_by_row_count(write_session, frame_times_s, expected_share):
    events = [{"time_s": 1, "kind": "stimulus", "name": "face"}, {"time_s": 3, "kind": "blank"}]
    analysis = analyze(write_session(frame_times_s, np.full((len(frame_times_s), 2), 0.5), events).path)
    session = analysis.sessions[0]
    assert analysis.trials[0].tracked_share == pytest.approx(expected_share, abs=1e-3)
    assert analysis.participants[0].quality.tracked_share == pytest.approx(expected_share, abs=1e-3)
    lost_s = sum(session.quality.loss_shares.values()) * session.duration_s
    assert lost_s == pytest.approx(session.duration_s - session.whole_session.tracked_s, abs=1e-3)
    assert lost_s >= 2 * (1 - expected_share) - 1e-3


@pytest.mark.parametrize(("raw_x", "is_on_screen"), [(1.02, True), (-0.02, True), (1.0, True), (1.3, False)])
def test_gaze_past_an_edge_is_in_both_the_heatmap_and_an_area_or_in_neither(write_session, raw_x, is_on_screen):
    session = write_session(np.arange(30) / 30, np.full((30, 2), 0.5), [{"time_s": 0, "kind": "stimulus", "name": "a"}])
    columns = {"raw_x": raw_x, "x": float(np.clip(raw_x, 0, 1)), "on_screen": int(is_on_screen)}
    session.gaze.with_columns(**columns).write_csv(session.path / "gaze.csv")
    write_areas(session.path / "areas.json", HALVES)
    analysis = analyze(session.path)
    (trial,) = analysis.trials
    dwell_s = sum(metrics.dwell_s for _, metrics in measure_trial_areas(trial, analysis.load_area_catalog()))
    assert dwell_s == pytest.approx(float(is_on_screen), abs=1e-3)
    assert compute_heatmap(trial).sum() == pytest.approx(float(is_on_screen), abs=1e-3)


@pytest.mark.parametrize(
    ("shape", "points", "expected_fraction"),
    [
        (AreaShape.RECTANGLE, ((0.7, 0.9), (0.2, 0.1)), 0.4),
        (AreaShape.ELLIPSE, ((0.2, 0.1), (0.7, 0.9)), 0.1 * np.pi),
        (AreaShape.POLYGON, ((0, 0), (1, 0), (1, 1), (0.5, 0.2), (0, 1)), 0.6),  # concave
    ],
)
def test_a_shape_contains_its_fraction_of_uniform_points(shape, points, expected_fraction):
    area = AreaOfInterest("a", "a", shape, points)
    samples = np.random.default_rng(0).random((20_000, 2))
    assert mask_inside(area, samples).mean() == pytest.approx(expected_fraction, abs=0.01)
    assert not mask_inside(area, np.array([[np.nan, np.nan]]))[0]


@pytest.mark.parametrize("seed", range(5))
def test_adjacent_polygons_contain_each_point_exactly_once(seed):
    rng = np.random.default_rng(seed)
    center, corners = tuple(rng.uniform(0.1, 0.9, 2)), [(0, 0), (1, 0), (1, 1), (0, 1)]
    triangles = [AreaOfInterest("a", "a", AreaShape.POLYGON, (center, corners[i - 1], corners[i])) for i in range(4)]
    edge_points = [center + rng.random((50, 1)) * np.subtract(corner, center) for corner in corners]
    points = np.vstack([rng.random((200, 2)), *edge_points, center])
    assert (sum(mask_inside(triangle, points).astype(int) for triangle in triangles) == 1).all()


def test_an_interrupted_trial_does_not_lower_the_mean_dwell_time(write_session):
    events = [{"time_s": time_s, "kind": "stimulus", "name": "face"} for time_s in (0, 2)]
    events.append({"time_s": 2.2, "kind": "end", "name": "stopped early"})
    session = write_session(np.arange(25) / 10, np.full((25, 2), LEFT_POINT), events)
    write_areas(session.path / "areas.json", HALVES)
    analysis = analyze(session.path)
    assert summarize_areas(analysis.trials, analysis.load_area_catalog(), "face")[0].dwell_s == pytest.approx(2)


def test_the_time_course_is_the_mean_of_the_included_participants_with_a_t_interval(write_session):
    analysis = analyze(write_biased_study(write_session))
    assert analysis.exclusions == {"P4": ["tracked_share"]}
    courses = compute_time_courses(analysis.select_trials(TrialFilter()), analysis.load_area_catalog(), 1.0)
    courses_by_key = {(course.condition, course.area_name): course for course in courses}
    left = courses_by_key["biased", "left"]
    assert left.participant_counts.tolist() == [3, 3]
    assert left.shares == pytest.approx([1, 0.5])
    margin = 4.3027 * 0.2 / np.sqrt(3)  # of 0.3, 0.5 and 0.7
    assert (left.lower_bounds[1], left.upper_bounds[1]) == pytest.approx((0.5 - margin, 0.5 + margin), abs=1e-4)
    assert courses_by_key["neutral", "right"].shares == pytest.approx([0, 1])
