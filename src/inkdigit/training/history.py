"""What a run records, and how it tells whoever is watching."""

from dataclasses import dataclass, field

from inkdigit.display import Displayed
from inkdigit.models.record import Epoch
from inkdigit.nn import Array, Network
from inkdigit.training.settings import Settings


@dataclass
class History(Displayed):
    epochs: list[Epoch] = field(default_factory=list)
    best_epoch: int | None = None  # with early stopping, whose weights were kept; counted from 1
    train_seconds: float = 0.0
    compile_seconds: float = 0.0
    interrupted: bool = False
    evaluations: int = 0  # of the cost, by conjugate gradients or L-BFGS

    def in_words(self, epochs: int) -> str:
        """The latest scores, in a run of this many epochs."""
        scores = (
            f"{name} loss {score.loss:.4f}, accuracy {score.accuracy:.2%}"
            for name, score in self.epochs[-1].items()
        )
        return f"Epoch {len(self.epochs)}/{epochs}: {'; '.join(scores)}"


class Observer:
    """Override what you want to hear about."""

    def on_start(self, network: Network, settings: Settings) -> None:
        """This network is about to be trained, in place."""

    def on_compile(self) -> None:
        """Kernels are about to be compiled, which happens once an install."""

    def on_progress(self, done: float) -> None:
        """This share of the run is done. Raising KeyboardInterrupt ends it and keeps the work."""

    def on_epoch(self, history: History, losses: Array) -> bool:
        """An epoch has ended, with these losses in the order met. Return True to stop."""
        return False

    def on_end(self) -> None:
        """The run is over, for whatever reason."""
