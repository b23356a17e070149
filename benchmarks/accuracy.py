"""The accuracy gate for `best`: it fails if the preset errs too often on a hold-out.

A quarter of MNIST's training set is held out, so that changes to the preset or to the kernels are
never judged on the test set.
"""

import argparse
import sys
from dataclasses import replace

from inkdigit import data, training
from inkdigit.training import PRESETS, Changes

HELD_OUT = 0.25
GATE = 0.996  # 60 errors, where a sound run makes 40 to 50


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int)
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()

    mnist = data.mnist()
    kept, held = mnist.train.split(HELD_OUT, seed=0)
    dataset = replace(mnist, train=mnist.train[kept], test=mnist.train[held])
    recipe = PRESETS["best"].changed(Changes(seed=options.seed, epochs=options.epochs))
    model, history = training.train(dataset, recipe, threads=options.threads)
    accuracy = model.evaluate(dataset, options.threads).accuracy
    errors = round((1 - accuracy) * len(held))
    print(f"best: {accuracy:.2%}, {errors} errors in {len(held):,}, {history.train_seconds:.0f} s")
    if accuracy < GATE:
        sys.exit(f"That is below the gate of {GATE:.2%}.")


if __name__ == "__main__":
    main()
