"""Samples head poses, gaze targets and facial expressions, and poses the head mesh accordingly."""

from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from ...core.arrays import Array, normalize_vectors
from .head_model import HeadModel
from .person import Person

BLINK_PROBABILITY = 0.05
WINK_PROBABILITY = 0.015
# The fraction of frames whose eye rotation is independent of the head's. Without them, the network uses only head pose.
INDEPENDENT_GAZE_FRACTION = 0.45

_FACING_CAMERA = np.diag([1.0, -1.0, -1.0])
_MIN_EYE_ANGLES_DEG = np.array([-40, -40])  # yaw and elevation in the head frame
_MAX_EYE_ANGLES_DEG = np.array([40, 25])
# The screen's center as seen from the camera, in half-screens: the camera is above, below, or on either side.
_SCREEN_OFFSETS = np.array([(0, -1.1), (0, 1.1), (-1.1, -0.3), (1.1, -0.3)])
_SCREEN_OFFSET_PROBABILITIES = (0.76, 0.16, 0.04, 0.04)
# Blend shapes that move together, their probability per frame, and their maximum weight.
_EXPRESSION_GROUPS = (
    (("browDown",), 0.15, 0.7),
    (("browInnerUp", "browOuterUp"), 0.2, 0.7),
    (("mouthSmile", "cheekRaiser"), 0.15, 0.55),
    (("eyeSquint",), 0.3, 0.6),
    (("eyeWide",), 0.15, 0.35),
    (("eyeBlink",), 0.3, 0.14),
    (("mouthFrown", "mouthPress"), 0.15, 0.6),
)


@dataclass(frozen=True)
class PoseSample:
    """The state of one frame. Positions are in the camera frame, in centimeters."""

    rotation: Array  # (3, 3), head frame to camera frame
    between_eyes_cm: Array
    target_cm: Array
    blink: tuple[float, float] = (0.0, 0.0)  # right eye, left eye; 1 is closed
    pupil_radius_cm: float = 0.18
    expressions: dict[str, float] = field(default_factory=dict)

    def transform_to_head(self, points_cm: Array, person: Person) -> Array:
        points: Array = (points_cm - self.between_eyes_cm) @ self.rotation + person.eyes.centers.mean(0)
        return points

    def transform_to_camera(self, points_cm: Array, person: Person) -> Array:
        points: Array = (points_cm - person.eyes.centers.mean(0)) @ self.rotation.T + self.between_eyes_cm
        return points


@dataclass(frozen=True)
class Posture:
    """The constant parameters of a session. Angles are yaw and elevation from the line to the camera."""

    head_deg: Array
    roll_deg: float
    distance_cm: float
    screen_center_deg: Array
    screen_half_size_deg: Array
    head_gain: float  # the fraction of a gaze shift that the head makes


def build_head_rotation(yaw_deg: float, elevation_deg: float, roll_deg: float) -> Array:
    """Head frame to camera frame. At zero the head faces the camera; yaw turns it to the person's left."""
    rotation = Rotation.from_euler("YXZ", [yaw_deg, -elevation_deg, roll_deg], degrees=True)
    return np.asarray(_FACING_CAMERA @ rotation.as_matrix())


def sample_posture(rng: Generator) -> Posture:
    """A person at a laptop or a monitor."""
    distance_cm = float(np.exp(rng.uniform(np.log(33), np.log(95))))
    width_cm = rng.uniform(28, 36) if rng.random() < 0.4 else rng.uniform(48, 70)
    half_size_deg = np.degrees(np.arctan(np.array([0.5, 0.29]) * width_cm / distance_cm))
    center_deg = half_size_deg * _SCREEN_OFFSETS[rng.choice(len(_SCREEN_OFFSETS), p=_SCREEN_OFFSET_PROBABILITIES)]
    head_deg = rng.normal((0, -1), (8, 10)) + center_deg * rng.uniform(0, 0.7)
    return Posture(head_deg, rng.normal(0, 5), distance_cm, center_deg, half_size_deg, 0.8 * rng.random() ** 1.5)


