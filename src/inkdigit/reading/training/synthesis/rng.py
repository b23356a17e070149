"""The generator makes hundreds of small choices a picture, so they should be brief and quick."""

from random import Random

import numpy as np


class Rng(Random):
    def __init__(self, seed: str) -> None:
        super().__init__(seed)
        self.arrays = np.random.default_rng(self.getrandbits(64))

    def maybe(self, probability: float) -> bool:
        return self.random() < probability

    def weighted(self, **weights: float) -> str:
        return self.choices(list(weights), list(weights.values()))[0]
