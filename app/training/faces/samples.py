"""Renders synthetic people and crops them with the tracker's own code, so that its errors are in the data."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from ...core.arrays import Array
from ...face.landmarks import LandmarkTracker
from ...face.pose import CameraIntrinsics, estimate_head_pose
from ...face.region import Region
from ..examples import Example, EyeState, make_training_example
from .head_model import MOUTH_VERTEX, HeadModel
from .lighting import sample_lighting
from .occluders import draw_occluder
from .person import Person, sample_person
from .poses import PoseSample, build_head_rotation, sample_pose, sample_posture
from .renderer import Renderer
from .webcam import sample_background, simulate_webcam

SESSIONS_PER_PERSON = 2
FRAMES_PER_SESSION = 16
OCCLUSION_PROBABILITY = 0.05
# An eye that does not blink, but whose lids are closer than this, counts as neither open nor closed.
MIN_OPEN_GAP_CM = 0.22
MAX_CLOSED_GAP_CM = 0.08  # likewise for a blink that leaves the lids further apart than this

_IMAGE_SIDE_CM = 23.0
_PX_PER_CM_RANGE = (5.5, 16.0)  # eyes 35 to 100 pixels apart
_MAX_LANDMARK_ERROR_CM = 1.5


class SampleRenderer:
    def __init__(self, model: HeadModel, crop_px: int) -> None:
        self._model = model
        self._crop_px = crop_px
        self._renderer = Renderer(model)
        self._landmark_tracker = LandmarkTracker()

    def render_person(self, seed: int, person_id: int) -> list[Example]:
        """Render one person's examples. They depend only on `seed` and `person_id`."""
        rng = np.random.default_rng([seed, person_id])
        person = sample_person(self._model, rng)
        self._renderer.set_person(person)
        traits = np.array([person.coloring.darkness, person.lid_fullness, person.glasses is not None], np.float32)
        return [
            example | {"person_id": np.array(person_id), "session_id": np.array(session_id), "traits": traits}
            for session_id in range(person_id * SESSIONS_PER_PERSON, (person_id + 1) * SESSIONS_PER_PERSON)
            for example in self._render_session(person, rng)
        ]

    def _render_session(self, person: Person, rng: Generator) -> Iterator[Example]:
        """Frames with one camera, room and posture, as in a calibration and the tracking that follows it."""
        posture = sample_posture(rng)
        lighting = sample_lighting(rng)
        camera_seed = rng.integers(2**32)
        frame_side_px = round(_IMAGE_SIDE_CM * np.exp(rng.uniform(*np.log(_PX_PER_CM_RANGE))))
        render_side_px = 2 * frame_side_px if frame_side_px < 230 else frame_side_px + frame_side_px // 4
        background = sample_background(render_side_px, rng)
        render_intrinsics, frame_intrinsics = (
            CameraIntrinsics(side / _IMAGE_SIDE_CM * posture.distance_cm, side / 2 - 0.5, side * 0.42 - 0.5)
            for side in (render_side_px, frame_side_px)
        )
        for _ in range(FRAMES_PER_SESSION):
            pose = sample_pose(posture, rng)
            head_lighting = lighting.rotate_lamps(pose.rotation.T @ build_head_rotation(0, 0, 0))
            render = self._renderer.render(pose, head_lighting, render_intrinsics, background, rng)
            eye_states = _label_eyes(pose, render.lid_gap_cm)
            if rng.random() < OCCLUSION_PROBABILITY:
                eye_index = rng.integers(2)
                cornea_cm = pose.transform_to_camera(person.eyes.centers[eye_index] + (0, 0, 1), person)
                eye_px = render_intrinsics.project(cornea_cm)
                draw_occluder(render.image_bgr, eye_px, render_side_px / _IMAGE_SIDE_CM, rng)
                eye_states[eye_index] = EyeState.OCCLUDED
            frame = simulate_webcam(render.image_bgr, frame_side_px, np.random.default_rng(camera_seed), rng)
            if example := self._crop_frame(frame, frame_intrinsics, person, pose, eye_states):
                yield example

    def _crop_frame(
        self, frame_bgr: Array, intrinsics: CameraIntrinsics, person: Person, pose: PoseSample, eye_states: Array
    ) -> Example | None:
        """Return None if the landmark fit fails or exceeds `_MAX_LANDMARK_ERROR_CM`."""
        region = Region.around_features(*intrinsics.project(_locate_region_anchors_cm(person, pose)))
        landmarks = self._landmark_tracker.fit_landmarks(frame_bgr, region)
        if landmarks is None:
            return None
        head = estimate_head_pose(landmarks, intrinsics)
        if np.hypot(*head.view[2, :2]) * pose.between_eyes_cm[2] > _MAX_LANDMARK_ERROR_CM:
            return None
        return make_training_example(frame_bgr, head, pose.target_cm - pose.between_eyes_cm, eye_states, self._crop_px)


def _locate_region_anchors_cm(person: Person, pose: PoseSample) -> Array:
    """(3, 3) eyes and mouth in the camera frame, adjusted so that the mesh usually converges in its first run."""
    features_cm = np.vstack([person.eyes.centers, person.vertices[MOUTH_VERTEX]])
    center_cm = features_cm.mean(0)
    return pose.transform_to_camera(center_cm + 0.9 * (features_cm - center_cm) - (0, 0.6, 1.2), person)


def _label_eyes(pose: PoseSample, lid_gap_cm: Array) -> Array:
    """A lid that is low because the eye looks down counts as open."""
    is_blinking = np.array(pose.blink) > 0
    conditions = [is_blinking & (lid_gap_cm < MAX_CLOSED_GAP_CM), ~is_blinking & (lid_gap_cm > MIN_OPEN_GAP_CM)]
    return np.select(conditions, [EyeState.CLOSED, EyeState.OPEN], EyeState.UNKNOWN)
