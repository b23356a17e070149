"""What the Train form asks for, its limits, and the command that does the same."""

import shlex
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

from inkdigit import nn
from inkdigit.errors import require
from inkdigit.experiments import EXPERIMENTS, Options
from inkdigit.experiments.experiment import STEPPING
from inkdigit.experiments.options import flag
from inkdigit.training import PRESETS, Changes, Recipe
from inkdigit.training.recipes import ACTIVATIONS

MAX_LAYERS, MAX_UNITS = 4, 1024
RANGES = {"rate": (0, 1000), "l2": (0, 100), "epochs": (1, 5000), "seed": (0, 2**32 - 1)}
RECIPES = PRESETS | {name: experiment.recipe for name, experiment in EXPERIMENTS.items()}
SUMMARIES = {
    "cnn": "Two convolutions and a dense layer: about 99% in seconds",
    "mlp": "Dense layers alone, whose weights are easy to look at",
    "best": "Five convolutions, on distorted digits: the most accurate, and it takes minutes",
} | {name: experiment.summary for name, experiment in EXPERIMENTS.items()}


@dataclass(frozen=True)
class RunPlan:
    """A preset or an experiment, by name, with changes. None changes nothing."""

    __pydantic_config__: ClassVar = {"extra": "forbid"}  # a misspelt setting must not pass unseen

    name: str
    hidden: tuple[int, ...] | None = None
    activation: str | None = None
    rate: float | None = None
    momentum: float | None = None
    l2: float | None = None
    epochs: int | None = None
    seed: int | None = None

    @property
    def given(self) -> dict[str, Any]:
        values = asdict(self)
        return {name: v for name, v in values.items() if v is not None and name != "name"}

    @property
    def changes(self) -> Changes:
        return Changes(**self.given)

    def check(self) -> None:
        """Refuse now whatever would fail later, or is past the limits."""
        require(self.name in RECIPES, f"unknown preset or experiment {self.name!r}")
        hidden = self.hidden or ()
        require(
            len(hidden) <= MAX_LAYERS and all(1 <= units <= MAX_UNITS for units in hidden),
            f"the limit here is {MAX_LAYERS} hidden layers, each of 1 to {MAX_UNITS:,} units",
        )
        for name, (low, high) in RANGES.items():
            value = self.given.get(name, low)
            require(
                low <= value <= high, f"{label(name)} must be from {low} to {high:,}, not {value}"
            )
        if self.name in EXPERIMENTS:
            unused = ", ".join(
                sorted(map(label, EXPERIMENTS[self.name].unused(Options(self.changes))))
            )
            require(not unused, f"{unused}: would have no effect on {self.name}")
        RECIPES[self.name].changed(self.changes)

    def command(self, threads: int) -> str:
        """The count of threads is part of it, as it decides the order of sums."""
        words = (
            ["reproduce", self.name]
            if self.name in EXPERIMENTS
            else ["train", "--model", self.name]
        )
        for name, value in self.given.items():
            words += [flag(name), written(value)]
        return shlex.join(["inkdigit", *words, "--threads", str(threads)])

    def __str__(self) -> str:
        changes = (f"{name} {written(value)}" for name, value in self.given.items())
        return ", ".join([self.name, *changes])


def label(setting: str) -> str:
    """As the form has it, but for the capital that starts a sentence."""
    return {"hidden": "hidden layers", "l2": "L2"}.get(setting, setting)


def written(value: object) -> str:
    return (",".join(map(str, value)) or "none") if isinstance(value, tuple) else str(value)


def choices() -> dict[str, Any]:
    starts = [
        {
            "name": name,
            "is_preset": name in PRESETS,
            "summary": SUMMARIES.get(name, ""),
            "usual": usual_settings(name, recipe),
        }
        for name, recipe in RECIPES.items()
    ]
    return {"starts": starts, "activations": list(ACTIVATIONS)}


def usual_settings(name: str, recipe: Recipe) -> dict[str, str]:
    """For each setting that has an effect, its value in words if it is left alone."""
    settings, optimiser = recipe.settings, recipe.settings.optimiser
    usual = {
        "hidden": recipe.hidden,
        "activation": next(n for n, layer in ACTIVATIONS.items() if layer == recipe.activation),
        "rate": settings.rate,
        "momentum": getattr(optimiser, "beta1", getattr(optimiser, "momentum", 0)),
        "l2": settings.l2,
        "epochs": settings.epochs,
        "seed": settings.seed,
    }
    fixed = set(STEPPING) if isinstance(optimiser, nn.Minimiser) else set()
    if experiment := EXPERIMENTS.get(name):
        fixed |= set(experiment.fixed)
        if experiment.lambda_:
            usual["l2"] = f"{experiment.lambda_:g} / examples"
        if "rungs" in experiment.takes:
            usual |= dict.fromkeys(
                ("hidden", "activation", "rate", "momentum", "epochs"), "by rung"
            )
    return {setting: written(value) for setting, value in usual.items() if setting not in fixed}