def sample_pose(posture: Posture, rng: Generator) -> PoseSample:
    """A frame of a person on the camera's axis."""
    head_deg, eye_deg = _sample_head_and_eye_angles(posture, rng)
    rotation = build_head_rotation(head_deg[0], head_deg[1], rng.normal(posture.roll_deg, 3))
    between_eyes_cm = np.array([0, 0, posture.distance_cm])
    target_distance_cm = posture.distance_cm * rng.uniform(0.95, 1.2)
    target_cm = between_eyes_cm + rotation @ _compute_direction(*np.radians(eye_deg)) * target_distance_cm
    closure = rng.uniform(0.8, 1.1)
    is_closed = (rng.random() < BLINK_PROBABILITY) | (rng.random(2) < WINK_PROBABILITY)
    right_blink, left_blink = (closure * is_closed).tolist()
    return PoseSample(
        rotation, between_eyes_cm, target_cm, (right_blink, left_blink), rng.uniform(0.1, 0.27), _sample_expression(rng)
    )


def _sample_head_and_eye_angles(posture: Posture, rng: Generator) -> tuple[Array, Array]:
    """The head's angles from the line to the camera, and the eyes' angles within the head, in degrees."""
    while True:
        gaze_shift_deg = posture.screen_half_size_deg * rng.uniform(-1.2, 1.2, 2)
        head_deg = rng.normal(posture.head_deg, (6, 4)) + posture.head_gain * gaze_shift_deg
        if rng.random() < INDEPENDENT_GAZE_FRACTION:
            eye_deg = rng.uniform((-33, -32), (33, 19))
        else:
            eye_deg = posture.screen_center_deg + gaze_shift_deg - head_deg
        if (eye_deg > _MIN_EYE_ANGLES_DEG).all() and (eye_deg < _MAX_EYE_ANGLES_DEG).all():
            return head_deg, eye_deg


def _sample_expression(rng: Generator) -> dict[str, float]:
    weights = {"jawOpen": rng.uniform(0, 0.25)} if rng.random() < 0.2 else {}
    for names, probability, max_weight in _EXPRESSION_GROUPS:
        if rng.random() < probability:
            weights |= dict.fromkeys((f"{name}_{side}" for name in names for side in "RL"), rng.uniform(0, max_weight))
    return weights


def _compute_direction(yaw_rad: float, elevation_rad: float) -> Array:
    horizontal = np.cos(elevation_rad)
    return np.array([np.sin(yaw_rad) * horizontal, np.sin(elevation_rad), np.cos(yaw_rad) * horizontal])


def compute_eye_angles_rad(person: Person, pose: PoseSample) -> Array:
    """(2, 2) yaw and elevation of each eye's visual axis in the head frame. Both converge on the target."""
    x, y, z = normalize_vectors(pose.transform_to_head(pose.target_cm, person) - person.eyes.centers).T
    return np.column_stack([np.arctan2(x, z), np.arcsin(y)])


def build_eye_rotation(yaw_rad: float, elevation_rad: float) -> Array:
    """Eye frame to head frame by Listing's law: the shortest rotation from the primary position."""
    x, y, z = _compute_direction(yaw_rad, elevation_rad)
    k = 1 / (1 + z)
    return np.array([[1 - k * x * x, -k * x * y, x], [-k * x * y, 1 - k * y * y, y], [-x, -y, z]])


def compute_posed_vertices(model: HeadModel, person: Person, pose: PoseSample) -> tuple[Array, float]:
    """Return the vertices, with lids that follow the eyes, and the upper lids' closure from 0 to 1."""
    weights = dict(pose.expressions)
    angles_deg = np.degrees(compute_eye_angles_rad(person, pose))
    mean_closure = 0.0
    for side, lateral_sign, (yaw, elevation), blink in zip("RL", (-1, 1), angles_deg, pose.blink, strict=True):
        gain = person.lid_gain * (1 - min(blink, 1))
        look_down_weight = gain * max(-elevation, 0) / 36 * person.lid_opening**0.5
        closure = max(blink, weights.get(f"eyeBlink_{side}", 0) + person.lid_droop) * person.lid_opening * 1.05
        weights |= {
            f"eyeLookDown_{side}": look_down_weight,
            f"eyeLookUp_{side}": gain * max(elevation, 0) / 26,
            f"eyeLookOut_{side}": gain * max(lateral_sign * yaw, 0) / 60,
            f"eyeLookIn_{side}": gain * max(-lateral_sign * yaw, 0) / 60,
            f"eyeBlink_{side}": closure,
        }
        mean_closure += (0.8 * look_down_weight + closure) / 2
    vertices = person.vertices.copy()
    for name, weight in weights.items():
        if weight:
            vertices += np.float32(weight) * model.expressions[name]
    return vertices, min(mean_closure, 1.0)
