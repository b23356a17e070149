"""The jobs that speed.py gives to every contender."""

from dataclasses import dataclass, replace
from pathlib import Path

from inkdigit import data, nn
from inkdigit.training import PRESETS, Recipe

FASHION = Path("/usr/share/datasets/fashion-mnist")  # Debian's dataset-fashion-mnist
DENSE_PEERS = ("pytorch", "jax", "scikit-learn")
CONVOLUTION_PEERS = ("pytorch", "torch.compile", "jax")  # on dense networks, JAX is far ahead of it


@dataclass(frozen=True)
class Work:
    title: str
    recipe: Recipe
    peers: tuple[str, ...]
    source: str | Path = "mnist"
    examples: int = 60_000
    predicts: bool = False
    allows_bfloat16: bool = True  # for the peers that have it

    def load(self) -> tuple[data.Examples, data.Examples, nn.Network]:
        """Training and test examples, and the untrained network that every contender copies."""
        dataset = data.load(self.source)
        train = dataset.train[: self.examples]
        return train, dataset.to_score, self.recipe.network(train, len(dataset.classes))


def one_epoch(preset: str, **changes: object) -> Recipe:
    recipe = PRESETS[preset]
    return replace(recipe, settings=replace(recipe.settings, epochs=1), **changes)


def dense(*hidden: int) -> Recipe:
    """At a constant rate, since scikit-learn's Adam has no schedules."""
    recipe = one_epoch("mlp", hidden=hidden)
    return replace(recipe, settings=replace(recipe.settings, rate=0.001, schedule=nn.Constant()))


def odd_convolutions(shape: nn.Shape, activation: nn.Layer) -> list[nn.Layer]:
    layers = PRESETS["cnn"].features(shape, activation)
    return [replace(x, channels=24) if isinstance(x, nn.Convolution) else x for x in layers]


WORKS = {
    "cnn": Work("cnn to 99%", PRESETS["cnn"], CONVOLUTION_PEERS),
    "mlp": Work("784-128-10, an epoch", dense(128), DENSE_PEERS),
    "wide": Work("784-512-512-10, an epoch", dense(512, 512), DENSE_PEERS),
    "best": Work("best, 50 steps", one_epoch("best"), CONVOLUTION_PEERS, examples=6_400),
    "best32": Work(
        "best, 50 steps, peers in float32",
        one_epoch("best"),
        CONVOLUTION_PEERS,
        examples=6_400,
        allows_bfloat16=False,
    ),
    "predict": Work(
        "cnn, predicting 10,000", PRESETS["cnn"], (*CONVOLUTION_PEERS, "onnxruntime"), predicts=True
    ),
    "100": Work("784-100-10, an epoch", dense(100), DENSE_PEERS),
    "25": Work("784-25-10, an epoch", dense(25), DENSE_PEERS),
    "24": Work(
        "cnn with 24 channels, 200 steps",
        one_epoch("cnn", features=odd_convolutions),
        CONVOLUTION_PEERS,
        examples=19_200,
    ),
    "fashion": Work("784-128-10 on Fashion-MNIST", dense(128), DENSE_PEERS, FASHION),
}
