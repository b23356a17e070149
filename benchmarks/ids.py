"""How well `--choices` matches made-up eight-digit ids against a class list of 300."""

import argparse

import numpy as np
from PIL import Image
from sheets import handwritten

from inkdigit.reading import Reader, Rule

LISTED = 300


def random_ids(rng):
    return rng.choice(10**8, 2 * LISTED, replace=False)


def close_ids(rng):
    """As a school gives them out. Most ids off the list are then one digit from an id on it."""
    return 20_260_000 + rng.choice(3_000, 2 * LISTED, replace=False)


def picture_of(text, rng):
    ink = np.pad(handwritten(text, rng.uniform(24, 40), rng), ((6, 6), (15, 15)))
    grey = 225 * (1 - rng.uniform(0.5, 0.9) * ink) + rng.normal(0, 3, ink.shape)
    return Image.fromarray(grey.clip(0, 255).astype(np.uint8))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pictures", type=int, default=1000, help="of listed and of unlisted ids")
    count = parser.parse_args().pictures
    print("| Ids | Right without the list | Matched | Sure | Sure and wrong | Unlisted, yet sure |")
    print("|---" * 6 + "|")
    for title, make in ("Random", random_ids), ("Close together", close_ids):
        rng = np.random.default_rng(0)
        ids = [f"{number:08}" for number in make(rng)]
        free, steered = Reader(), Reader(expected=Rule.expecting(choices=ids[:LISTED]))
        rows = []
        for _ in range(count):
            listed, unlisted = rng.choice(ids[:LISTED]), rng.choice(ids[LISTED:])
            picture = picture_of(listed, rng)
            page, stranger = (
                steered.read_page(picture),
                steered.read_page(picture_of(unlisted, rng)),
            )
            is_right, is_sure = page.text == listed, any(n.sure for n in page.numbers)
            is_fooled = any(n.sure for n in stranger.numbers)
            was_right = free.read_page(picture).text == listed
            rows.append((was_right, is_right, is_sure, is_sure and not is_right, is_fooled))
        print(f"| {title} | {' | '.join(f'{share:.1%}' for share in np.mean(rows, axis=0))} |")


if __name__ == "__main__":
    main()
