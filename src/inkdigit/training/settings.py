"""Everything that decides how a network is trained."""

from dataclasses import dataclass, field
from math import inf

from inkdigit import nn
from inkdigit.errors import require
from inkdigit.nn.network import check_instances
from inkdigit.training.augmentation import Augmentation


@dataclass(frozen=True)
class Settings:
    """The cost is the mean loss plus l2/2 * sum(weights²).

    For conjugate gradients and L-BFGS an epoch is one iteration on the whole data set.
    """

    optimiser: nn.Optimiser | nn.Minimiser = field(default_factory=nn.Adam)
    rate: float = 0.001
    schedule: nn.Schedule = field(default_factory=nn.Constant)
    epochs: int = 10
    batch_size: int | None = 128  # None for the full batch
    shuffle: bool = True
    l2: float = 0.0
    holdout: float = 0.0  # the share of examples that is scored each epoch, and not trained on
    patience: int | None = None  # epochs without a lower hold-out loss before stopping early
    augmentation: Augmentation | None = None
    averaging: float = 0.0  # the final weights are the mean over this last share of the steps
    seed: int = 0

    def __post_init__(self) -> None:
        check_instances(self.optimiser, self.schedule, self.augmentation)
        require(0 < self.rate < inf, f"the rate must be above 0, not {self.rate}")
        require(0 <= self.l2 < inf, f"L2 must be 0 or more, not {self.l2}")
        require(0 <= self.holdout < 1, f"the hold-out must be 0 to below 1, not {self.holdout}")
        require(0 <= self.averaging <= 1, f"averaging must be 0 to 1, not {self.averaging}")
        require(self.seed >= 0, f"the seed must be 0 or more, not {self.seed}")
        counts = {"epochs": self.epochs, "batch size": self.batch_size, "patience": self.patience}
        for name, count in counts.items():
            require(count is None or count >= 1, f"{name} must be at least 1, not {count}")
