"""The model file: safetensors, with one JSON entry that says what the arrays mean.

A file written by any release must open in every later one. In format 1, the metadata has one entry,
`inkdigit`, whose value is a JSON object:

    format_version  1
    input_shape     [height, width, channels] for pixels from 0 to 255; [features] for a table
    preprocessing   the `Rescale` layer that comes first, in a list; or an empty list
    architecture    the other layers, in order
    loss            the loss, which also decides how logits become probabilities
    classes         the label of each output
    training        the settings that it was trained with, and these keys:
        inputs       for images, their `background`, the share of the frame that the ink would
                     `fill`, the pen of their `strokes`, and whether the model `takes_blanks`;
                     for a table, the names of its `features`
        curves       the scores of each epoch, for reports
        estimator    the parameters that `Classifier.load` restores
        fine_tuning  the settings that a reader was fine-tuned with
        origin       a checksum of the training examples, their count, and the hold-out's seed

A layer or loss is an object with its class's name under `type`, and its constructor's arguments
beside that: {"type": "MaxPool", "size": 2, "stride": null}. A layer of your own is saved if it is a
dataclass whose fields are numbers, text or tuples.

Arrays are named INDEX.NAME, counting layers from 0 with the preprocessing included. A dense layer's
`weights` are (inputs, units), and a convolution's are (height, width, inputs, channels). Both may
have `biases`. Batch normalisation has `gamma`, `beta`, `mean` and `variance`. A `Residual` lists
its own layers under `layers`, and their arrays are named INDEX.INDEX.NAME.

A file may have up to 1 GiB, 1,000 layers and 100 million parameters, and one example may take up to
50 million activations.
"""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from inkdigit import nn
from inkdigit.errors import InkdigitError, naming, require
from inkdigit.files import write_bytes
from inkdigit.models.descriptions import describe, rebuild
from inkdigit.models.model import Model
from inkdigit.models.record import TrainingRecord

FORMAT_VERSION = 1
KEY = "inkdigit"
MAX_FILE_BYTES = 2**30
MAX_LAYERS = 1000


def save(model: Model, path: str | Path, *, overwrite: bool = True) -> None:
    """Write the model in one step, so that a failure leaves any earlier file whole."""
    network = model.network
    arrays = {name: array.value for name, array in named_arrays(network.layers).items()}
    require(all(np.isfinite(a).all() for a in arrays.values()), "the weights are not all finite")
    leading = int(type(network.layers[0]) is nn.Rescale)
    header = {
        "format_version": FORMAT_VERSION,
        "input_shape": describe(network.input_shape),
        "preprocessing": describe(network.layers[:leading]),
        "architecture": describe(network.layers[leading:]),
        "loss": describe(network.loss),
        "classes": describe(model.classes),
        "training": model.training.stored(),
    }
    content = safetensors.numpy.save(arrays, {KEY: json.dumps(header)})
    write_bytes(Path(path), content, overwrite=overwrite)


def load(path: str | Path, custom: Iterable[type] = ()) -> Model:
    """Open a model file. `custom` lists the classes of any layers or loss of your own in it."""
    with naming(path := Path(path)):
        require(not path.is_dir(), "is a folder, not a model file")
        require(path.is_file(), "no such file")
        require(path.stat().st_size <= MAX_FILE_BYTES, "is over the 1 GiB limit for a model file")
        try:
            with safe_open(path, "numpy") as file:
                entries = file.metadata() or {}
                require(KEY in entries, "is a safetensors file, but not an inkdigit model")
                return read_model(file, json.loads(entries[KEY]), tuple(custom))
        except (InkdigitError, MemoryError, OSError):
            raise
        except SafetensorError as error:
            raise InkdigitError(f"is not a model file, or is cut short ({error})") from error
        except Exception as error:  # a description may be wrong in any way
            raise InkdigitError(f"the model's description is damaged ({error!r})") from error


def read_model(file: Any, header: dict[str, Any], custom: tuple[type, ...]) -> Model:
    version = header["format_version"]
    require(
        version <= FORMAT_VERSION,
        f"has format version {version}, from a newer inkdigit; upgrade inkdigit to open it",
    )
    layers = rebuild(header["preprocessing"] + header["architecture"], custom)
    loss, input_shape = rebuild(header["loss"], custom), tuple(header["input_shape"])
    classes = tuple(header["classes"])
    require(1 <= len(layers) <= MAX_LAYERS, f"must have from 1 to {MAX_LAYERS} layers")
    require(isinstance(loss, nn.Loss), "names no loss")
    require(all(type(side) is int and side > 0 for side in input_shape), "has a bad input shape")
    require(all(isinstance(label, int | float | str) for label in classes), "has a bad class name")

    # Compare shapes before allocating, so that a small file cannot claim a huge network.
    shape = input_shape
    for layer in layers:
        shape = layer.build(shape)
    wanted = {name: array.shape for name, array in named_arrays(layers).items()}
    stored = {name: tuple(file.get_slice(name).get_shape()) for name in file.keys()}  # noqa: SIM118
    require(wanted == stored, "its arrays do not match its architecture")

    arrays = {name: file.get_tensor(name) for name in stored}
    dtype = np.result_type(np.float32, *arrays.values())
    network = nn.Network(layers, input_shape, loss, dtype=dtype)
    for name, array in named_arrays(network.layers).items():
        require(np.isfinite(arrays[name]).all(), f"{name} holds numbers that are not finite")
        array.value[...] = arrays[name]
    return Model(network, classes, TrainingRecord.restored(input_shape, header["training"]))


def named_arrays(layers: Sequence[nn.Layer]) -> dict[str, nn.Parameter]:
    return {
        f"{index}.{name}": array
        for index, layer in enumerate(layers)
        for name, array in layer.parameters.items()
    }
