import gc
import weakref

import cv2
import numpy as np
import pytest

from foveate.application.simulated_visitors import SALIENT_POINTS, SimulatedVisitors
from foveate.application.stand_controller import StandController
from foveate.application.stand_visit import VisitPhase
from foveate.capture.simulated import Behavior, SimulatedParticipant
from foveate.core.clock import SimulatedClock

FRAME_RATE_HZ = 6


@pytest.fixture
def open_stand(dispatcher, screen):
    stands = []

    def create_stand(visitor_type=SimulatedVisitors):
        visitors = visitor_type(screen, clock=SimulatedClock(), frame_rate_hz=FRAME_RATE_HZ)
        stands.append(StandController(dispatcher, visitors, screen, ""))
        return stands[-1]

    yield create_stand
    for stand in stands:
        stand.close()


def get_phase(stand):
    return stand.visit and stand.visit.phase


def test_a_visitor_in_front_of_a_crowd_completes_a_visit_whose_data_is_then_released(open_stand, wait_until, screen):
    bystander = SimulatedParticipant(screen)

    class VisitorsWithCrowd(SimulatedVisitors):
        def render_image(self, time_s, eyes_closed=False):
            image = super().render_image(time_s)
            distant_face = cv2.resize(bystander.render_image(time_s)[80:400, 200:440], (108, 144))
            image[60:204, 40:148] = image[40:184, 480:588] = distant_face
            return image

    stand = open_stand(VisitorsWithCrowd)
    wait_until(lambda: stand.latest_sample and stand.latest_sample.head_z_mm > 1000)
    assert stand.visit is None
    wait_until(lambda: get_phase(stand) is VisitPhase.RESULT)
    heatmap_s = stand.visit.heatmap_s
    rows, columns = np.indices(heatmap_s.shape) / np.array(heatmap_s.shape)[:, None, None]
    is_salient = np.min([np.hypot(columns - x, rows - y) for x, y in SALIENT_POINTS], axis=0) < 0.12
    assert stand.visit.game.caught_count >= 10
    assert heatmap_s[is_salient].sum() > 0.85 * heatmap_s.sum() > 5

    references = [weakref.ref(stand.visit), weakref.ref(stand.tracking.profile)]
    wait_until(lambda: stand.visit is None)
    wait_until(lambda: get_phase(stand) is VisitPhase.GREETING)
    gc.collect()
    assert [reference() for reference in references] == [None, None]


def test_a_visitor_who_does_not_follow_the_target_gets_a_calibration_retry(open_stand, wait_until):
    class StaringVisitors(SimulatedVisitors):
        def get_gaze_point(self, time_s):
            return np.array([0.5, 0.5])

    stand = open_stand(StaringVisitors)
    wait_until(lambda: get_phase(stand) is VisitPhase.RETRYING)
    assert "Keep your eyes on the planet" in stand.visit.calibration.error_message
    assert stand.tracking.profile is None
    wait_until(lambda: get_phase(stand) is VisitPhase.CALIBRATING)


def test_a_visitor_change_within_one_second_discards_the_calibration_and_a_brief_absence_does_not(
    open_stand, wait_until
):
    class SwappingVisitors(SimulatedVisitors):
        is_second_person = False

        def render_image(self, time_s, eyes_closed=False):
            image = super().render_image(time_s)
            if self.is_second_person:  # a longer face, lit from the other side
                return cv2.resize(image[:, ::-1], (640, 600))[60:540] // 3 * 2
            return image

    stand = open_stand(SwappingVisitors)
    visitors = stand.sources.source

    def simulate_one_second_absence(is_second_person):
        return_s = visitors.clock.now_s() + 1
        visitors.behavior = lambda time_s: Behavior.ABSENT if time_s < return_s else Behavior.ATTENTIVE
        visitors.is_second_person = is_second_person
        wait_until(lambda: visitors.clock.now_s() > return_s + 2.5)

    wait_until(lambda: get_phase(stand) is VisitPhase.GAME_INTRO)
    first_visit = stand.visit
    simulate_one_second_absence(is_second_person=False)
    assert stand.visit is first_visit
    assert stand.tracking.profile is not None
    simulate_one_second_absence(is_second_person=True)
    assert (get_phase(stand), stand.tracking.profile) == (VisitPhase.GREETING, None)
