"""Times each classic experiment beside a plain NumPy version of the same recipe.

Both sides start from the same weights and take the same steps, so their accuracies nearly agree.
Long recipes are cut short. Loading, compiling and scoring are not timed.

    python benchmarks/experiments.py [NAME ...] [--rounds N] [--float32]
"""

import argparse
import time
from dataclasses import replace
from statistics import median

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from inkdigit.experiments import EXPERIMENTS, Options, tricks
from inkdigit.experiments.lab import Lab
from inkdigit.training import Changes, Observer

SETTLE = 0.2  # seconds for the other side's threads to stop spinning


def online_sgd(lab, X, Y, W1, W2):
    for t, (x, y) in enumerate(zip(X, Y, strict=True), 1):
        h = expit(x @ W1)
        p = expit(h @ W2)
        d2 = t**-0.5 * (p - y) * p * (1 - p)
        d1 = W2 @ d2 * h * (1 - h)
        W2 -= np.outer(h, d2)
        W1 -= np.outer(x, d1)
    return lambda X: expit(X @ W1) @ W2


def softmax(z):
    e = np.exp(z - z.max(axis=1, keepdims=True))
    return e / e.sum(axis=1, keepdims=True)


def relu_softmax(lab, X, Y, W1, b1, W2, b2):
    for _ in range(lab.recipe.settings.epochs):
        h = np.maximum(X @ W1 + b1, 0)
        d2 = (softmax(h @ W2 + b2) - Y) * (0.1 / len(X))
        d1 = d2 @ W2.T * (h > 0)
        W1 -= X.T @ d1
        b1 -= d1.sum(axis=0)
        W2 -= h.T @ d2
        b2 -= d2.sum(axis=0)
    return lambda X: np.maximum(X @ W1 + b1, 0) @ W2 + b2


def tuned_tricks(lab, X, Y, *parameters):
    W1, b1, W2, b2 = parameters
    velocities = [np.zeros_like(p) for p in parameters]
    held = (lab.holdout.inputs.reshape(-1, X.shape[1]).astype(X.dtype) - 127.5) / 127.5

    def scores(X):
        return 1.7159 * np.tanh(2 / 3 * (X @ W1 + b1)) @ W2 + b2

    for epoch in range(lab.recipe.settings.epochs):
        order = np.random.default_rng([0, epoch]).permutation(len(X))
        for start in range(0, len(X), 128):
            rate = 0.0003 * (1 - (epoch + start / len(X)) / lab.recipe.settings.epochs)
            x, y = X[order[start : start + 128]], Y[order[start : start + 128]]
            t = np.tanh(2 / 3 * (x @ W1 + b1))
            h = 1.7159 * t
            d2 = softmax(h @ W2 + b2) - y
            d1 = d2 @ W2.T * (1.7159 * 2 / 3) * (1 - t * t)
            gradients = x.T @ d1, d1.sum(axis=0), h.T @ d2, d2.sum(axis=0)
            for p, v, g in zip(parameters, velocities, gradients, strict=True):
                v *= 0.9
                v += g
                p -= rate * v
        softmax(scores(held))
    return scores


def cross_entropy(z, Y):
    return (np.logaddexp(0, z) - Y * z).sum(dtype=float) / len(z)


def conjugate_gradients(lab, cost, start, callback=None):
    options = {"maxiter": lab.recipe.settings.epochs}
    return minimize(cost, start, jac=True, method="CG", tol=0, options=options, callback=callback).x


def one_vs_all(lab, X, Y, W, b):
    l2 = lab.recipe.settings.l2
    for k, y in enumerate(Y.T.copy()):

        def cost(theta, y=y):
            w = theta[1:].astype(X.dtype)
            z = X @ w + float(theta[0])
            d = (expit(z) - y) / len(X)
            return cross_entropy(z, y) + l2 / 2 * w @ w, np.r_[d.sum(dtype=float), d @ X + l2 * w]

        b[k], *W[:, k] = conjugate_gradients(lab, cost, np.zeros(len(W) + 1))
    return lambda X: X @ W + b


