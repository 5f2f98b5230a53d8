"""Writes trained networks as ONNX, in Triton's layout, and checks them against PyTorch."""

from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from onnx_ir.passes.common import ClearMetadataAndDocStringPass, RemoveUnusedNodesPass
from torch import Tensor, nn

from keepsight.inference.contract import (
    CLASSIFIER,
    CLASSIFIER_SIDE,
    IMPORTANCE_MODELS,
    IMPORTANCE_SIDE,
)
from keepsight.inference.model_repository import write_model
from keepsight.inference.onnx_runtime import OnnxRuntime
from training.datasets import list_fixation_photos
from training.networks.accurate import AccurateNetwork
from training.networks.mobile import FastNetwork, KindNetwork
from training.samples import stack_arrays

OPSET = 18  # PyTorch's oldest, for older Triton servers
IR_VERSION = 8
MAX_MEAN_ERROR = 0.01  # of any output, which int8 weights must also meet
MIN_QUANTIZED_SIZE = 30_000  # weights in a tensor; smaller ones save too little
IMPORTANCE_OUTPUTS = ["maps", "kinds"]
LEARNED_FROM = "eye fixations and model-labelled photos; openly licensed and generated graphics"


class _ImportanceOutputs(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        prediction = self.network(images)
        return prediction.map_logits.sigmoid(), prediction.kind_logits.softmax(dim=1)


class _ClassifierOutputs(_ImportanceOutputs):
    def forward(self, images: Tensor) -> tuple[Tensor]:  # type: ignore[override]
        return (self.network(images).softmax(dim=1),)


def _load_example_images(side: int) -> Tensor:
    photos = list_fixation_photos("osie", "validation")[:2]
    return stack_arrays([photo.load_image().resize((side, side)) for photo in photos])


def convert_to_onnx(
    network: nn.Module, side: int, output_names: list[str], **extra_inputs: Tensor
) -> onnx.ModelProto:
    program = torch.onnx.export(
        network.eval(),
        (_load_example_images(side), *extra_inputs.values()),
        input_names=["picture", *extra_inputs],
        output_names=output_names,
        opset_version=OPSET,
        dynamic_shapes=({0: "batch"},) * (1 + len(extra_inputs)),
        verbose=False,
    )
    assert program
    ClearMetadataAndDocStringPass()(program.model)  # its stack traces hold local paths
    RemoveUnusedNodesPass()(program.model)  # ONNX Runtime warns of unused weights at each load
    program.model.ir_version = IR_VERSION
    model: onnx.ModelProto = program.model_proto
    return model


def quantize_weights(graph: onnx.GraphProto) -> None:
    """Store large weights as int8, with one scale for each output channel.

    ONNX Runtime folds Cast and Mul into float weights at load, so every operator that runs has a
    CUDA kernel. It would keep a DequantizeLinear node, and run it for each request.
    """
    weight_users = (node for node in graph.node if node.op_type in ("Conv", "MatMul"))
    channel_axes = {node.input[1]: int(node.op_type == "MatMul") for node in weight_users}
    for initializer in [each for each in graph.initializer if each.name in channel_axes]:
        name = initializer.name
        weights = numpy_helper.to_array(initializer)
        if weights.size < MIN_QUANTIZED_SIZE:
            continue
        other_axes = tuple(axis for axis in range(weights.ndim) if axis != channel_axes[name])
        scales = np.abs(weights).max(axis=other_axes, keepdims=True).clip(min=1e-12) / 127
        quantized = np.rint(weights / scales).astype(np.int8)
        initializer.CopyFrom(numpy_helper.from_array(quantized, f"{name}.int8"))
        graph.initializer.append(numpy_helper.from_array(scales, f"{name}.scale"))
        multiply = helper.make_node("Mul", [f"{name}.float", f"{name}.scale"], [name])
        cast = helper.make_node(
            "Cast", [f"{name}.int8"], [f"{name}.float"], to=onnx.TensorProto.FLOAT
        )
        graph.node.insert(0, multiply)
        graph.node.insert(0, cast)


def _export_model(
    network: nn.Module, side: int, output_names: list[str], directory: Path, *, quantize: bool
) -> None:
    model = convert_to_onnx(network, side, output_names)
    if quantize:
        quantize_weights(model.graph)
    write_model(directory, model, LEARNED_FROM)
    images = _load_example_images(side)
    outputs = OnnxRuntime(directory.parent).run(directory.name, {"picture": images.numpy()})
    with torch.no_grad():
        expected = dict(zip(output_names, network(images), strict=True))
    error = max(np.abs(outputs[name] - expected[name].numpy()).mean() for name in output_names)
    print(f"{directory.name}: mean difference from PyTorch {error:.1e}")
    if error > MAX_MEAN_ERROR:
        raise SystemExit(f"{directory.name}: the difference exceeds {MAX_MEAN_ERROR}")


def _load_weights[T: nn.Module](network: T, weights_path: Path) -> T:
    network.load_state_dict(torch.load(weights_path, map_location="cpu"))
    return network


def export_classifier(work_directory: Path, repository: Path) -> None:
    network = _ClassifierOutputs(_load_weights(KindNetwork(), work_directory / "classifier.pt"))
    _export_model(network, CLASSIFIER_SIDE, ["kinds"], repository / CLASSIFIER, quantize=False)


def export_fast_model(work_directory: Path, repository: Path) -> None:
    network = _ImportanceOutputs(_load_weights(FastNetwork(), work_directory / "fast.pt"))
    directory = repository / IMPORTANCE_MODELS["fast"]
    _export_model(network, IMPORTANCE_SIDE, IMPORTANCE_OUTPUTS, directory, quantize=False)


def export_accurate_model(work_directory: Path, repository: Path) -> None:
    accurate = AccurateNetwork()
    _load_weights(accurate.fast, work_directory / "fast.pt")
    _load_weights(accurate.kind_head, work_directory / "kind-head.pt")
    for channel, head in accurate.heads.items():
        _load_weights(head, work_directory / f"{channel}-head.pt")
    directory = repository / IMPORTANCE_MODELS["accurate"]
    network = _ImportanceOutputs(accurate)
    _export_model(network, IMPORTANCE_SIDE, IMPORTANCE_OUTPUTS, directory, quantize=True)
