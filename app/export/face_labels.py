"""Labels the frames of a face video for a training set, and cleans them with the sample filter of Ding et al."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..calibration.sample_filter import CalibrationProblem, DropRule, FilterResult, filter_samples
from ..calibration.samples import CalibrationError, Samples
from ..core.arrays import Array, Mask, normalize_vectors
from ..core.progress import ProgressCallback
from ..face.pose import EYE_CORNERS, EYE_DISTANCE_MM, HeadPose
from ..gaze.features import Observation
from ..gaze.reason import Reason
from ..session.footage import read_session_frames
from ..session.reader import Session
from ..session.reference.attached import mask_on_screen
from ..session.trace import Trace
from ..tracking.tracker import Tracker

# The reference is in a saccade if it moves farther than this between `SACCADE_WINDOW_S` before and after a frame.
SACCADE_DISTANCE_MM = 30.0
SACCADE_WINDOW_S = 0.05
HEAD_BOX_SCALE = 1.8  # the side of the unmasked square, relative to the landmarks' bounding box
_MOUTH_CORNERS = (61, 291)
_KEY_POINTS = [*EYE_CORNERS[0], *EYE_CORNERS[1][::-1], *_MOUTH_CORNERS]


@dataclass(frozen=True)
class FaceGeometry:
    """Key points are the four eye corners and the two mouth corners, each from the image's left to its right."""

    key_points_px: Array  # (6, 2)
    key_points_mm: Array  # (6, 3) in the camera frame
    bounds_px: Array  # (2, 2) the top left and bottom right of all landmarks
    camera_matrix: Array

    @property
    def eye_center_mm(self) -> Array:
        return np.asarray(self.key_points_mm[:4].mean(0))

    @property
    def rotation(self) -> Array:
        """(3, 3) whose columns are the head's axes: along the eyes, toward the mouth, and into the head."""
        x_axis = normalize_vectors(self.key_points_mm[2:4].mean(0) - self.key_points_mm[:2].mean(0))
        z_axis = normalize_vectors(np.cross(x_axis, self.key_points_mm[4:].mean(0) - self.eye_center_mm))
        return np.column_stack([x_axis, np.cross(z_axis, x_axis), z_axis])


@dataclass(frozen=True)
class _Labels:
    """One row per video frame."""

    points: Array  # NaN without a label
    is_settled: Mask
    is_reference: Mask


@dataclass(frozen=True)
class LabeledFrame:
    row: int
    time_s: float
    point: Array  # (2,) normalized screen coordinates
    is_reference_label: bool
    face: FaceGeometry


@dataclass(frozen=True)
class LabeledVideo:
    session: Session
    frames: list[LabeledFrame]  # the usable ones
    unlabeled_count: int
    repeated_count: int
    rejection_counts: Counter[DropRule]
    frame_px: tuple[int, int]
    is_mirrored: bool

    def read_images(self) -> Iterator[tuple[LabeledFrame, Array]]:
        """Yield each usable frame with its unmirrored BGR image, which is black outside the head."""
        frames_by_row = {frame.row: frame for frame in self.frames}
        for row, image_bgr in _read_rows(
            self.session, np.isin(np.arange(len(self.session.time_s)), list(frames_by_row))
        ):
            frame = frames_by_row[row]
            yield frame, _mask_background(cv2.flip(image_bgr, 1) if self.is_mirrored else image_bgr, frame.face)


def label_video(session: Session, reference: Trace | None, report_progress: ProgressCallback) -> LabeledVideo:
    """A frame's label is the reference's gaze if that is on the screen, and otherwise the task's target."""
    labels = _find_labels(session, reference)
    video, appears_mirrored = _clean_frames(session, labels, False, report_progress)
    return _clean_frames(session, labels, True, report_progress)[0] if appears_mirrored else video


def _find_labels(session: Session, reference: Trace | None) -> _Labels:
    targets = session.get_columns("target_x", "target_y")
    is_settled = session.get_columns("target_settled")[:, 0] == 1
    if reference is None:
        return _Labels(targets, is_settled, np.zeros(len(targets), bool))
    previous_points, points, next_points = (
        reference.interpolate(session.time_s + shift * SACCADE_WINDOW_S) for shift in (-1, 0, 1)
    )
    is_reference = mask_on_screen(points)
    is_saccade = session.header.screen.distance_mm(previous_points, next_points) > SACCADE_DISTANCE_MM
    return _Labels(
        np.where(is_reference[:, None], points, targets), np.where(is_reference, ~is_saccade, is_settled), is_reference
    )


