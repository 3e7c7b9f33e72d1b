"""The stored keys of a calibrator's arrays, which are independent of its field names. See docs/formats.md."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..core.arrays import Array
from ..gaze.features import Eye
from ..gaze.reference import CaptureReference
from .calibrator import Calibrator
from .fpgc_stage import FpgcStage
from .regressors import POSE_REGRESSOR_COUNT
from .stages import AdaptationStage, AppearanceStage, GeometryStage

MAX_MAGNITUDE = 1e6
_EYE_PREFIXES = {Eye.RIGHT: "right_eye/", Eye.LEFT: "left_eye/"}


def encode_calibrator(calibrator: Calibrator) -> dict[str, Array]:
    arrays = _encode_stages(calibrator) | {
        "mirrored": np.array(calibrator.is_mirrored),
        "calibrated_eyes": np.array([eye in calibrator.calibrated_eyes for eye in Eye]),
    }
    for eye, eye_calibrator in calibrator.eyes.items():
        arrays |= {_EYE_PREFIXES[eye] + key: array for key, array in _encode_stages(eye_calibrator).items()}
    if reference := calibrator.reference:
        arrays |= {
            "reference/focal_px": np.array(reference.focal_px),
            "reference/distance_mm": np.array(reference.distance_mm),
            "reference/mean_shape": reference.mean_shape,
            "reference/shape_components": reference.shape_components,
            "reference/mean_face_map": reference.mean_face_map,
            "reference/face_map_variance": np.array(reference.face_map_variance),
        }
    return arrays


def decode_calibrator(arrays: Mapping[str, Array], name: str, held_out_error_cm: float | None) -> Calibrator:
    """Raises KeyError, TypeError or ValueError if an array is missing, has the wrong shape or is out of range."""
    if not all(array.dtype.kind in "biuf" and (np.abs(array) <= MAX_MAGNITUDE).all() for array in arrays.values()):
        raise ValueError(f"every array must contain real numbers of magnitude at most {MAX_MAGNITUDE:g}")
    eye_arrays = {eye: _select_prefix(arrays, prefix) for eye, prefix in _EYE_PREFIXES.items()}
    is_calibrated = np.reshape(arrays.get("calibrated_eyes", (True, True)), 2)
    reference_arrays = _select_prefix(arrays, "reference/")
    return replace(
        _decode_stages(arrays, name),
        held_out_error_cm=held_out_error_cm,
        eyes={eye: _decode_stages(stage_arrays, name) for eye, stage_arrays in eye_arrays.items() if stage_arrays},
        calibrated_eyes=frozenset(eye for eye in Eye if is_calibrated[eye]),
        is_mirrored=bool(arrays.get("mirrored", False)),
        reference=_decode_reference(reference_arrays) if reference_arrays else None,
    )


def _encode_stages(calibrator: Calibrator) -> dict[str, Array]:
    arrays = {
        "error": calibrator.error_std,
        "spread_mm": calibrator.median_spread_mm,
        "geometry/screen_mm": calibrator.geometry.screen_mm,
        "geometry/offset": calibrator.geometry.offset,
        "geometry/weights": calibrator.geometry.weights,
    }
    if appearance := calibrator.appearance:
        arrays |= {"ridge/offset": appearance.offset, "ridge/weights": appearance.weights}
    if calibrator.fpgc:
        arrays |= calibrator.fpgc.to_arrays()
    if adaptation := calibrator.adaptation:
        arrays |= {
            "adaptation/offset": adaptation.offset,
            "adaptation/pose_weights": adaptation.pose_weights,
            "adaptation/appearance_weights": adaptation.appearance_weights,
        }
    return arrays


def _decode_stages(arrays: Mapping[str, Array], name: str) -> Calibrator:
    geometry = GeometryStage(
        screen_mm=arrays["geometry/screen_mm"].reshape(2),
        offset=arrays["geometry/offset"].reshape(2),
        weights=arrays["geometry/weights"].reshape(POSE_REGRESSOR_COUNT, 2),
    )
    appearance = adaptation = None
    if ridge_arrays := _select_prefix(arrays, "ridge/"):
        appearance = AppearanceStage(ridge_arrays["offset"].reshape(2), ridge_arrays["weights"].reshape(-1, 2))
    if adaptation_arrays := _select_prefix(arrays, "adaptation/"):
        adaptation = AdaptationStage(
            offset=adaptation_arrays["offset"].reshape(2),
            pose_weights=adaptation_arrays["pose_weights"].reshape(POSE_REGRESSOR_COUNT, 2),
            appearance_weights=adaptation_arrays["appearance_weights"].reshape(-1, 2),
        )
    return Calibrator(
        name,
        geometry,
        appearance,
        fpgc=FpgcStage.from_arrays(arrays) if _select_prefix(arrays, "fpgc/") else None,
        error_std=np.abs(arrays["error"]).reshape(2),
        median_spread_mm=np.abs(arrays.get("spread_mm", (0, 0))).reshape(2),
        adaptation=adaptation,
    )


def _decode_reference(arrays: Mapping[str, Array]) -> CaptureReference:
    mean_shape = arrays["mean_shape"].reshape(-1, 3)
    reference = CaptureReference(
        focal_px=float(arrays["focal_px"]),
        distance_mm=float(arrays["distance_mm"]),
        mean_shape=mean_shape,
        shape_components=arrays["shape_components"].reshape(-1, mean_shape.size),
        mean_face_map=arrays["mean_face_map"],
        face_map_variance=abs(float(arrays.get("face_map_variance", 0))),
    )
    if min(reference.focal_px, reference.distance_mm) <= 0:
        raise ValueError(
            f"focal_px ({reference.focal_px:g}) and distance_mm ({reference.distance_mm:g}) must be positive"
        )
    return reference


def _select_prefix(arrays: Mapping[str, Array], prefix: str) -> dict[str, Array]:
    return {key.removeprefix(prefix): array for key, array in arrays.items() if key.startswith(prefix)}
