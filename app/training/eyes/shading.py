"""Renders the log brightness of a simulated eye at arbitrary points in eye coordinates."""

import numpy as np
from numba import njit

from ...core.arrays import Array
from ...events.movements import ROTATION_RADIUS
from .appearance import TEXELS_PER_RADIUS, TEXTURE_SIZE, EyeModel
from .motion import Motion

# Columns of a pose array.
PUPIL_COLUMNS = [0, 1]
HEAD_COLUMNS = [7, 8]
DISPLACEMENT_COLUMNS = [0, 1, 5, 7, 8]

# Half the extent of the region that moves with the eye: along u in half widths, and along v in iris radii.
REGION_HALF_WIDTH = 1.25
REGION_HALF_HEIGHT = 3.2
_EDGE_BLUR = 0.07  # half width
_MIN_OPENING = 0.5  # outside blinks


def compute_poses(eye: EyeModel, motion: Motion) -> Array:
    """Return one pose per millisecond, with the columns that `shade_eye` unpacks."""
    yaw, pitch = (motion.gaze_rad + (eye.camera_yaw_rad, eye.camera_pitch_rad)).clip(-1.1, 1.1).T
    lid_shift = eye.lid_gaze_gain * motion.gaze_rad[:, 1]
    lower_lid = eye.lower_lid_height + 0.35 * lid_shift - motion.squint - 0.15 * motion.closure
    open_upper_lid = np.minimum(lid_shift - eye.upper_lid_height + motion.squint, lower_lid - _MIN_OPENING)
    # The camera's yaw also displaces the lid opening, which cancels part of the pupil's displacement.
    pupil_u = eye.eyeball_u + ROTATION_RADIUS * (np.sin(yaw) * np.cos(pitch) - 0.4 * eye.camera_yaw_rad)
    pupil_v = eye.eyeball_v + ROTATION_RADIUS * np.sin(pitch)
    return np.column_stack(
        [
            pupil_u,
            pupil_v,
            np.cos(yaw),
            np.cos(pitch),
            eye.pupil_radius * motion.pupil_scale,
            open_upper_lid + motion.closure * (lower_lid - open_upper_lid),
            lower_lid,
            motion.head_offset,
            motion.log_illumination,
            motion.closure,
        ]
    )


@njit(cache=True, fastmath=True, inline="always")
def _sample_texture(texture: Array, u: float, v: float) -> float:
    x = min(max(u * TEXELS_PER_RADIUS + TEXTURE_SIZE / 2, 0.0), TEXTURE_SIZE - 1.001)
    y = min(max(v * TEXELS_PER_RADIUS + TEXTURE_SIZE / 2, 0.0), TEXTURE_SIZE - 1.001)
    column, row = int(x), int(y)
    top = texture[row, column] + (x - column) * (texture[row, column + 1] - texture[row, column])
    bottom = texture[row + 1, column] + (x - column) * (texture[row + 1, column + 1] - texture[row + 1, column])
    return float(top + (y - row) * (bottom - top))


@njit(cache=True, fastmath=True, inline="always")
def _saturate(value: float) -> float:
    return min(max(value, 0.0), 1.0)


@njit(cache=True, fastmath=True, inline="always")
def _compute_coverage(signed_distance: float, blur: float) -> float:
    """Return the coverage of a shape with a blurred edge. `signed_distance` is positive inside."""
    return float(_saturate(0.5 + 0.5 * signed_distance / blur))


