"""MediaPipe's Attention Mesh (Grishchenko et al., 2020) without the branch that refines the lips."""

import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ...face.mesh import MESH_INPUT_PX, MESH_OUTPUTS
from ..onnx_file import convert_to_onnx
from .subgraph import ParallelTensors, Subgraph
from .tflite_graph import TfliteGraph

LID_POINT_COUNT = 16  # an eye's first landmarks, whose mean depth is assigned to the iris
MESH_POINT_COUNT = 468
IRIS_POINT_COUNT = 5


class _EyeRefinement(nn.Module):
    """Refines both eyes' landmarks and locates the irises, from patches of an early feature map."""

    def __init__(self, graph: TfliteGraph) -> None:
        super().__init__()

        def find_head_tensors(part: str) -> ParallelTensors:
            return tuple(
                graph.find_upstream(graph.outputs[f"output_{eye}_{part}"], "CONV_2D") for eye in ("left", "right")
            )

        patches = tuple(graph.find_upstream(index, "TransformTensorBilinear") for index in find_head_tensors("eye"))
        self.layers = Subgraph(graph, patches, [find_head_tensors("eye"), find_head_tensors("iris")])
        self.feature_map = graph.producers[patches[0]].inputs[0]
        boxes = [graph.producers[graph.producers[patch].inputs[1]].custom_options for patch in patches]
        self.landmarks = nn.Buffer(torch.tensor([box["subset_idxs"] for box in boxes]))
        self.corners = nn.Buffer(torch.tensor([(box["left_rotation_idx"], box["right_rotation_idx"]) for box in boxes]))
        self._side = boxes[0]["output_width"]
        self._margin = boxes[0]["scale_x"]
        patch_offsets = torch.arange(self._side) + 0.5 - self._side / 2
        self.patch_offsets = nn.Buffer(torch.cartesian_prod(patch_offsets, patch_offsets).flip(1))
        self.rotate_90 = nn.Buffer(torch.tensor([[0.0, 1], [-1, 0]]))

    def forward(self, feature_map: Tensor, mesh_px: Tensor) -> Tensor:
        """(2, n, 3): each eye's landmarks, then its iris's."""
        coarse_px, depth = torch.split(mesh_px[self.landmarks], [2, 1], 2)
        eye_axis = F.normalize(mesh_px[self.corners, :2].diff(dim=1), dim=2)
        rotation = torch.cat([eye_axis, eye_axis @ self.rotate_90], 1)
        aligned_px = coarse_px @ rotation.mT
        minimum_px, maximum_px = aligned_px.amin(1, keepdim=True), aligned_px.amax(1, keepdim=True)
        center_px, axes_px = (
            (minimum_px + maximum_px) / 2 @ rotation,
            self._margin / self._side * (maximum_px - minimum_px).mT * rotation,
        )
        grid = (self.patch_offsets @ axes_px + center_px) * (2 / MESH_INPUT_PX) - 1
        patches = F.grid_sample(feature_map, grid[None], align_corners=False).transpose(1, 2)
        heads = self.layers(patches.reshape(1, -1, self._side, self._side))
        stride = MESH_INPUT_PX / feature_map.shape[-1]
        patch_coordinates = torch.cat([head.reshape(2, -1, 2) for head in heads], 1) / -stride - self._side / 2
        depth = torch.cat([depth, depth[:, :LID_POINT_COUNT].mean(1, keepdim=True).expand(2, IRIS_POINT_COUNT, 1)], 1)
        return torch.cat([patch_coordinates @ axes_px + center_px, depth], 2)


class _Mesh(nn.Module):
    def __init__(self, graph: TfliteGraph) -> None:
        super().__init__()
        self.eyes = _EyeRefinement(graph)
        heads = [
            graph.find_upstream(graph.outputs[name], "CONV_2D") for name in ("output_mesh_identity", "conv_faceflag")
        ]
        self.trunk = Subgraph(graph, (graph.input,), [(end,) for end in (*heads, self.eyes.feature_map)])
        iris_indices = MESH_POINT_COUNT + torch.arange(2 * IRIS_POINT_COUNT).reshape(2, -1)
        refined_indices = torch.cat([self.eyes.landmarks, iris_indices], 1).flatten()
        self.order = nn.Buffer(torch.arange(MESH_POINT_COUNT + iris_indices.numel()))
        self.order[refined_indices] = MESH_POINT_COUNT + torch.arange(len(refined_indices))

    def forward(self, planes_bgr: Tensor) -> tuple[Tensor, Tensor]:
        mesh_px, face_logit, feature_map = self.trunk(planes_bgr[None].float())
        mesh_px = -mesh_px.reshape(-1, 3)
        landmarks_px = torch.cat([mesh_px, self.eyes(feature_map, mesh_px).flatten(0, 1)])[self.order]
        return landmarks_px / MESH_INPUT_PX, -face_logit.reshape(())


def convert_mesh(graph: TfliteGraph) -> onnx.ModelProto:
    example_inputs = {"planes_bgr": torch.zeros(3, MESH_INPUT_PX, MESH_INPUT_PX, dtype=torch.uint8)}
    return convert_to_onnx(_Mesh(graph), example_inputs, MESH_OUTPUTS)
