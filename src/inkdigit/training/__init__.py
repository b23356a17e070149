"""One training loop, and the recipes that feed it."""

from inkdigit.models.record import Epoch, Score
from inkdigit.training.augmentation import Augmentation
from inkdigit.training.checkpoints import Checkpoint
from inkdigit.training.history import History, Observer
from inkdigit.training.presets import PRESETS
from inkdigit.training.recipes import Changes, Recipe
from inkdigit.training.runs import recipe_for, train
from inkdigit.training.settings import Settings
from inkdigit.training.trainer import Trainer

__all__ = [
    "PRESETS",
    "Augmentation",
    "Changes",
    "Checkpoint",
    "Epoch",
    "History",
    "Observer",
    "Recipe",
    "Score",
    "Settings",
    "Trainer",
    "recipe_for",
    "train",
]
