import numpy as np
import pytest

from foveate import GazeSample
from foveate.streaming.pointer.controller import (
    HEAD_DEAD_ZONE_DEG,
    HEAD_GAIN_MM_PER_DEG,
    MOUSE_PRIORITY_S,
    PointerController,
)


class PointerSimulation:
    """Feeds noisy samples at 30 Hz, and applies the steps as a desktop would."""

    def __init__(self, screen, dwell_s=1.0):
        self.screen = screen
        self.controller = PointerController(dwell_s)
        self.rng = np.random.default_rng(0)
        self.time_s = 0.0
        self.pointer = (0.0, 0.0)
        self.clicks = []

    def feed_samples(self, duration_s, gaze, yaw_deg=0.0, is_mouse_active=False):
        for _ in range(round(30 * duration_s)):
            self.time_s += 1 / 30
            sample = GazeSample(self.time_s)
            if gaze:
                x, y = gaze + self.rng.normal(0, 3, 2) / self.screen.size_mm
                yaw, pitch = np.array([yaw_deg, 0]) + self.rng.normal(0, 0.3, 2)
                sample = GazeSample(
                    self.time_s, x, y, True, None, True, head_z_mm=600, head_yaw_deg=yaw, head_pitch_deg=pitch
                )
            step = self.controller.update(sample, self.screen, self.pointer, is_mouse_active)
            self.pointer = step.move_to or self.pointer
            self.clicks += [self.pointer] if step.should_click else []


@pytest.fixture
def simulation(screen):
    return PointerSimulation(screen)


def test_a_fixation_clicks_once_at_its_position(simulation):
    simulation.feed_samples(10, (0.6, 0.4))
    assert simulation.clicks == [pytest.approx((0.6, 0.4), abs=0.02)]


def test_short_fixations_move_the_pointer_and_never_click(simulation):
    for gaze in [(0.2, 0.2), (0.8, 0.3), (0.5, 0.8)] * 3:
        simulation.feed_samples(0.7, gaze)
        assert simulation.pointer == pytest.approx(gaze, abs=0.02)
    assert simulation.clicks == []


def test_the_head_refines_the_position_and_gaze_does_not_undo_it(simulation, screen):
    simulation.feed_samples(0.5, (0.5, 0.5))
    simulation.feed_samples(3, (0.5, 0.5), yaw_deg=3)
    shift_mm = (simulation.clicks[-1][0] - 0.5) * screen.width_mm
    assert (len(simulation.clicks), shift_mm) == (
        1,
        pytest.approx((3 - HEAD_DEAD_ZONE_DEG) * HEAD_GAIN_MM_PER_DEG, abs=4),
    )


def test_the_mouse_cancels_a_dwell_and_its_position_is_never_clicked(simulation):
    simulation.feed_samples(0.9, (0.5, 0.5))
    simulation.pointer = (0.9, 0.1)
    simulation.feed_samples(0.1, (0.5, 0.5), is_mouse_active=True)
    simulation.feed_samples(MOUSE_PRIORITY_S - 0.2, (0.2, 0.8))
    simulation.feed_samples(5, (0.2, 0.8))
    assert (simulation.pointer, simulation.clicks) == (pytest.approx((0.9, 0.1), abs=0.01), [])


def test_a_position_that_the_mouse_chose_while_gaze_was_missing_is_never_clicked(simulation):
    simulation.feed_samples(0.5, (0.5, 0.5))
    simulation.pointer = (0.55, 0.5)
    simulation.feed_samples(0.1, None, is_mouse_active=True)
    simulation.feed_samples(2, None)
    simulation.feed_samples(3, (0.5, 0.5))
    assert (simulation.pointer, simulation.clicks) == ((0.55, 0.5), [])


def test_after_the_mouse_only_a_gaze_jump_moves_and_clicks(simulation):
    simulation.pointer = (1.4, 0.5)  # on another monitor
    simulation.feed_samples(0.1, (0.5, 0.5), is_mouse_active=True)
    simulation.feed_samples(2, (0.5, 0.5))
    simulation.feed_samples(3, (0.5, 0.5), yaw_deg=-3)
    assert (simulation.pointer, simulation.clicks) == ((1.4, 0.5), [])
    simulation.feed_samples(2, (0.2, 0.2), yaw_deg=-3)
    assert simulation.clicks == [pytest.approx((0.2, 0.2), abs=0.02)]


def test_an_interval_without_frames_cancels_a_dwell(simulation):
    simulation.feed_samples(1.1, (0.5, 0.5))
    simulation.time_s += 60
    simulation.feed_samples(2, (0.5, 0.5))
    assert simulation.clicks == []


@pytest.mark.parametrize(("gap_s", "expected_click_count"), [(0.15, 1), (1.0, 0)])
def test_a_blink_suspends_a_dwell_and_a_longer_gap_cancels_it(simulation, gap_s, expected_click_count):
    simulation.feed_samples(0.9, (0.5, 0.5))
    simulation.feed_samples(gap_s, None)
    assert simulation.clicks == []
    simulation.feed_samples(0.6, (0.5, 0.5))
    assert len(simulation.clicks) == expected_click_count


def test_without_a_dwell_time_it_never_clicks(screen):
    simulation = PointerSimulation(screen, dwell_s=0)
    simulation.feed_samples(5, (0.3, 0.3))
    assert (simulation.pointer, simulation.clicks) == (pytest.approx((0.3, 0.3), abs=0.02), [])
