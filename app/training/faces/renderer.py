"""Renders a person with OpenGL. Mesa's software driver is sufficient: no GPU is required."""

import os
import sys
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import cv2
import moderngl
import numpy as np
from numpy.random import Generator

from ...core.arrays import Array
from ...face.pose import CameraIntrinsics
from .glasses import draw_glasses
from .head_model import LOWER_MARGINS, UPPER_MARGINS, HeadModel
from .lighting import DIRECTIONS, Lighting
from .person import Person
from .poses import PoseSample, build_eye_rotation, compute_eye_angles_rad, compute_posed_vertices
from .skin import CANVAS_PX, compute_canvas_vertices, project_to_canvas
from .visibility import compute_skin_normals, compute_sky_visibility

MAX_SIZE_PX = (1280, 960)
_NEAR_CM, _FAR_CM = 10.0, 200.0


@dataclass(frozen=True)
class Render:
    image_bgr: Array
    lid_gap_cm: Array  # right eye, left eye


class Renderer:
    def __init__(self, model: HeadModel) -> None:
        os.environ.setdefault("LP_NUM_THREADS", "0")  # one process per core is faster than Mesa's own threads
        options: dict[str, Any] = {"backend": "egl"} if sys.platform == "linux" else {}
        gl: Any = moderngl.create_context(standalone=True, **options)
        self._gl = gl
        self._model = model
        # Shading is measured with the lids open and closed, and interpolated between them.
        self._lid_states = (np.float32(0), 0.85 * model.get_bilateral_expression("eyeBlink"))
        self._visibility = [
            compute_sky_visibility(gl, model.vertices + lid_offsets, model.skin) for lid_offsets in self._lid_states
        ]
        x, y, z = model.vertices[: len(self._visibility[0])].T
        self._cheeks = np.flatnonzero((np.abs(x) < 5) & (np.abs(y - 2) < 4) & (z > 8))[::8]
        self._lids = [np.flatnonzero(np.hypot(np.hypot(x - eye_x, y - 3.3), z - 9.6) < 0.7) for eye_x in (-3.2, 3.2)]

        self._target: Any = gl.framebuffer([gl.renderbuffer(MAX_SIZE_PX)], gl.depth_renderbuffer(MAX_SIZE_PX))
        self._texture = gl.texture((CANVAS_PX, CANVAS_PX), 3)
        self._texture.repeat_x = self._texture.repeat_y = False
        self._positions, self._normals, self._irradiance = (gl.buffer(model.vertices, dynamic=True) for _ in range(3))
        canvas = gl.buffer(project_to_canvas(compute_canvas_vertices(model)).astype(np.float32))
        shading = [(self._normals, "3f", "normal"), (self._irradiance, "3f", "irradiance"), (canvas, "2f", "uv")]
        self._skin = self._build_mesh("SKIN", model.skin, shading)
        front_triangles = [sclera[(model.vertices[sclera, 2] > 8.2).all(1)] for sclera in model.scleras]
        self._eyes = [
            self._build_mesh("EYE", np.vstack(parts), []) for parts in zip(front_triangles, model.sockets, strict=True)
        ]
        self._lashes = self._build_mesh("LASH", model.lashes, [(gl.buffer(model.uv), "2f", "uv")])

    def _build_mesh(self, part: str, triangles: Array, attributes: list[tuple[Any, str, str]]) -> Any:
        source = files(__package__).joinpath("shaders.glsl").read_text("utf-8")
        vertex, fragment = (
            f"#version 330\n#define {part}\n#define {stage}\n{source}" for stage in ("VERTEX", "FRAGMENT")
        )
        program = self._gl.program(vertex_shader=vertex, fragment_shader=fragment)
        content = [(self._positions, "3f", "position"), *attributes]
        return self._gl.vertex_array(program, content, self._gl.buffer(np.ascontiguousarray(triangles)))

    def set_person(self, person: Person) -> None:
        """Select the person that `render` draws."""
        self._person = person
        self._texture.write(person.skin_rgb)
        normals = [
            compute_skin_normals(person.vertices + lid_offsets, self._model.skin) for lid_offsets in self._lid_states
        ]
        self._normals.write(normals[0])
        # Wrap lighting, and shadows that are never black, approximate subsurface scattering.
        self._transfer = [
            np.maximum(normal @ DIRECTIONS.T + 0.12, 0) * (1 - 0.93 * person.socket_shadow * (1 - visibility))
            for normal, visibility in zip(normals, self._visibility, strict=True)
        ]

    def render(
        self, pose: PoseSample, lighting: Lighting, intrinsics: CameraIntrinsics, background_bgr: Array, rng: Generator
    ) -> Render:
        """Draw over a copy of the background, which also sets the size."""
        person = self._person
        height, width = background_bgr.shape[:2]
        vertices, lid_closure = compute_posed_vertices(self._model, person, pose)
        radiance_rgb = lighting.compute_radiance_rgb()
        open_irradiance, closed_irradiance = (transfer @ radiance_rgb for transfer in self._transfer)
        irradiance = open_irradiance + np.float32(lid_closure) * (closed_irradiance - open_irradiance)
        # Auto-exposure brightens a dark face, but only partly.
        exposure = lighting.brightness / irradiance[self._cheeks].mean() / (0.4 * person.coloring.skin_rgb[1]) ** 0.5
        self._positions.write(vertices)
        self._irradiance.write(irradiance * np.float32(exposure))
        camera = pose.transform_to_head(np.zeros(3), person)
        scene_uniforms = {
            "projection": self._build_projection(pose, intrinsics, width, height).T,
            "camera": camera,
            "lamp_directions": lighting.lamp_directions,
        }

        self._target.use()
        self._target.viewport = (0, 0, width, height)
        self._target.clear(viewport=(0, 0, width, height))
        self._gl.enable_only(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
        self._gl.front_face = "cw"  # rows run downward, as in OpenCV
        self._texture.use()
        _draw_mesh(self._skin, **scene_uniforms, gloss=lighting.gloss)
        self._gl.enable_only(moderngl.DEPTH_TEST)
        self._draw_eyes(vertices, pose, lighting, radiance_rgb * exposure, scene_uniforms)
        self._gl.enable_only(moderngl.DEPTH_TEST | moderngl.BLEND)
        self._gl.blend_func = (moderngl.SRC_ALPHA, moderngl.ONE_MINUS_SRC_ALPHA, moderngl.ONE, moderngl.ONE)
        self._target.depth_mask = False
        lash_rgb = 0.4 * person.coloring.hair_rgb * lighting.brightness
        _draw_mesh(
            self._lashes,
            **scene_uniforms,
            lash_length=person.lash_length,
            lash_density=person.lash_density,
            lash_rgb=lash_rgb,
        )
        self._target.depth_mask = True

        rgba = np.frombuffer(self._target.read((0, 0, width, height), components=4), np.uint8).reshape(height, width, 4)
        image = cv2.copyTo(cv2.cvtColor(rgba, cv2.COLOR_RGBA2BGR), cv2.extractChannel(rgba, 3), background_bgr.copy())
        if person.glasses:

            def project(points_cm: Array) -> Array:
                return intrinsics.project(pose.transform_to_camera(points_cm, person))

            draw_glasses(
                image, person.glasses, project, camera, lighting.lamp_directions[0], lighting.reflection_seed, rng
            )
        lid_gaps_cm = vertices[UPPER_MARGINS[:, 1:3], 1] - vertices[LOWER_MARGINS[:, 1:3], 1]
        return Render(image, lid_gaps_cm.mean(1))

    def _draw_eyes(
        self, vertices: Array, pose: PoseSample, lighting: Lighting, radiance_rgb: Array, scene_uniforms: dict[str, Any]
    ) -> None:
        eyes = self._person.eyes
        optical_axes = compute_eye_angles_rad(self._person, pose) + eyes.kappa_rad
        for side, (mesh, center) in enumerate(zip(self._eyes, eyes.centers, strict=True)):
            upper_margin, lower_margin = (
                vertices[margins[side]] - center for margins in (UPPER_MARGINS, LOWER_MARGINS)
            )
            visibility = 1 - 0.93 * self._person.socket_shadow * (1 - self._visibility[1][self._lids[side]].mean(0))
            incident_rgb = radiance_rgb * visibility[:, None]
            _draw_mesh(
                mesh,
                **scene_uniforms,
                center=center,
                rotation=build_eye_rotation(*optical_axes[side]).T,
                radii=(eyes.radius, eyes.cornea_radius, eyes.limbus_radius, pose.pupil_radius_cm),
                iris_rgb=eyes.iris_rgb,
                sclera_rgb=eyes.sclera_rgb,
                pattern_seed=eyes.pattern_seed,
                upper_lid=np.linalg.solve(np.vander(upper_margin[:, 0]), upper_margin[:, 1]),
                lower_lid=np.linalg.solve(np.vander(lower_margin[:, 0]), lower_margin[:, 1]),
                corners=upper_margin[[0, -1], 0],
                lid_shadow=lighting.lid_shadow,
                # A clamped cosine to first order in spherical harmonics.
                ambient=incident_rgb.sum(0) / 4,
                directional=DIRECTIONS.T @ incident_rgb / 2,
                lamp_sizes=lighting.lamp_sizes,
                glints=lighting.glints * visibility[(lighting.lamp_directions @ DIRECTIONS.T).argmax(1)],
            )

    def _build_projection(self, pose: PoseSample, intrinsics: CameraIntrinsics, width: int, height: int) -> Array:
        to_camera = np.eye(4)
        to_camera[:3] = np.column_stack([pose.rotation, pose.transform_to_camera(np.zeros(3), self._person)])
        depth = _FAR_CM - _NEAR_CM
        to_clip = np.array(
            [
                [2 * intrinsics.focal_px / width, 0, (2 * intrinsics.center_x_px + 1) / width - 1, 0],
                [0, 2 * intrinsics.focal_px / height, (2 * intrinsics.center_y_px + 1) / height - 1, 0],
                [0, 0, (_FAR_CM + _NEAR_CM) / depth, -2 * _FAR_CM * _NEAR_CM / depth],
                [0, 0, 1, 0],
            ]
        )
        projection: Array = to_clip @ to_camera
        return projection


def _draw_mesh(mesh: Any, **uniforms: Any) -> None:
    for name, value in uniforms.items():
        if name in mesh.program:  # the compiler drops those that a program does not use
            mesh.program[name].write(np.asarray(value, np.float32).tobytes())
    mesh.render()
