"""Selects one face and tracks its landmarks from frame to frame."""

import math
from dataclasses import dataclass, replace

from ..core.arrays import Array
from ..core.clock import MAX_FRAME_GAP_S
from .flow import LandmarkFlow
from .mesh import FaceMesh, MeshFit
from .pose import CameraIntrinsics, estimate_head_pose, is_seated
from .region import Region
from .search import FaceSearch

FACE_LOCK_TIMEOUT_S = 2.0  # after losing a face, no face at another position is tracked for this long
RETURN_TIMEOUT_S = 60.0  # a face that returns to its position within this time replaces the tracked face
REDETECTION_INTERVAL_S = 1.0
ORIENTATION_CHECK_INTERVAL_S = 5.0
# An upright face typically has a logit above this. The mesh also fits an upright face to an inverted one, below it.
CONFIDENT_LOGIT = 18.0
MIN_ROTATED_LOGIT = 12.0
MIN_ROTATED_LOGIT_GAIN = 3.0
ROTATED_SEARCH_SCALE = 1.8  # of the region's side
ORIENTATION_CHECK_LOGIT_DROP = 6.0  # between two key frames
MAX_PROPAGATED_FRAME_COUNT = 5  # after a key frame; more increases the vertical gaze error
MAX_STATIC_SHIFT = 0.015  # as a fraction of the region's side; the mesh's jitter on a photograph is smaller
MIN_STATIC_DURATION_S = 2.0


@dataclass
class _Track:
    """The state of the tracked face."""

    first_region: Region
    start_s: float
    region: Region  # in the last key frame
    last_seen_s: float
    has_moved: bool = False


