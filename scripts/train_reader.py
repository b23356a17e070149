"""One step of `make reader`. Run it again to resume after a stop."""

import argparse
from pathlib import Path

import cv2

from inkdigit.errors import InkdigitError
from inkdigit.reading.training.building import Build, ReaderRecipe, checksums
from inkdigit.reading.training.real import Packs
from inkdigit.reading.training.synthesis.sources import load_sources
from inkdigit.training import Observer


class Log(Observer):
    """A line for each epoch, since the networks train side by side."""

    def __init__(self, name, epochs):
        self.name, self.epochs = name, epochs

    def on_epoch(self, history, losses):
        done = f"{len(history.epochs)} of {self.epochs}"
        print(f"{self.name}: epoch {done}, loss {losses.mean():.3f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["finder", "recogniser", "second", "confidence"])
    parser.add_argument("data", type=Path, help="the folder of handwriting; see docs/reader.md")
    parser.add_argument("folder", type=Path, help="for the checkpoints and the results")
    parser.add_argument("--fonts", type=Path, default=Path("/usr/share/fonts"))
    options = parser.parse_args()

    cv2.setNumThreads(1)
    packs = Packs(options.data, held_out=options.step == "confidence")
    try:
        build = Build(options.folder, ReaderRecipe(), checksums(packs), Log)
        getattr(build, options.step)(load_sources(packs, options.fonts))
    except InkdigitError as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