def _clean_frames(
    session: Session, labels: _Labels, is_mirrored: bool, report_progress: ProgressCallback
) -> tuple[LabeledVideo, bool]:
    """Also return whether gaze is horizontally reversed relative to the labels, after any flip for `is_mirrored`."""
    observations, faces = _observe_rows(session, np.isfinite(labels.points).all(1), is_mirrored, report_progress)
    unique_rows = [row for row, observation in observations.items() if observation.reason is not Reason.REPEATED]
    rules: dict[int, DropRule | None] = dict.fromkeys(unique_rows, DropRule.NO_FACE)
    frames = []
    appears_mirrored = False
    for is_reference in (False, True):
        rows = [row for row in unique_rows if labels.is_reference[row] == is_reference]
        try:
            samples = Samples.from_observations(
                [observations[row] for row in rows], labels.points[rows], labels.is_settled[rows]
            )
        except CalibrationError:
            continue
        result = filter_samples(samples, session.header.screen)
        appears_mirrored |= result.samples.is_mirrored
        for index, row in enumerate(session.time_s.searchsorted(result.samples.time_s).tolist()):
            rules[row] = _get_rule(result, index)
            if rules[row] is None:
                # The filter delays the labels by the eyes' lag, which a reference does not have.
                point = labels.points[row] if is_reference else result.samples.targets[index]
                frames.append(LabeledFrame(row, float(session.time_s[row]), point, is_reference, faces[row]))
    video = LabeledVideo(
        session=session,
        frames=sorted(frames, key=lambda frame: frame.row),
        unlabeled_count=len(session.time_s) - len(observations),
        repeated_count=len(observations) - len(unique_rows),
        rejection_counts=Counter(rule for rule in rules.values() if rule is not None),
        frame_px=next((observation.frame_px for observation in observations.values()), (0, 0)),
        is_mirrored=is_mirrored,
    )
    return video, appears_mirrored


def _get_rule(result: FilterResult, index: int) -> DropRule | None:
    """The first rule that a sample fails. If the entire video fails, samples that pass are false positives."""
    if (rule := result.rules[index]) is not None:
        return rule
    if not result.samples.has_gaze[index]:
        return DropRule.EYES_CLOSED
    is_reliable = result.problem in (None, CalibrationProblem.LOW_COVERAGE) and not result.samples.is_mirrored
    return None if is_reliable else DropRule.NOT_FOLLOWING


def _mask_background(image_bgr: Array, face: FaceGeometry) -> Array:
    """The background can show bystanders, who have not consented."""
    half_side_px = HEAD_BOX_SCALE * np.ptp(face.bounds_px, axis=0).max() / 2
    center_px = face.bounds_px.mean(0)
    (left, top), (right, bottom) = np.maximum([center_px - half_side_px, center_px + half_side_px], 0).astype(int)
    masked_bgr = np.zeros_like(image_bgr)
    masked_bgr[top:bottom, left:right] = image_bgr[top:bottom, left:right]
    return masked_bgr


def _read_rows(session: Session, is_selected: Mask) -> Iterator[tuple[int, Array]]:
    """Decode the video no further than the last selected row."""
    row_count = int(np.flatnonzero(is_selected).max(initial=-1)) + 1
    for row, frame in zip(range(row_count), read_session_frames(session), strict=False):
        if is_selected[row]:
            yield row, frame.image_bgr


def _observe_rows(
    session: Session, is_selected: Mask, is_mirrored: bool, report_progress: ProgressCallback
) -> tuple[dict[int, Observation], dict[int, FaceGeometry]]:
    extractor = Tracker(session.header.screen_mm).extractor
    observations, faces = {}, {}
    for row, image_bgr in _read_rows(session, is_selected):
        report_progress("Cleaning frames", row, len(is_selected))
        observation = extractor.observe(
            cv2.flip(image_bgr, 1) if is_mirrored else image_bgr, float(session.time_s[row])
        )
        if observation.features and extractor.face_crops:
            faces[row] = _measure_face(extractor.face_crops.head)
            # The sample filter does not read the feature maps, which would take 10 kB per frame.
            observation = replace(
                observation, features=replace(observation.features, maps=observation.features.maps[..., :0].copy())
            )
        observations[row] = observation
    return observations, faces


def _measure_face(head: HeadPose) -> FaceGeometry:
    offsets_mm = head.shape * EYE_DISTANCE_MM
    rays_mm = np.column_stack([offsets_mm[:, :2], np.full(len(offsets_mm), head.distance_mm)]) @ head.view
    landmarks_px = head.intrinsics.project(rays_mm)
    landmarks_mm = rays_mm * (1 + offsets_mm[:, 2:] / head.distance_mm)
    bounds_px = np.array([landmarks_px.min(0), landmarks_px.max(0)])
    return FaceGeometry(landmarks_px[_KEY_POINTS], landmarks_mm[_KEY_POINTS], bounds_px, head.intrinsics.matrix)
