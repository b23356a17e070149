"""All that a run has built up so far."""

from inkdigit import nn
from inkdigit.training.divergence import DivergenceGuard
from inkdigit.training.history import History
from inkdigit.training.settings import Settings
from inkdigit.training.snapshots import AverageWeights, BestWeights


class RunState:
    """`Trainer` advances it, and a `Checkpoint` keeps it."""

    def __init__(self, network: nn.Network, settings: Settings) -> None:
        self.network, self.settings = network, settings
        self.history = History()
        self.guard = DivergenceGuard()
        self.best, self.average = BestWeights(network), AverageWeights(network)
        self.steps = 0
        if isinstance(settings.optimiser, nn.Optimiser):
            self.state = settings.optimiser.initial_state(network)
