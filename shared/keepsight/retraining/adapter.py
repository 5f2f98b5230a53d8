"""The adapter: ONNX operators that reweight an importance model's attention channels.

Each adapted channel is exp(weights . features), scaled to a maximum of 1. The features are
functions of the model's own `maps` and of `picture`, so the model's graph can be anything.
"""

import numpy as np
import onnx
from numpy.typing import NDArray

from keepsight.inference.contract import ATTENTION_CHANNELS, CHANNELS, IMPORTANCE_SIDE, MAP_SIDE
from keepsight.inference.graph_builder import GraphBuilder

type Weights = NDArray[np.float64]

SPREADS = (2, 4, 8)  # the standard deviations of the blurs, in cells
LOG_FLOOR = 0.01  # is added to a map with a maximum of 1, before its logarithm
_PREFIX = "adapter_"
_OPSET = 18
_IR_VERSION = 8


def _create_position_features() -> NDArray[np.float64]:
    y, x = np.mgrid[-1 : 1 : MAP_SIDE * 1j, -1 : 1 : MAP_SIDE * 1j]
    return np.array([[x, y, x**2, y**2, x * y, x**3, y**3, x**4, y**4]], np.float64)


def _add_blur(builder: GraphBuilder, maps: str, spread: float) -> str:
    cells = np.arange(MAP_SIDE)
    kernel = np.exp(-0.5 * ((cells[:, None] - cells) / spread) ** 2)
    kernel /= kernel.sum(axis=1, keepdims=True)
    rows = builder.add_node("MatMul", builder.add_constant(kernel), maps)
    return builder.add_node("MatMul", rows, builder.add_constant(kernel.T))


def _add_logarithm(builder: GraphBuilder, maps: str) -> str:
    return builder.add_node("Log", builder.add_node("Add", maps, builder.add_constant(LOG_FLOOR)))


def _add_color_features(builder: GraphBuilder) -> str:
    """Red, green, blue and chroma, from 0 to 1."""
    floats = builder.add_node("Cast", "picture", to=onnx.TensorProto.FLOAT)
    planes = builder.add_node("Transpose", floats, perm=[0, 3, 1, 2])
    cell = [IMPORTANCE_SIDE // MAP_SIDE] * 2
    pooled = builder.add_node("AveragePool", planes, kernel_shape=cell, strides=cell)
    colors = builder.add_node("Div", pooled, builder.add_constant(255))
    channels = [builder.slice_channels(colors, index, index + 1) for index in range(3)]
    chroma = builder.add_node("Sub", *(builder.add_node(op, *channels) for op in ("Max", "Min")))
    return builder.add_node("Concat", colors, chroma, axis=1)


def _add_features(builder: GraphBuilder, maps: str) -> list[str]:
    """Returns the features of each attention channel. The first is the channel's logarithm."""
    count = len(ATTENTION_CHANNELS)
    raw = builder.add_node(
        "Add", builder.slice_channels(maps, 0, count), builder.add_constant(1e-6)
    )
    attention = builder.add_node("Div", raw, builder.add_node("GlobalMaxPool", raw))
    blurred = [_add_blur(builder, attention, spread) for spread in SPREADS]
    logarithms = [_add_logarithm(builder, each) for each in (attention, *blurred)]
    elements = builder.slice_channels(maps, count, len(CHANNELS))
    content = builder.add_node("Concat", elements, _add_color_features(builder), axis=1)
    # Adding zeros broadcasts the constant over the batch.
    zeros = builder.add_node("Mul", builder.slice_channels(maps, 0, 1), builder.add_constant(0))
    shared = [
        logarithms[2],
        _add_blur(builder, content, SPREADS[0]),
        builder.add_node("Add", zeros, builder.add_constant(_create_position_features())),
    ]
    return [
        builder.add_node(
            "Concat",
            *(builder.slice_channels(each, index, index + 1) for each in (*logarithms, *blurred)),
            *shared,
            axis=1,
        )
        for index in range(count)
    ]


def create_feature_model() -> onnx.ModelProto:
    """From `picture` and `maps` to the features of each of ATTENTION_CHANNELS, under its name."""
    declare = onnx.helper.make_tensor_value_info
    inputs = [
        declare("picture", onnx.TensorProto.UINT8, [1, IMPORTANCE_SIDE, IMPORTANCE_SIDE, 3]),
        declare("maps", onnx.TensorProto.FLOAT, [1, len(CHANNELS), MAP_SIDE, MAP_SIDE]),
    ]
    outputs = [declare(name, onnx.TensorProto.FLOAT, None) for name in ATTENTION_CHANNELS]
    model = onnx.helper.make_model(
        onnx.helper.make_graph([], "features", inputs, outputs),
        ir_version=_IR_VERSION,
        opset_imports=[onnx.helper.make_opsetid("", _OPSET)],
    )
    builder = GraphBuilder(model.graph, _PREFIX)
    for name, features in zip(ATTENTION_CHANNELS, _add_features(builder, "maps"), strict=True):
        builder.add_node("Identity", features, output=name)
    return model


def compute_adapted_map(features: NDArray[np.float32], weights: Weights) -> NDArray[np.float32]:
    """Equals the output of the operators that `append_adapter` adds for one channel."""
    logits = np.tensordot(weights.astype(np.float32), features, 1)
    return np.asarray(np.exp(logits - logits.max()), np.float32)


def append_adapter(model: onnx.ModelProto, weights: dict[str, Weights]) -> None:
    """Adapt the attention channels that `weights` names. All other outputs stay as they are."""
    original_maps = f"{_PREFIX}original_maps"
    for node in model.graph.node:
        for names in (node.input, node.output):
            names[:] = [original_maps if name == "maps" else name for name in names]
    builder = GraphBuilder(model.graph, _PREFIX)
    channels = []
    for index, features in enumerate(_add_features(builder, original_maps)):
        if ATTENTION_CHANNELS[index] not in weights:
            channels.append(builder.slice_channels(original_maps, index, index + 1))
            continue
        kernel = builder.add_constant(weights[ATTENTION_CHANNELS[index]].reshape(1, -1, 1, 1))
        logits = builder.add_node("Conv", features, kernel)
        shifted = builder.add_node("Sub", logits, builder.add_node("GlobalMaxPool", logits))
        channels.append(builder.add_node("Exp", shifted))
    elements = builder.slice_channels(original_maps, len(ATTENTION_CHANNELS), len(CHANNELS))
    builder.add_node("Concat", *channels, elements, output="maps", axis=1)
