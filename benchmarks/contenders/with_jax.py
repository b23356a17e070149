"""JAX: a dense network's epoch under one jitted scan; a jitted step where that is faster."""

import jax
import jax.numpy as jnp
import numpy as np
import optax

from contenders import rates, scaled
from inkdigit import nn


def parameters_of(network):
    return [
        {name: jnp.asarray(array.value) for name, array in layer.parameters.items()}
        for layer in network.layers
    ]


def forward(network, parameters, x, key=None):
    for layer, own in zip(network.layers[1:], parameters[1:], strict=True):
        match layer:
            case nn.Dense():
                x = x @ own["weights"] + own.get("biases", 0)
            case nn.Convolution():
                padding = [(side, side) for side in layer.window.padding]
                axes = "NHWC", "HWIO", "NHWC"
                x = jax.lax.conv_general_dilated(
                    x, own["weights"], (1, 1), padding, None, None, axes
                )
                x += own.get("biases", 0)
            case nn.MaxPool():
                n, height, width, channels = x.shape
                x = x.reshape(n, height // 2, 2, width // 2, 2, channels).max((2, 4))
            case nn.BatchNorm():  # by the batch's own statistics, when scoring too
                x = own["gamma"] * jax.nn.standardize(x, tuple(range(x.ndim - 1))) + own["beta"]
            case nn.ReLU():
                x = jax.nn.relu(x)
            case nn.Dropout() if key is not None:
                x *= jax.random.bernoulli(key, 1 - layer.share, x.shape) / (1 - layer.share)
            case nn.Flatten():
                x = x.reshape(len(x), -1)
    return x


def labeller(network):
    label = jax.jit(lambda parameters, x: forward(network, parameters, x).argmax(1))
    return lambda parameters, x: np.concatenate(
        [label(parameters, x[start : start + 250]) for start in range(0, len(x), 250)]
    )


def train(network, settings, examples, threads):
    x, y = jnp.asarray(scaled(network, examples.inputs)), jnp.asarray(examples.labels)
    schedule, adam = jnp.asarray(rates(settings, len(x))), settings.optimiser
    optimiser = optax.adamw(
        lambda step: schedule[step], adam.beta1, adam.beta2, weight_decay=adam.weight_decay
    )

    def loss(parameters, images, labels, key):
        scores = forward(network, parameters, images, key)
        targets = optax.smooth_labels(jax.nn.one_hot(labels, 10), network.loss.smoothing)
        return optax.softmax_cross_entropy(scores, targets).mean()

    @jax.jit
    def step(carried, x, y, rows):
        parameters, state = carried
        gradient = jax.grad(loss)(parameters, x[rows], y[rows], jax.random.key(rows[0]))
        updates, state = optimiser.update(gradient, state, parameters)
        return optax.apply_updates(parameters, updates), state

    @jax.jit
    def scanned(carried, x, y, batches):
        return jax.lax.scan(lambda c, rows: (step(c, x, y, rows), None), carried, batches)[0]

    def stepped(carried, x, y, batches):
        for rows in batches:
            carried = step(carried, x, y, rows)
        return carried

    # XLA runs a convolution inside a scan on one thread.
    is_dense = not any(isinstance(layer, nn.Convolution) for layer in network.layers)

    def job(steps=None):
        order = np.random.default_rng().permutation(len(x))[: len(schedule) * settings.batch_size]
        batches, start = order.reshape(len(schedule), -1)[:steps], parameters_of(network)
        epoch = scanned if is_dense else stepped
        parameters, _ = jax.block_until_ready(epoch((start, optimiser.init(start)), x, y, batches))
        return lambda images: labeller(network)(parameters, scaled(network, images))

    job(None if is_dense else 2)
    return job


def predict(network, settings, examples, threads):
    label, parameters, x = (
        labeller(network),
        parameters_of(network),
        scaled(network, examples.inputs),
    )
    label(parameters, x)
    return lambda: label(parameters, x)
