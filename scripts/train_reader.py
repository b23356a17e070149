"""Trains a network that ships in the package. Run it again to resume after a stop."""

import argparse
from pathlib import Path

from inkdigit import models
from inkdigit.cli.console import TrainingDisplay, progress_bar
from inkdigit.reading.detection import finder
from inkdigit.reading.recognition import recogniser
from inkdigit.reading.training.calibration import calibrated
from inkdigit.reading.training.real import register_crops, word_crops
from inkdigit.reading.training.runs import Run, train_finder, train_recogniser
from inkdigit.reading.training.synthesis.sources import load_sources

NETWORKS = {
    "finder": (train_finder, finder.SHIPPED),
    "recogniser": (train_recogniser, recogniser.SHIPPED),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", choices=NETWORKS)
    parser.add_argument("data", type=Path, help="the folder of handwriting; see docs/reader.md")
    parser.add_argument("--epochs", type=int, required=True)
    parser.add_argument("--start", type=models.load, help="a model whose weights to start from")
    parser.add_argument("--fonts", type=Path, default=Path("/usr/share/fonts"))
    parser.add_argument("--out", type=Path, help="by default, the file in the package")
    parser.add_argument("--rate", type=float, help="the peak learning rate")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()

    train, shipped = NETWORKS[options.network]
    checkpoint = Path(f"{options.network}.checkpoint")
    sources = load_sources(options.data, options.fonts)
    with progress_bar() as progress:
        display = TrainingDisplay(progress, "Training", options.epochs)
        run = Run(checkpoint, options.epochs, options.seed, options.threads, display, options.rate)
        model = train(sources, run, options.start)
    if train is train_recogniser:
        unseen = register_crops(options.data, unseen=True) + word_crops(options.data, unseen=True)
        model = calibrated(model, unseen)
    models.save(model, options.out or shipped)
    checkpoint.unlink(missing_ok=True)


if __name__ == "__main__":
    main()
