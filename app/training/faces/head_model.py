"""Reads the ICT Face Model Light (USC Institute for Creative Technologies, MIT licence).

Head frame: centimeters, x to the person's left, y up, z forward.
"""

import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...core.arrays import Array
from ...core.errors import FoveateError

UPSTREAM_VERTEX_COUNT = 26719
IDENTITY_MODES = 100
SKIN_VERTICES = 11248  # the skin comes first, and keeps its upstream indices

# Upstream's polygon indices, first and last. Pairs are the person's right, then left.
_SKIN_POLYGONS = (0, 11143)
_SOCKET_POLYGONS = ((13630, 14033), (13226, 13629))
_SCLERA_POLYGONS = ((23094, 23893), (21496, 22295))
_LASH_POLYGONS = (25304, 26383)

# Skin vertices along each lid's margin, from the inner to the outer corner.
UPPER_MARGINS = np.array([[1528, 1537, 1542, 1507], [3742, 3751, 3756, 3721]])
LOWER_MARGINS = np.array([[1528, 1518, 1511, 1507], [3742, 3732, 3725, 3721]])
MOUTH_VERTEX = 5533


@dataclass(frozen=True)
class HeadModel:
    """The parts of the model that are rendered. Triangles index `vertices`."""

    vertices: Array  # (n, 3)
    identity: Array  # (100, n, 3) offsets
    expressions: dict[str, Array]  # (n, 3) offsets
    skin: Array
    sockets: tuple[Array, Array]
    scleras: tuple[Array, Array]
    lashes: Array
    uv: Array  # (n, 2)

    def get_bilateral_expression(self, expression: str) -> Array:
        """The sum of an expression's right and left blend shapes."""
        offsets: Array = self.expressions[f"{expression}_R"] + self.expressions[f"{expression}_L"]
        return offsets


def load_head_model(path: Path) -> HeadModel:
    """Read a packed .npz file, or upstream's FaceXModel directory (or the checkout that contains it)."""
    try:
        packed_arrays = _read_directory(path) if path.is_dir() else dict(np.load(path))
        if len(packed_arrays["vertices"]) != UPSTREAM_VERTEX_COUNT:
            raise ValueError(f"it has {len(packed_arrays['vertices'])} vertices, not {UPSTREAM_VERTEX_COUNT}")
        return _select_parts(packed_arrays)
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise FoveateError(f"{path}: cannot be read as the ICT face model: {error}") from error


def _select_parts(packed_arrays: dict[str, Array]) -> HeadModel:
    polygon, triangles = packed_arrays["polygon"], packed_arrays["triangles"]
    parts = [
        triangles[(polygon >= first_index) & (polygon <= last_index)]
        for first_index, last_index in (_SKIN_POLYGONS, *_SOCKET_POLYGONS, *_SCLERA_POLYGONS, _LASH_POLYGONS)
    ]
    vertex_indices = np.unique(np.concatenate(parts))
    skin, right_socket, left_socket, right_sclera, left_sclera, lashes = (
        np.searchsorted(vertex_indices, part).astype(np.int32) for part in parts
    )
    uv = np.zeros((UPSTREAM_VERTEX_COUNT, 2), np.float32)
    uv[triangles] = packed_arrays["uv"][packed_arrays["uv_triangles"]]
    offsets = np.ascontiguousarray(packed_arrays["expression"][:, vertex_indices], np.float32)
    return HeadModel(
        vertices=packed_arrays["vertices"][vertex_indices].astype(np.float32),
        identity=np.ascontiguousarray(packed_arrays["identity"][:, vertex_indices], np.float32),
        expressions=dict(zip(map(str, packed_arrays["expression_names"]), offsets, strict=True)),
        skin=skin,
        sockets=(right_socket, left_socket),
        scleras=(right_sclera, left_sclera),
        lashes=lashes,
        uv=uv[vertex_indices],
    )


def _read_directory(directory: Path) -> dict[str, Array]:
    if (directory / "FaceXModel").is_dir():
        directory /= "FaceXModel"
    neutral_path = directory / "generic_neutral_mesh.obj"
    vertices = np.array(_read_records(neutral_path, "v"), np.float32)
    fans = [
        (index, [corner.split("/")[:2] for corner in (face[0], face[i], face[i + 1])])
        for index, face in enumerate(_read_records(neutral_path, "f"))
        for i in range(1, len(face) - 1)
    ]
    corners = np.array([fan for _, fan in fans], np.int32) - 1
    identity_paths = [directory / f"identity{mode:03}.obj" for mode in range(IDENTITY_MODES)]
    expressions = sorted(set(directory.glob("*.obj")) - {neutral_path, *directory.glob("identity*.obj")})

    def read_offsets(paths: list[Path]) -> Array:
        return np.stack([np.array(_read_records(path, "v"), np.float32) - vertices for path in paths])

    return {
        "vertices": vertices,
        "triangles": corners[..., 0],
        "polygon": np.array([index for index, _ in fans]),
        "uv": np.array(_read_records(neutral_path, "vt"), np.float32)[:, :2],
        "uv_triangles": corners[..., 1],
        "identity": read_offsets(identity_paths),
        "expression": read_offsets(expressions),
        "expression_names": np.array([path.stem for path in expressions]),
    }


def _read_records(path: Path, record_type: str) -> list[list[str]]:
    return [line.split()[1:] for line in path.read_text("utf-8").splitlines() if line.startswith(f"{record_type} ")]
