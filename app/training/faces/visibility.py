"""Precomputed visibility of each light direction from each skin vertex: soft shadows by one matrix product."""

from typing import Any

import moderngl
import numpy as np

from ...core.arrays import Array, normalize_vectors
from .head_model import SKIN_VERTICES
from .lighting import DIRECTIONS

_MAP_PX = 512
_HALF_EXTENT_CM = 24.0
_VERTEX_SHADER = """#version 330
uniform mat3 frame; in vec3 position; out float height;
void main() { vec3 p = frame * position; height = p.z; gl_Position = vec4(p.xy, -p.z, 1); }"""
_FRAGMENT_SHADER = """#version 330
in float height; out float color;
void main() { color = height; }"""


def compute_skin_normals(vertices: Array, skin: Array) -> Array:
    a, b, c = vertices[skin.T]
    face_normals = np.cross(b - a, c - a)
    normal_sums = [np.bincount(skin.ravel(), np.repeat(axis, 3), SKIN_VERTICES) for axis in face_normals.T]
    return normalize_vectors(np.column_stack(normal_sums)).astype(np.float32)


def compute_sky_visibility(context: moderngl.Context, vertices: Array, skin: Array) -> Array:
    """(skin vertices, 96): 1 where the ray from the vertex in that direction is not occluded."""
    program: Any = context.program(vertex_shader=_VERTEX_SHADER, fragment_shader=_FRAGMENT_SHADER)
    mesh = context.vertex_array(program, [(context.buffer(vertices), "3f", "position")], context.buffer(skin))
    size = (_MAP_PX, _MAP_PX)
    framebuffer = context.framebuffer([context.renderbuffer(size, 1, dtype="f4")], context.depth_renderbuffer(size))
    framebuffer.use()
    context.enable_only(moderngl.DEPTH_TEST)
    biased_vertices = vertices[:SKIN_VERTICES] + 0.12 * compute_skin_normals(vertices, skin)
    visibility_columns = []
    for direction in DIRECTIONS:
        tangent = normalize_vectors(np.cross((0, 1, 0), direction))
        frame = (np.array([tangent, np.cross(direction, tangent), direction]) / _HALF_EXTENT_CM).astype(np.float32)
        program["frame"].write(frame.T.tobytes())
        framebuffer.clear(-1)
        mesh.render()
        heights = np.frombuffer(framebuffer.read(components=1, dtype="f4"), np.float32).reshape(size)
        x, y, height = frame @ biased_vertices.T
        column, row = (((axis + 1) / 2 * _MAP_PX).astype(int).clip(0, _MAP_PX - 1) for axis in (x, y))
        visibility_columns.append(np.clip(1 - (heights[row, column] - height) * _HALF_EXTENT_CM / 0.3, 0, 1))
    return np.column_stack(visibility_columns).astype(np.float32)
