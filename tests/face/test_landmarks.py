import math

import cv2
import numpy as np
import pytest

from foveate.capture.simulated import Behavior, SimulatedParticipant
from foveate.face.crops import extract_crops
from foveate.face.detector import FaceDetector
from foveate.face.landmarks import FACE_LOCK_TIMEOUT_S, MAX_PROPAGATED_FRAME_COUNT, LandmarkTracker
from foveate.face.mesh import FaceMesh
from foveate.face.pose import EYE_CORNERS, CameraIntrinsics, estimate_head_pose
from foveate.face.region import Region


@pytest.fixture(scope="module")
def image(screen):
    return SimulatedParticipant(screen).render_image(0)


@pytest.fixture(scope="module")
def shared_trackers():
    return LandmarkTracker(), LandmarkTracker()


@pytest.fixture
def tracker(shared_trackers):
    shared_trackers[0].reset()
    return shared_trackers[0]


@pytest.fixture
def fit_mesh(shared_trackers):
    """Returns the landmarks of a frame from the detector and the mesh, without optical flow."""

    def fit_frame(frame):
        shared_trackers[1].reset()
        return shared_trackers[1].find_landmarks(frame, 0)

    return fit_frame


def record_calls(monkeypatch, owner, method_name):
    calls = []
    method = getattr(owner, method_name)
    monkeypatch.setattr(owner, method_name, lambda *arguments: calls.append(method_name) or method(*arguments))
    return calls


