import numpy as np
import pytest

from foveate.core.arrays import normalize_vectors
from foveate.core.errors import FoveateError
from foveate.core.screen import Screen
from foveate.core.viewpoint import Viewpoint
from foveate.gaze.geometry import angles_to_direction, direction_to_angles


def test_a_ray_from_any_origin_to_a_screen_point_hits_that_point():
    rng = np.random.default_rng(0)
    for _ in range(200):
        screen = Screen(*rng.uniform(150, 700, 2))
        point = rng.random(2)
        origin_mm = rng.uniform((-200, -100, 350), (200, 200, 900))
        direction = angles_to_direction(direction_to_angles(screen.to_camera_mm(point) - origin_mm))
        assert screen.intersect_ray(origin_mm, direction) == pytest.approx(point)


def test_the_left_of_the_image_is_the_right_of_the_screen():
    x, y = Screen(400, 200).intersect_ray(np.array([0, 0, 500.0]), normalize_vectors(np.array([-100, 110, -500.0])))
    assert (x, y) == pytest.approx((0.75, 0.5))


def test_a_ray_that_points_away_still_gives_a_finite_point_off_the_screen():
    assert -20 < Screen(400, 200).intersect_ray(np.array([0, 0, 500.0]), np.array([1.0, 0, 0]))[0] < 0


def test_distances_are_measured_in_millimetres_and_degrees():
    screen = Screen(400, 200)
    centre, right = np.array([[0.5, 0.5], [0.75, 0.5]])
    assert screen.distance_mm(centre, right) == pytest.approx(100)
    assert Viewpoint(screen, 100).compute_angle_deg(centre, right) == pytest.approx(45)


@pytest.mark.parametrize("size", [(34, 19), (0, 200), (np.nan, 200), (400, np.inf)])
def test_an_implausible_screen_is_refused(size):
    with pytest.raises(FoveateError, match="millimetres"):
        Screen(*size)
