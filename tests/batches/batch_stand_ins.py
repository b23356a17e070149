"""A reader that costs nothing, keeps a log, and fails to order. It reads a page's shade of grey."""

import os
import signal
import time
from dataclasses import dataclass
from pathlib import Path

from PIL import Image
from threadpoolctl import threadpool_info

from inkdigit.batches import BatchObserver
from inkdigit.reading import Box, Cell, Page, Reader, Table

RAISES, KILLS, KILLS_ONCE = 201, 202, 203
KILL = getattr(signal, "SIGKILL", signal.SIGTERM)


def shades(path, *greys):
    pages = [Image.new("L", (40, 40), grey) for grey in greys]
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    pages[0].save(path, save_all=len(pages) > 1, append_images=pages[1:])


@dataclass(frozen=True)
class ShadeReader(Reader):
    log: Path = Path("log")
    seconds: float = 0

    def visits(self):
        """The shade, process and count of threads of each reading that was begun."""
        return [tuple(map(int, line.split())) for line in self.log.read_text().splitlines()]

    def read_page(self, image):
        grey = image.convert("L").getpixel((20, 20))
        with self.log.open("a") as log:
            print(grey, os.getpid(), max(p["num_threads"] for p in threadpool_info()), file=log)
        if grey == RAISES:
            raise ZeroDivisionError
        if grey == KILLS or (grey == KILLS_ONCE and [v[0] for v in self.visits()].count(grey) == 1):
            os.kill(os.getpid(), KILL)
        time.sleep(self.seconds)
        cell = Cell(str(grey), 0.5, box := Box(5, 5, 20, 20), cell_box=box if self.table else None)
        return Page(((cell,),), (Table(((cell,),)),) if self.table else None)


class Listener(BatchObserver):
    def __init__(self, stop_after=None):
        self.stop_after, self.titles, self.notes = stop_after, [], []

    def on_note(self, message):
        self.notes.append(message)

    def on_page(self, entry, title):
        self.titles.append(title)
        if len(self.titles) == self.stop_after:
            raise KeyboardInterrupt
