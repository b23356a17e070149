"""A progress bar for a run in a notebook."""

import sys
import time
from html import escape

from inkdigit.nn import Array, Network
from inkdigit.training.history import History, Observer
from inkdigit.training.settings import Settings

SECONDS_A_DRAWING = 0.2


def usual_observer() -> Observer:
    """A bar in a notebook, and silence elsewhere."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return NotebookBar() if hasattr(shell, "kernel") else Observer()


class NotebookBar(Observer):
    """Plain HTML, so it needs no widget library."""

    def __init__(self) -> None:
        from IPython.display import DisplayHandle

        self.handle, self.is_shown = DisplayHandle(), False
        self.done, self.text, self.drawn, self.epochs = 0.0, "Training", 0.0, 0

    def on_start(self, network: Network, settings: Settings) -> None:
        self.epochs = settings.epochs
        self.draw()

    def on_compile(self) -> None:
        self.text = "Compiling the kernels for this processor; later runs skip this"
        self.draw()

    def on_progress(self, done: float) -> None:
        self.done, self.text = done, self.text if self.text.startswith("Epoch") else "Training"
        if time.monotonic() - self.drawn > SECONDS_A_DRAWING:
            self.draw()

    def on_epoch(self, history: History, losses: Array) -> bool:
        self.text = history.in_words(self.epochs)
        return False

    def on_end(self) -> None:
        self.draw()

    def draw(self) -> None:
        bar = f'<progress value="{self.done:.3f}"></progress> {escape(self.text)}'
        show = self.handle.update if self.is_shown else self.handle.display
        show({"text/html": bar, "text/plain": self.text}, raw=True)
        self.is_shown, self.drawn = True, time.monotonic()
