"""One module a library. Each has `train` and, if it is timed on it, `predict`.

Both take (network, settings, examples, threads), do their set-up and warm-up, and return the job to
time. A training job returns a function from images to labels; a predicting job returns labels.
"""

import os

import numpy as np

from inkdigit import nn
from inkdigit.training import Settings

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # before a peer imports ONNX Runtime
PRECISIONS = {"float32", "bfloat16"}  # from which a peer may take its fastest


def scaled(network: nn.Network, images: np.ndarray) -> np.ndarray:
    """The network's preprocessing, which peers get done before the clock starts."""
    return network.layers[0].forward(images.astype(np.float32), None)[0]


def rates(settings: Settings, examples: int) -> np.ndarray:
    steps = examples // settings.batch_size
    return settings.rate * settings.schedule.factors(np.arange(1, steps + 1), steps, 1)
