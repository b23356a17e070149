"""Trains the recogniser that ships in the package. Run it again to resume after a stop."""

import argparse
from pathlib import Path

from inkdigit import models
from inkdigit.cli.console import TrainingDisplay, progress_bar
from inkdigit.reading.recognition.recogniser import SHIPPED
from inkdigit.reading.teaching import EPOCHS, teach


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "digits", type=Path, help="the folder of swiss.npz, bhmsds.npz and hwd1000.npz"
    )
    parser.add_argument("--fonts", type=Path, default=Path("/usr/share/fonts"))
    parser.add_argument("--out", type=Path, default=SHIPPED)
    parser.add_argument("--checkpoint", type=Path, default=Path("reader.checkpoint"))
    parser.add_argument("--epochs", type=int, default=EPOCHS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()

    with progress_bar() as progress:
        model = teach(
            options.digits,
            options.fonts,
            options.checkpoint,
            epochs=options.epochs,
            seed=options.seed,
            threads=options.threads,
            observer=TrainingDisplay(progress, "Training", options.epochs),
        )
    models.save(model, options.out)
    options.checkpoint.unlink(missing_ok=True)


if __name__ == "__main__":
    main()
