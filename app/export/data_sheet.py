"""The data sheet of a face data set: usable frames, rejections per rule and coverage, for each subject."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from ..analysis.study_analysis import ParticipantAnalysis
from ..calibration.sample_filter import DropRule
from .face_labels import LabeledFrame, LabeledVideo
from .row_labels import get_provenance_flags

COVERAGE_GRID = (8, 5)  # columns and rows
POSE_PERCENTILES = (5, 95)
_POSE_NAMES = ("yaw_deg", "pitch_deg", "roll_deg", "distance_cm")

README = """# Face data set in the {layout} layout

{signature}. It shows the faces of people who consented to sharing them; use it only as they agreed.

`data_sheet.csv` has one row per subject directory: its split, the usable frames, the frames that each cleaning rule
rejected, and the coverage of the screen and of head poses. No person is in more than one split.

- Gaze labels come from a reference tracker where there was one, and otherwise from the displayed target.
- Frames were cleaned with the rules of FAU-Gaze (Ding et al.): reaction time, a face with open eyes, correlation
  with the target, and distance from the target. Rejected frames are not included.
- The camera was not calibrated. Its matrix is nominal, and its position is the one stated for the session.
- Landmarks, boxes, head poses and distances are estimates from a face mesh, for eyes that are 63 mm apart.
- Images are unmirrored frames of a compressed video, blacked out beyond a square around the head.
- Where `screen_px_assumed` is 1, pixel coordinates refer to a nominal resolution. Where `simulated` is 1, the face is
  rendered.
"""


@dataclass(frozen=True)
class Subject:
    """One person's videos with one screen, camera position and frame size."""

    participant: ParticipantAnalysis
    videos: Sequence[LabeledVideo]

    @property
    def frames(self) -> list[LabeledFrame]:
        return [frame for video in self.videos for frame in video.frames]


def build_data_sheet(subjects: Sequence[tuple[Subject, str, str]]) -> pl.DataFrame:
    """Each entry is (subject, directory name, split). Both strings are empty for a subject without usable frames."""
    return pl.DataFrame([_build_row(*entry) for entry in subjects], schema_overrides={"glasses": pl.Boolean})


def _build_row(subject: Subject, directory_name: str, split: str) -> dict[str, object]:
    frames, videos = subject.frames, subject.videos
    header = videos[0].session.header
    reference_count = sum(frame.is_reference_label for frame in frames)
    cells = {tuple(np.minimum(frame.point, 1 - 1e-9) * COVERAGE_GRID // 1) for frame in frames}
    poses = np.array([_measure_pose(frame) for frame in frames] or [[math.nan] * len(_POSE_NAMES)])
    return {
        "participant": header.participant,
        "directory": directory_name,
        "split": split,
        "frames": sum(len(video.session.time_s) for video in videos),
        "usable": len(frames),
        "labelled_by_reference": reference_count,
        "labelled_by_target": len(frames) - reference_count,
        "unlabelled": sum(video.unlabeled_count for video in videos),
        "rejected_repeated": sum(video.repeated_count for video in videos),
        **{f"rejected_{rule.name.lower()}": sum(video.rejection_counts[rule] for video in videos) for rule in DropRule},
        "screen_coverage": len(cells) / math.prod(COVERAGE_GRID),
        **{
            f"{name}_p{percentile}": float(np.percentile(values, percentile))
            for name, values in zip(_POSE_NAMES, poses.T, strict=True)
            for percentile in POSE_PERCENTILES
        },
        "glasses": header.glasses,
        "light": header.light or "",
        **get_provenance_flags(subject.participant.sessions),
    }


def _measure_pose(frame: LabeledFrame) -> list[float]:
    """Yaw to the person's right, pitch down and roll to the right shoulder, in the camera frame; and the distance."""
    x_axis, _, z_axis = frame.face.rotation.T
    angles_rad = math.atan2(z_axis[0], z_axis[2]), -math.asin(z_axis[1]), -math.atan2(x_axis[1], x_axis[0])
    return [*map(math.degrees, angles_rad), float(np.linalg.norm(frame.face.eye_center_mm)) / 10]
