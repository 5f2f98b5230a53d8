"""Appends operators to an ONNX graph, for the commands that train without PyTorch."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, DTypeLike


@dataclass(frozen=True)
class GraphBuilder:
    """The name of each new node and constant starts with `prefix`. Methods return tensor names."""

    graph: onnx.GraphProto
    prefix: str

    def add_constant(self, values: ArrayLike, dtype: DTypeLike = np.float32) -> str:
        name = f"{self.prefix}constant{len(self.graph.initializer)}"
        self.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def add_node(self, operator: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        name = f"{self.prefix}node{len(self.graph.node)}"
        node = onnx.helper.make_node(operator, inputs, [output or name], name, **attributes)
        self.graph.node.append(node)
        return output or name

    def slice_channels(self, tensor: str, start: int, stop: int) -> str:
        bounds = (self.add_constant([each], np.int64) for each in (start, stop, 1))
        return self.add_node("Slice", tensor, *bounds)

    def remove_prefixed_entries(self) -> None:
        """Remove what a builder with the same `prefix` added."""
        for entries in (self.graph.node, self.graph.initializer):
            for index in reversed(range(len(entries))):
                if entries[index].name.startswith(self.prefix):
                    del entries[index]