def two_sigmoids(lab, X, Y, *parameters):
    l2, ends = lab.recipe.settings.l2, np.cumsum([p.size for p in parameters])[:-1]
    held = lab.holdout and lab.holdout.inputs.reshape(-1, X.shape[1]).astype(X.dtype) / 255

    def unpack(theta):
        pieces = np.split(theta.astype(X.dtype), ends)
        return [piece.reshape(p.shape) for piece, p in zip(pieces, parameters, strict=True)]

    def scores(theta, X):
        W1, b1, W2, b2 = unpack(theta)
        return expit(X @ W1 + b1) @ W2 + b2

    def cost(theta):
        W1, b1, W2, b2 = unpack(theta)
        h = expit(X @ W1 + b1)
        z = h @ W2 + b2
        d2 = (expit(z) - Y) / len(X)
        d1 = d2 @ W2.T * h * (1 - h)
        gradients = X.T @ d1 + l2 * W1, d1.sum(axis=0), h.T @ d2 + l2 * W2, d2.sum(axis=0)
        penalty = l2 / 2 * ((W1**2).sum() + (W2**2).sum())
        return cross_entropy(z, Y) + penalty, flat(gradients)

    def watch(theta):
        return held is None or cross_entropy(scores(theta, held), 0)

    theta = conjugate_gradients(lab, cost, flat(parameters), watch)
    return lambda X: scores(theta, X)


def flat(arrays):
    return np.concatenate([array.ravel() for array in arrays], dtype=float)


RACES = {
    "one-vs-all": (one_vs_all, Options()),
    "backprop": (two_sigmoids, Options(Changes(epochs=50))),
    "holdout-cg": (two_sigmoids, Options(Changes(epochs=50))),
    "online-sgd": (online_sgd, Options(Changes(epochs=1), train_examples=20_000)),
    "relu-softmax": (relu_softmax, Options(Changes(epochs=20))),
    "tricks": (tuned_tricks, Options(Changes(epochs=2))),
}


def race(name, rounds, dtype):
    """Each side's median seconds, and its accuracy on the training examples."""
    (plain, options), experiment = RACES[name], EXPERIMENTS[name]
    if name == "tricks":
        experiment = replace(experiment, recipe=dict(tricks.recipes())["tuned"])
    lab = Lab(experiment, experiment.recipe, experiment.data(), options, None, Observer())
    recipe = tricks.summed(lab.recipe, len(lab.train)) if name == "tricks" else lab.recipe
    network, labels = lab.untrained(recipe).network, lab.train.answers
    X, _ = network.layers[0].forward(lab.train.inputs.reshape(len(labels), -1).astype(dtype), None)
    Y, ours, theirs = np.eye(10, dtype=dtype)[labels], [], []

    for _ in range(rounds):
        time.sleep(SETTLE)
        lab.train_seconds = 0
        model = (experiment.procedure(lab) if name == "one-vs-all" else lab.fit(name, recipe)).model
        ours.append(lab.train_seconds)
        time.sleep(SETTLE)
        start = [
            p.value.astype(dtype) for layer in network.layers for p in layer.parameters.values()
        ]
        started = time.perf_counter()
        scores = plain(lab, X, Y, *start)
        theirs.append(time.perf_counter() - started)
    accuracies = lab.evaluate(model, lab.train).accuracy, (scores(X).argmax(1) == labels).mean()
    return median(ours), median(theirs), *accuracies


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(RACES))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--float32", action="store_true", help="NumPy's default is float64")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - RACES.keys():
        parser.error(f"unknown: {', '.join(unknown)}")
    print("| Experiment | inkdigit | NumPy | Speed-up | Train accuracy of each |")
    print("|---|---|---|---|---|")
    for name in arguments.names or RACES:
        dtype = np.float32 if arguments.float32 else np.float64
        ours, theirs, ours_right, theirs_right = race(name, arguments.rounds, dtype)
        print(
            f"| `{name}` | {ours:.2f} s | {theirs:.2f} s | {theirs / ours:.1f} "
            f"| {ours_right:.2%}, {theirs_right:.2%} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