def compose_scene(image, *faces):
    """A 1280x720 frame with a face for each (x, scale)."""
    frame = np.full((720, 1280, 3), 110, np.uint8)
    for x_px, scale in faces:
        head = cv2.resize(image[90:400, 210:430], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        height, width = head.shape[:2]
        frame[360 - height // 2 :, x_px - width // 2 :][:height, :width] = head
    return frame


def get_eyes_x(landmarks):
    return landmarks[EYE_CORNERS, 0].mean()


def estimate_pose(landmarks, frame):
    return estimate_head_pose(landmarks, CameraIntrinsics.from_frame_size(*frame.shape[1::-1]))


@pytest.mark.parametrize("scale", [0.4, 1, 2.3])
def test_small_and_large_faces_are_found(tracker, image, scale):
    assert get_eyes_x(tracker.find_landmarks(compose_scene(image, (800, scale)), 0)) == pytest.approx(800, abs=8)


def test_the_largest_face_is_selected_and_kept_when_a_larger_one_appears(tracker, image):
    assert get_eyes_x(tracker.find_landmarks(compose_scene(image, (300, 1), (900, 0.6)), 0)) == pytest.approx(
        300, abs=8
    )
    for index in range(1, 10):
        assert get_eyes_x(
            tracker.find_landmarks(compose_scene(image, (300, 1), (900, 1.6)), index / 30)
        ) == pytest.approx(300, abs=8)


def test_a_moving_seated_person_is_kept_beside_a_larger_face(tracker, image):
    for index in range(25):
        x_px = 500 + 3 * (index % 8)
        frame = compose_scene(image, (x_px, 1.3), *[(850, 1.6)] * (index > 0))
        assert get_eyes_x(tracker.find_landmarks(frame, index / 5)) == pytest.approx(x_px, abs=8)


def test_a_bystander_is_tracked_only_after_the_lock_timeout(tracker, image):
    bystander = compose_scene(image, (900, 1))
    tracker.find_landmarks(compose_scene(image, (300, 1)), 0)
    initial_acquisition_count = tracker.acquisition_count
    for time_s in np.arange(0.15, FACE_LOCK_TIMEOUT_S + 0.4, 0.15):
        assert (tracker.find_landmarks(bystander, time_s) is None) == (time_s <= FACE_LOCK_TIMEOUT_S)
    assert tracker.acquisition_count == initial_acquisition_count + 1


def test_between_still_images_the_face_may_be_anywhere(tracker, image):
    tracker.find_landmarks(compose_scene(image, (300, 1.5)), 0)
    assert get_eyes_x(tracker.find_landmarks(compose_scene(image, (900, 0.6)), 1)) == pytest.approx(900, abs=8)


def test_a_face_at_the_side_is_replaced_by_a_seated_one(tracker, image):
    face = image[:, 160:480]
    for index in range(25):
        frame = np.full((480, 1280, 3), 110, np.uint8)
        frame[:, :320] = face
        frame[:, 480:800] = face if index >= 5 else 110
        center_px = tracker.find_landmarks(frame, index / 10)[:, 0].mean()
        assert index in range(5, 17) or abs(center_px - (160 if index < 5 else 640)) < 20


@pytest.mark.parametrize(("photo_scale", "was_seated"), [(0.85, True), (1.1, True), (0.85, False)])
def test_a_person_who_returns_or_arrives_replaces_a_photograph(tracker, image, photo_scale, was_seated):
    photo = (840, 1.4 * photo_scale)
    if was_seated:
        tracker.find_landmarks(compose_scene(image, (500, 1.4)), 0)
    photo_only = compose_scene(image, photo)
    for time_s in np.arange(0.2, 3.2, 0.2):
        landmarks = tracker.find_landmarks(photo_only, time_s)
    assert get_eyes_x(landmarks) == pytest.approx(840, abs=8)
    person_and_photo = compose_scene(image, (510, 1.4), photo)
    positions_px = [get_eyes_x(tracker.find_landmarks(person_and_photo, time_s)) for time_s in np.arange(3.2, 8, 0.2)]
    assert positions_px[7:] == pytest.approx([510] * len(positions_px[7:]), abs=8)


@pytest.mark.parametrize("quarter_turns", [1, 2, 3])
@pytest.mark.parametrize("was_upright", [False, True])
def test_a_rotated_face_is_found_with_its_true_roll(tracker, image, quarter_turns, was_upright):
    square_image = image[:, 80:560]
    if was_upright:
        tracker.find_landmarks(square_image, 0)
    landmarks = tracker.find_landmarks(np.ascontiguousarray(np.rot90(square_image, quarter_turns)), 0.03)
    roll_error_rad = Region.around_landmarks(landmarks).roll_rad + quarter_turns * math.pi / 2
    assert math.remainder(roll_error_rad, math.tau) == pytest.approx(0, abs=0.1)


def test_head_position_matches_the_render(fit_mesh, image):
    head = estimate_pose(fit_mesh(image), image)
    assert head.position_mm[:2] == pytest.approx((0, -10), abs=6)
    assert head.position_mm[2] == pytest.approx(520, rel=0.08)


@pytest.mark.parametrize(("roll_deg", "scale"), [(25, 1), (-15, 2), (0, 3)])
def test_crops_do_not_depend_on_roll_or_resolution(fit_mesh, image, roll_deg, scale):
    rotated_image = cv2.warpAffine(image, cv2.getRotationMatrix2D((319.5, 239.5), roll_deg, 1), (640, 480))
    expected_crops, actual_crops = (
        extract_crops(frame, estimate_pose(fit_mesh(frame), frame), 56)
        for frame in (image, cv2.resize(rotated_image, None, fx=scale, fy=scale))
    )
    for expected, actual in zip(expected_crops, actual_crops, strict=True):
        assert np.corrcoef(expected.ravel(), actual.ravel())[0, 1] > 0.9


@pytest.mark.parametrize("scale", [0.6, 1, 2])
def test_flow_recovers_a_random_similarity_transform_without_the_mesh(tracker, image, monkeypatch, scale):
    frame = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    initial_landmarks_px = tracker.find_landmarks(frame, 0)[:, :2]
    mesh_calls = record_calls(monkeypatch, FaceMesh, "fit_region")
    rng = np.random.default_rng(0)
    for index in range(1, MAX_PROPAGATED_FRAME_COUNT + 1):
        transform = cv2.getRotationMatrix2D(
            initial_landmarks_px.mean(0), rng.uniform(-1.5, 1.5), rng.uniform(0.99, 1.01)
        )
        transform[:, 2] += rng.uniform(-3, 3, 2) * scale
        landmarks = tracker.find_landmarks(cv2.warpAffine(frame, transform, frame.shape[1::-1]), index / 30)
        errors_px = landmarks[:, :2] - (initial_landmarks_px @ transform[:, :2].T + transform[:, 2])
        assert np.abs(errors_px[EYE_CORNERS]).max() < 0.3 * scale
    assert not mesh_calls


@pytest.mark.parametrize(
    "behavior", [Behavior.EYES_CLOSED, Behavior.LOOKING_AWAY, Behavior.LEFT_EYE_HIDDEN, Behavior.ABSENT]
)
def test_a_sudden_change_of_the_eyes_runs_the_mesh_in_its_first_frame(tracker, screen, behavior):
    participant = SimulatedParticipant(screen)
    participant.attention = lambda _: np.array([0.5, 0.5])
    participant.behavior = lambda time_s: behavior if time_s > 0.05 else Behavior.ATTENTIVE
    region = Region.around_landmarks(tracker.find_landmarks(participant.render_image(0), 0))
    tracker.find_landmarks(participant.render_image(0.03), 0.03)
    changed_image = participant.render_image(0.06)
    np.testing.assert_array_equal(
        tracker.find_landmarks(changed_image, 0.06), tracker.fit_landmarks(changed_image, region)
    )


def test_without_flow_the_mesh_runs_on_every_frame(tracker, image, monkeypatch):
    monkeypatch.setattr(tracker, "uses_flow", False)
    mesh_calls = record_calls(monkeypatch, FaceMesh, "fit_region")
    for index in range(4):
        tracker.find_landmarks(image, index / 30)
    assert len(mesh_calls) == 4


def test_an_unchanged_empty_scene_is_rarely_searched_and_a_face_is_found_immediately(tracker, screen, monkeypatch):
    participant = SimulatedParticipant(screen)
    participant.behavior = lambda time_s: Behavior.ABSENT if time_s < 1.3 else Behavior.ATTENTIVE
    detector_calls = record_calls(monkeypatch, FaceDetector, "__call__")
    is_face_found = [
        tracker.find_landmarks(participant.render_image(index / 30), index / 30) is not None for index in range(41)
    ]
    assert is_face_found == [False] * 39 + [True] * 2
    assert len(detector_calls) <= 11  # three searches, one of them also rotated, and the face's detection