class LandmarkTracker:
    """Tracks the largest face in view, and keeps it when others appear.

    The face mesh runs on key frames only; `LandmarkFlow` covers the frames between them. The tracker switches faces if
    the tracked one may be a bystander or a photograph.
    """

    def __init__(self) -> None:
        self._mesh = FaceMesh()
        self._search = FaceSearch()
        self.uses_flow = True  # False runs the mesh on every frame, for a network that reads iris and lid landmarks
        self.acquisition_count = 0  # increments whenever the face may be a different one than in the previous frame
        self.reset()

    def reset(self) -> None:
        """Discard all state derived from earlier frames."""
        self._search.reset()
        self._track: _Track | None = None
        self._lost_track: _Track | None = None
        self._flow: LandmarkFlow | None = None
        self._frame_time_s = -math.inf
        self._propagated_count = 0
        self._key_frame_logit = 0.0
        self._redetection_time_s = -math.inf
        self._orientation_check_time_s = -math.inf

    def find_landmarks(self, frame_bgr: Array, time_s: float) -> Array | None:
        """Return (478, 3) landmarks in pixels, with depth on the same scale, or None if there is no face."""
        is_continuous = 0 <= time_s - self._frame_time_s < MAX_FRAME_GAP_S
        self._frame_time_s = time_s
        if self._track and time_s - self._track.last_seen_s > FACE_LOCK_TIMEOUT_S:
            if self._track.has_moved or not self._lost_track:
                self._lost_track = self._track
            self._track = None
        can_propagate = self.uses_flow and is_continuous and self._propagated_count < MAX_PROPAGATED_FRAME_COUNT
        if can_propagate and self._track and self._flow:
            landmarks_px = self._flow.propagate_landmarks(frame_bgr)
            if landmarks_px is not None:
                self._track.last_seen_s = time_s
                self._propagated_count += 1
                return landmarks_px
        if is_continuous and self._search.is_still_empty(frame_bgr, time_s):
            return None
        fit = self._fit_key_frame(frame_bgr, time_s, is_continuous)
        self._flow = LandmarkFlow(frame_bgr, fit.landmarks_px) if fit else None
        self._propagated_count = 0
        return fit.landmarks_px if fit else None

    def fit_landmarks(self, frame_bgr: Array, region: Region) -> Array | None:
        """Return the landmarks of the face in or near `region`, without changing the tracker's state."""
        fit = self._mesh.fit_region(frame_bgr, region)
        return fit.landmarks_px if fit else None

    def _fit_key_frame(self, frame_bgr: Array, time_s: float, is_continuous: bool) -> MeshFit | None:
        track = self._track
        fit = self._mesh.fit_region(frame_bgr, track.region) if track else None
        is_acquisition = self._flow is None
        if track and fit and (preferred_fit := self._find_preferred_face(frame_bgr, time_s, track, fit)):
            fit = preferred_fit
            has_returned = self._lost_track is not None and self._lost_track.region.is_near(fit.region)
            track = _Track(fit.region, time_s, fit.region, time_s, has_moved=has_returned)
            is_acquisition = True
        elif not fit:
            fit = self._search_face(frame_bgr, time_s, is_continuous)
            is_acquisition = True
        if not fit:
            return None
        self._search.reset()
        self.acquisition_count += is_acquisition
        fit = self._verify_orientation(frame_bgr, time_s, fit, is_acquisition)
        self._track = track = track or _Track(fit.region, time_s, fit.region, time_s)
        track.region = fit.region
        track.last_seen_s = time_s
        track.has_moved |= track.first_region.measure_shift(fit.region) > MAX_STATIC_SHIFT
        lost_track = self._lost_track
        if lost_track and (lost_track.region.is_near(fit.region) or time_s - lost_track.last_seen_s > RETURN_TIMEOUT_S):
            self._lost_track = None
        return fit

    def _verify_orientation(self, frame_bgr: Array, time_s: float, fit: MeshFit, is_acquisition: bool) -> MeshFit:
        """Try the other orientations for a low-logit fit. That costs three detector runs, so it is rate-limited."""
        has_dropped = self._key_frame_logit - fit.face_logit > ORIENTATION_CHECK_LOGIT_DROP
        is_due = abs(time_s - self._orientation_check_time_s) >= ORIENTATION_CHECK_INTERVAL_S
        if fit.face_logit < CONFIDENT_LOGIT and (is_acquisition or has_dropped or is_due):
            self._orientation_check_time_s = time_s
            search_region = replace(fit.region, side_px=ROTATED_SEARCH_SCALE * fit.region.side_px)
            min_logit = max(MIN_ROTATED_LOGIT, fit.face_logit + MIN_ROTATED_LOGIT_GAIN)
            rotated_fit = self._fit_rotated_face(frame_bgr, search_region, min_logit)
            if rotated_fit and fit.region.is_near(rotated_fit.region):
                fit = rotated_fit
        self._key_frame_logit = fit.face_logit
        return fit

    def _fit_rotated_face(self, frame_bgr: Array, region: Region, min_logit: float) -> MeshFit | None:
        for candidate in self._search.detect_rotated_regions(frame_bgr, region):
            fit = self._mesh.fit_region(frame_bgr, candidate)
            if fit and fit.face_logit > min_logit:
                return fit
        return None

    def _search_face(self, frame_bgr: Array, time_s: float, is_continuous: bool) -> MeshFit | None:
        """Fit the face nearest to the tracked one, or the largest if none is tracked."""
        has_detections = False
        for regions in self._search.detect_regions(frame_bgr):
            has_detections |= bool(regions)
            if self._track:
                previous_region = self._track.region
                regions = [region for region in regions if previous_region.is_near(region) or not is_continuous]
                regions.sort(key=previous_region.measure_shift)
            else:
                regions.sort(key=lambda region: -region.side_px)
            for region in regions:
                if fit := self._mesh.fit_region(frame_bgr, region):
                    return fit
        if not self._track and abs(time_s - self._orientation_check_time_s) >= ORIENTATION_CHECK_INTERVAL_S:
            self._orientation_check_time_s = time_s
            height, width = frame_bgr.shape[:2]
            center_region = Region(width / 2, height / 2, min(width, height), 0)
            if fit := self._fit_rotated_face(frame_bgr, center_region, MIN_ROTATED_LOGIT):
                return fit
        if not has_detections:
            self._search.mark_empty(frame_bgr, time_s)
        return None

    def _find_preferred_face(
        self, frame_bgr: Array, time_s: float, track: _Track, current_fit: MeshFit
    ) -> MeshFit | None:
        """Return a seated face that should replace `current_fit`.

        Any seated face replaces an unseated one, a larger face replaces one that never moved, and a face at the
        position of the lost track replaces the face that was acquired since.
        """
        if abs(time_s - self._redetection_time_s) < REDETECTION_INTERVAL_S:
            return None
        self._redetection_time_s = time_s
        is_unseated = not _is_face_seated(current_fit, frame_bgr)
        is_static = not track.has_moved and time_s - track.start_s > MIN_STATIC_DURATION_S
        lost_track = self._lost_track
        if not (is_unseated or is_static or lost_track):
            return None
        for regions in self._search.detect_regions(frame_bgr):
            for region in sorted(regions, key=lambda region: -region.side_px):
                fit = None if current_fit.region.is_near(region) else self._mesh.fit_region(frame_bgr, region)
                if not fit or current_fit.region.is_near(fit.region) or not _is_face_seated(fit, frame_bgr):
                    continue
                is_larger = fit.region.side_px > current_fit.region.side_px
                if is_unseated or (is_static and is_larger) or (lost_track and lost_track.region.is_near(fit.region)):
                    return fit
        return None


def _is_face_seated(fit: MeshFit, frame_bgr: Array) -> bool:
    head = estimate_head_pose(fit.landmarks_px, CameraIntrinsics.from_frame_size(*frame_bgr.shape[1::-1]))
    x_mm, _, z_mm = head.position_mm.tolist()
    return is_seated(x_mm, z_mm)
