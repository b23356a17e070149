"""Recipes: a network and its training, short of the data. The presets are recipes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, TypeVar

from inkdigit import nn
from inkdigit.data import Examples
from inkdigit.errors import require
from inkdigit.models.engines import precision_for
from inkdigit.training.scaling import table_scaling
from inkdigit.training.settings import Settings

T = TypeVar("T")
Features = Callable[[nn.Shape, nn.Layer], Sequence[nn.Layer]]  # from image shape and activation

ACTIVATIONS = {
    "relu": nn.ReLU(),
    "sigmoid": nn.Sigmoid(),
    "tanh": nn.Tanh(),
    "scaled-tanh": nn.ScaledTanh(),
}
INITIALISERS = {
    "he": nn.He(),
    "fan-in": nn.FanIn(),
    "gaussian": nn.Gaussian(),
    "uniform": nn.Uniform(),
}
LOSSES = {
    "softmax": nn.SoftmaxCrossEntropy(),
    "sigmoid": nn.SigmoidCrossEntropy(),
    "squared": nn.SquaredError(),
}
SCHEDULES = {
    "constant": nn.Constant(),
    "annealing": nn.Annealing(),
    "inverse-sqrt": nn.InverseSqrt(),
    "one-cycle": nn.OneCycle(),
}
OPTIMISERS: dict[str, nn.Optimiser | nn.Minimiser] = {
    "adam": nn.Adam(),
    "adamw": nn.Adam(weight_decay=0.01),
    "sgd": nn.SGD(),
    "momentum": nn.SGD(momentum=0.9),
    "cg": nn.ConjugateGradients(),
    "lbfgs": nn.LBFGS(),
}
USUAL_RATES = {nn.Adam: 0.001, nn.SGD: 0.05}
USUAL_ITERATIONS = 100
USUAL_HOLDOUT = 0.1
USUAL_EXAMPLES = 60_000  # what the presets' epochs were chosen for
FEWEST_STEPS = 500


@dataclass(frozen=True)
class Changes:
    """Departures from a recipe, by name, as the command line gives them. None changes nothing."""

    hidden: tuple[int, ...] | None = None
    activation: str | None = None
    start: str | None = None
    dropout: float | None = None
    loss: str | None = None
    optimiser: str | None = None
    momentum: float | None = None
    rate: float | None = None
    schedule: str | None = None
    epochs: int | None = None
    batch_size: int | None = None  # 0 for the full batch
    shuffle: bool | None = None
    l2: float | None = None
    holdout: float | None = None
    patience: int | None = None  # 0 for no early stopping
    seed: int | None = None


@dataclass(frozen=True)
class Recipe:
    settings: Settings
    hidden: tuple[int, ...] = (128,)
    activation: nn.Layer = field(default_factory=nn.ReLU)
    start: nn.Initialiser = field(default_factory=nn.He)
    bias_start: nn.Initialiser | None = field(default_factory=nn.Fill)
    dropout: float = 0.0
    batch_norm: bool = False  # after each hidden dense layer
    loss: nn.Loss = field(default_factory=nn.SoftmaxCrossEntropy)
    pixel_scaling: nn.Rescale = field(default_factory=nn.Rescale)
    features: Features | None = None  # the convolutions that come before the dense layers

    def network(self, examples: Examples, classes: int) -> nn.Network:
        """An untrained network that fits these examples."""
        is_image = len(examples.shape) == 3
        layers: list[nn.Layer] = [self.pixel_scaling] if is_image else table_scaling(examples)
        if self.features:
            require(is_image, "convolutions need images, and this is a table: use the mlp model")
            layers += self.features(examples.shape, self.activation)
        layers.append(nn.Flatten())
        for units in self.hidden:
            if self.batch_norm:  # it would cancel a bias, and has its own
                layers += [nn.Dense(units, self.start, None), nn.BatchNorm(), self.activation]
            else:
                layers += [nn.Dense(units, self.start, self.bias_start), self.activation]
            layers += [nn.Dropout(self.dropout)] if self.dropout else []
        layers.append(nn.Dense(classes, self.start, self.bias_start))
        dtype = precision_for(layers[0])
        return nn.Network(layers, examples.shape, self.loss, seed=self.settings.seed, dtype=dtype)

    def lengthened(self, examples: int) -> "Recipe":
        """With more epochs, if this few examples would give too few steps to learn from."""
        settings = self.settings
        if isinstance(settings.optimiser, nn.Minimiser):
            return self
        steps_an_epoch = -(-examples // (settings.batch_size or examples))
        same_work = settings.epochs * USUAL_EXAMPLES // examples
        epochs = max(settings.epochs, min(-(-FEWEST_STEPS // steps_an_epoch), same_work))
        return replace(self, settings=replace(settings, epochs=epochs))

    def changed(self, changes: Changes) -> "Recipe":
        given = {name: value for name, value in asdict(changes).items() if value is not None}
        tables: dict[str, Mapping[str, object]] = {
            "activation": ACTIVATIONS,
            "start": INITIALISERS,
            "loss": LOSSES,
            "schedule": SCHEDULES,
            "optimiser": OPTIMISERS,
        }
        given |= {kind: named(kind, given[kind], tables[kind]) for kind in given.keys() & tables}
        own = {part.name: given.pop(part.name) for part in fields(self) if part.name in given}
        return replace(self, settings=changed_settings(self.settings, given), **own)


def changed_settings(settings: Settings, given: dict[str, Any]) -> Settings:
    """Apply `given`, and mend what it leaves out of step, such as Adam's rate with plain SGD."""
    optimiser = given.get("optimiser", settings.optimiser)
    if "momentum" in given:
        require(isinstance(optimiser, nn.Optimiser), "cg and lbfgs take no momentum")
        momentum = given.pop("momentum")
        require(0 <= momentum < 1, f"momentum must be from 0 to below 1, not {momentum}")
        name = "beta1" if isinstance(optimiser, nn.Adam) else "momentum"
        given["optimiser"] = replace(optimiser, **{name: momentum})
    if isinstance(optimiser, nn.Optimiser) and type(optimiser) is not type(settings.optimiser):
        given.setdefault("rate", USUAL_RATES[type(optimiser)])
    if isinstance(optimiser, nn.Minimiser) and isinstance(settings.optimiser, nn.Optimiser):
        given.setdefault("epochs", USUAL_ITERATIONS)
    if given.get("holdout") == 0:
        require(not given.get("patience"), "early stopping needs a hold-out above 0")
        given["patience"] = 0
    if given.get("patience") and not settings.holdout:
        given.setdefault("holdout", USUAL_HOLDOUT)
    given |= {name: None for name in ("batch_size", "patience") if given.get(name) == 0}
    return replace(settings, **given)


def named(kind: str, name: str, choices: Mapping[str, T]) -> T:
    require(name.lower() in choices, f"unknown {kind} {name!r}; choose from {', '.join(choices)}")
    return choices[name.lower()]
