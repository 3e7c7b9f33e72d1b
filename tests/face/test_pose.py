import math

import cv2
import numpy as np
import pytest

from foveate.capture.simulated import SimulatedParticipant
from foveate.face.landmarks import LandmarkTracker
from foveate.face.pose import EYE_DISTANCE_MM, CameraIntrinsics, compute_face_cues, estimate_head_pose

INTRINSICS = CameraIntrinsics.from_frame_size(640, 480)


@pytest.fixture(scope="module")
def face_mm(screen):
    """The simulated participant's landmarks, relative to the midpoint of the eyes."""
    landmarks = LandmarkTracker().find_landmarks(SimulatedParticipant(screen).render_image(0), 0)
    return estimate_head_pose(landmarks, INTRINSICS).shape * EYE_DISTANCE_MM


def estimate_projected_pose(face_mm, position_mm, rotation_vector_rad=(0, 0, 0)):
    rotated_mm = face_mm @ cv2.Rodrigues(np.array(rotation_vector_rad, float))[0].T
    depth_px = rotated_mm[:, 2] * INTRINSICS.focal_px / position_mm[2]
    return estimate_head_pose(np.c_[INTRINSICS.project(rotated_mm + position_mm), depth_px], INTRINSICS)


@pytest.mark.parametrize("seed", range(10))
def test_the_position_of_a_projected_face_is_recovered(face_mm, seed):
    rng = np.random.default_rng(seed)
    position_mm = rng.uniform((-120, -80, 450), (120, 80, 900))
    head = estimate_projected_pose(face_mm, position_mm, rng.uniform(-0.3, 0.3, 3))
    assert math.dist(head.position_mm, position_mm) < 0.04 * position_mm[2]
    assert head.view @ head.view.T == pytest.approx(np.eye(3), abs=1e-9)


@pytest.mark.parametrize(("cue_index", "axis", "nose_axis"), [(0, (0, -1, 0), 0), (1, (1, 0, 0), 1)])
@pytest.mark.parametrize("angle_rad", [-0.3, 0.3])
def test_yaw_and_pitch_increase_as_the_nose_moves_right_and_down(face_mm, cue_index, axis, nose_axis, angle_rad):
    neutral_pose = estimate_projected_pose(face_mm, (0, 0, 600))
    rotated_pose = estimate_projected_pose(face_mm, (0, 0, 600), np.multiply(axis, angle_rad))
    nose_tip_index = 4
    assert (rotated_pose.shape - neutral_pose.shape)[nose_tip_index, nose_axis] * angle_rad > 0
    neutral_rad, rotated_rad = (
        math.asin(compute_face_cues(head.shape)[cue_index]) for head in (neutral_pose, rotated_pose)
    )
    assert rotated_rad - neutral_rad == pytest.approx(angle_rad, abs=0.04)