@njit(cache=True, fastmath=True)
def shade_eye(eye: EyeModel, pose: Array, points: Array) -> Array:
    """Return the log brightness at (n, 2) `points`."""
    pupil_u, pupil_v, scale_u, scale_v, pupil_radius, upper_lid, lower_lid, head_u, head_v, illumination, closure = pose
    face_texture, detail_texture, glints = eye.face_texture, eye.detail_texture, eye.glints
    iris_u = pupil_u * (1 - eye.pupil_parallax)
    # The upper lashes point up on an open eye, and rotate down as the lid closes.
    lash_extent = eye.lash_length * max(-0.9, min(1.0, -1.4 * upper_lid))
    if abs(lash_extent) < 0.01:
        lash_extent = 0.01
    brightness = np.empty(len(points))
    for i in range(len(points)):
        u, v = points[i, 0] - head_u, points[i, 1] - head_v
        lateral = u / eye.half_width
        if abs(lateral) > REGION_HALF_WIDTH or abs(v) > REGION_HALF_HEIGHT:
            brightness[i] = _sample_texture(face_texture, u, v) + illumination
            continue

        # Lids, and the skin that moves with them.
        arch = (1 - lateral * lateral) * (1 + eye.lid_skew * lateral)
        bulge = eye.lid_bulge * max(0.0, 1 - 0.5 * (u - iris_u) ** 2) * (1 - closure)
        below_upper, above_lower = v - (upper_lid - bulge) * arch, (lower_lid + 0.4 * bulge) * arch - v
        skin_weight = max(arch, 0.0) * (1 - abs(v) / REGION_HALF_HEIGHT)
        if below_upper < above_lower:
            skin_shift = 0.7 * (upper_lid - bulge + eye.upper_lid_height)
        else:
            skin_shift = lower_lid - eye.lower_lid_height
        level = _sample_texture(face_texture, u - eye.skin_drag * iris_u * skin_weight, v - skin_shift * skin_weight)
        shadow_falloff = _saturate(1.5 + below_upper / eye.lid_shadow_width) * _saturate(2 * arch)
        if below_upper < 0:
            level -= eye.lid_shadow_contrast * (1 - closure) * shadow_falloff

        # Sclera, iris, pupil and glints.
        opening = _compute_coverage(min(below_upper, above_lower, below_upper + above_lower - _EDGE_BLUR), _EDGE_BLUR)
        glint_level = 0.0
        if opening > 0:
            iris_x, iris_y = (u - iris_u) / scale_u, (v - pupil_v) / scale_v
            iris_distance = np.sqrt(iris_x**2 + (iris_y / eye.iris_aspect) ** 2)
            texture = _sample_texture(detail_texture, 0.7 * iris_x, 0.7 * iris_y)
            gradient = eye.sclera_gradient + eye.sclera_gaze_shading * iris_u - 0.5 * lateral
            eyeball = eye.sclera_level + eye.sclera_texture_contrast * texture + gradient * lateral
            if iris_distance < 1.25:
                iris = eye.iris_level + eye.iris_texture_contrast * texture
                eyeball += _compute_coverage(1 - iris_distance, eye.limbus_blur) * (iris - eyeball)
                pupil_distance = np.sqrt(((u - pupil_u) / scale_u) ** 2 + iris_y**2)
                eyeball += _compute_coverage(pupil_radius - pupil_distance, _EDGE_BLUR) * (eye.pupil_level - eyeball)
                cornea = opening * _compute_coverage(1.1 - iris_distance, 0.15)
                for glint_index in range(len(glints)):
                    glint_x = (u - eye.glint_gain * iris_u - glints[glint_index, 0]) / glints[glint_index, 3]
                    glint_y = (v - eye.glint_gain * pupil_v - glints[glint_index, 1]) * glints[glint_index, 3]
                    glint_distance = np.sqrt(glint_x**2 + glint_y**2)
                    glint_level += (
                        cornea
                        * glints[glint_index, 4]
                        * _compute_coverage(glints[glint_index, 2] - glint_distance, _EDGE_BLUR)
                    )
            level += opening * (eyeball - 0.4 * max(0.0, 1 - 2.5 * below_upper) - level)

        # Lash line and lashes.
        if arch > 0:
            corner_fade = min(1.0, 3 * arch)
            lash_u = u - 1.4 * eye.skin_drag * iris_u
            lash_line = _compute_coverage(eye.lash_line_width - abs(below_upper + eye.lash_line_width), _EDGE_BLUR)
            level -= eye.lash_line_contrast * corner_fade * lash_line
            along_lash = -below_upper / lash_extent
            if 0 < along_lash < 1:
                strand_u = lash_u + below_upper * (0.5 * lateral + eye.lash_slant)
                strand = _sample_texture(detail_texture, strand_u, 7 + 0.15 * along_lash) + eye.lash_density
                level -= eye.upper_lash_contrast * corner_fade * (1 - along_lash**2) * _saturate(strand)
            along_lash = (-above_lower - 0.1) / (0.5 * eye.lash_length)
            if 0 < along_lash < 1:
                strand = _sample_texture(
                    detail_texture, 0.7 * (lash_u + above_lower * 0.5 * lateral), 9 + 0.1 * along_lash
                )
                level -= eye.lower_lash_contrast * corner_fade * (1 - along_lash) * _saturate(strand)

        border_fade = min(1.0, 4 * (REGION_HALF_WIDTH - abs(lateral)), REGION_HALF_HEIGHT - abs(v))
        corner_shadow = max(0.0, eye.corner_shadow * lateral) * border_fade
        brightness[i] = max(level - corner_shadow, eye.black_level) + glint_level + illumination
    return brightness
