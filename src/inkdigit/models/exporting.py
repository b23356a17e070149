"""A model as an ONNX graph: raw inputs in, probabilities and a label out."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from inkdigit import nn
from inkdigit.errors import InkdigitError, needs_extra, require
from inkdigit.escaping import encodable
from inkdigit.files import write_bytes
from inkdigit.models.engines import precision_for
from inkdigit.models.model import Model
from inkdigit.nn.convolution import Window, pair

with needs_extra("onnx", "Exporting to ONNX"):
    import onnx
    from onnx import TensorProto, helper, numpy_helper

# Runtimes lag the onnx package, which would otherwise write its newest versions.
IR_VERSION = 8
OPSET = 17
CHANNELS_FIRST, CHANNELS_LAST = (0, 3, 1, 2), (0, 2, 3, 1)


class Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: str, name: str = "", **attributes: Any) -> str:
        """Append an operation, and return its output's name."""
        name = name or f"{operator.lower()}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def constant(self, value: ArrayLike, dtype: Any = np.float32) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value, dtype), name))
        return name

    def affine(self, x: str, scale: ArrayLike, shift: ArrayLike) -> str:
        return self.add("Add", self.add("Mul", x, self.constant(scale)), self.constant(shift))

    def windowed(self, operator: str, x: str, window: Window, *weights: str) -> str:
        """ONNX slides windows over (examples, channels, height, width)."""
        x = self.add("Transpose", x, perm=CHANNELS_FIRST)
        size, strides, pads = window.size, window.stride, window.padding * 2
        y = self.add(operator, x, *weights, kernel_shape=size, strides=strides, pads=pads)
        return self.add("Transpose", y, perm=CHANNELS_LAST)


def export_onnx(model: Model, path: str | Path, *, overwrite: bool = True) -> None:
    """Write the model, with its preprocessing."""
    write_bytes(Path(path), as_onnx(model).SerializeToString(), overwrite=overwrite)


def as_onnx(model: Model) -> onnx.ModelProto:
    network, graph = model.network, Graph()
    require(
        precision_for(network.layers[0]) == "float32",
        "cannot export: the inputs lie too far from 0 for float32; subtract the offset and retrain",
    )
    x = "input"
    for layer in network.layers:
        x = add_layer(graph, layer, x)
    if type(network.loss) is nn.PixelCrossEntropy:
        graph.add("Sigmoid", x, name="probabilities")
    else:
        graph.add("Softmax", log_odds(graph, network.loss, x), name="probabilities", axis=-1)

    are_numbers = all(isinstance(label, int) for label in model.classes)
    names = model.classes if are_numbers else [encodable(str(label)) for label in model.classes]
    best = graph.add("ArgMax", "probabilities", axis=-1, keepdims=0)
    graph.add(
        "Gather", graph.constant(names, np.int64 if are_numbers else object), best, name="label"
    )

    described = helper.make_tensor_value_info
    label_type = TensorProto.INT64 if are_numbers else TensorProto.STRING
    inputs = [described("input", TensorProto.FLOAT, ["batch", *network.input_shape])]
    outputs = [
        described("probabilities", TensorProto.FLOAT, ["batch", *network.output_shape]),
        described("label", label_type, ["batch", *network.output_shape[:-1]]),
    ]
    exported = helper.make_model(
        helper.make_graph(graph.nodes, "inkdigit", inputs, outputs, graph.constants),
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid("", OPSET)],
        producer_name="inkdigit",
        doc_string=f"Takes {model.input_spec.in_words()}.",
    )
    facts = {"classes": model.classes, "features": model.input_spec.features}
    helper.set_model_props(exported, {name: json.dumps(fact) for name, fact in facts.items()})
    onnx.checker.check_model(exported, full_check=True)
    return exported


def add_layer(graph: Graph, layer: nn.Layer, x: str) -> str:
    match layer:
        case _ if not type(layer).forward.__module__.startswith(nn.__name__):
            pass  # a subclass with a forward of its own
        case nn.Dense():
            return graph.add(
                "Gemm", x, *(graph.constant(p.value) for p in layer.parameters.values())
            )
        case nn.Convolution():
            weights = graph.constant(layer.weights.value.transpose(3, 2, 0, 1))
            biases = [graph.constant(layer.biases.value)] if layer.biases else []
            return graph.windowed("Conv", x, layer.window, weights, *biases)
        case nn.MaxPool():
            return graph.windowed("MaxPool", x, layer.window)
        case nn.Upsample():
            scales = graph.constant([1, *pair(layer.size), 1])
            return graph.add("Resize", x, "", scales, mode="nearest")
        case nn.Residual():
            y = x
            for inner in layer.layers:
                y = add_layer(graph, inner, y)
            return graph.add("Add", x, y)
        case nn.BatchNorm():
            scale = layer.gamma.value / np.sqrt(layer.variance.value + layer.epsilon)
            return graph.affine(x, scale, layer.beta.value - layer.mean.value * scale)
        case nn.Rescale():
            return graph.affine(x, layer.scale, layer.shift)
        case nn.Clip():
            return graph.add("Clip", x, graph.constant(-layer.limit), graph.constant(layer.limit))
        case nn.Flatten():
            return graph.add("Flatten", x)
        case nn.Frames():
            return graph.add("Reshape", x, graph.constant([0, -1, layer.size], np.int64))
        case nn.Dropout():
            return x
        case nn.ReLU():
            return graph.add("Relu", x)
        case nn.Sigmoid():
            return graph.add("Sigmoid", x)
        case nn.Tanh():
            return graph.add("Tanh", x)
        case nn.ScaledTanh():
            bent = graph.add("Tanh", graph.add("Mul", x, graph.constant(layer.b)))
            return graph.add("Mul", bent, graph.constant(layer.a))
    raise InkdigitError(
        f"cannot export {type(layer).__name__}: only built-in layers have an ONNX form"
    )


def log_odds(graph: Graph, loss: nn.Loss, logits: str) -> str:
    """What a softmax turns into `loss.probabilities(logits)`."""
    rule = type(loss).probabilities
    if isinstance(loss, nn.SoftmaxCrossEntropy) and rule is nn.SoftmaxCrossEntropy.probabilities:
        return graph.add("Mul", logits, graph.constant(loss.sharpening))
    if isinstance(loss, nn.CTC) and rule is nn.CTC.probabilities:
        return graph.add("Mul", logits, graph.constant(loss.sharpening))
    if rule is nn.Loss.probabilities:  # the log of the sigmoid
        return graph.add("Neg", graph.add("Softplus", graph.add("Neg", logits)))
    raise InkdigitError(f"cannot export {type(loss).__name__}, which has its own probabilities")
