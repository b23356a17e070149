"""ONNX Runtime on our own export, at its fastest batch size."""

import tempfile
import timeit
from pathlib import Path

import numpy as np
import onnxruntime

from inkdigit.models import Model
from inkdigit.models.exporting import export_onnx


def predict(network, settings, examples, threads):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    with tempfile.TemporaryDirectory() as folder:
        export_onnx(Model(network, tuple(range(10))), Path(folder, "model.onnx"))
        session = onnxruntime.InferenceSession(Path(folder, "model.onnx"), options)
    (wanted,) = session.get_inputs()
    x = examples.inputs.astype(np.float32).reshape(-1, *wanted.shape[1:])

    def label(batch):
        batches = (x[start : start + batch] for start in range(0, len(x), batch))
        return np.concatenate([session.run(None, {wanted.name: b})[0].argmax(1) for b in batches])

    best = min((25, 50, 100, 250), key=lambda b: min(timeit.repeat(lambda: label(b), number=1)))
    return lambda: label(best)
