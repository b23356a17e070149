"""Making the next examples in another process, while the network learns from the last."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import groupby
from multiprocessing import get_context

import cv2

from inkdigit.data import Examples
from inkdigit.reading.training.synthesis.rng import Rng

Maker = Callable[[Rng], Examples]
maker: Maker  # in the worker; it holds all the handwriting, so it is sent only once


def prefetched(make: Maker, seeds: Sequence[str]) -> Generator[Examples, None, None]:
    """The examples of each seed in turn. Those of a seed that repeats are made once."""
    runs = [list(run) for _, run in groupby(seeds)]
    with ProcessPoolExecutor(1, get_context("spawn"), start_worker, (make,)) as pool:
        coming = pool.submit(examples_of, seeds[0])
        for index, run in enumerate(runs, 1):
            examples = coming.result()
            if index < len(runs):
                coming = pool.submit(examples_of, runs[index][0])
            yield from [examples] * len(run)


def start_worker(make: Maker) -> None:
    global maker
    maker = make
    cv2.setNumThreads(1)


def examples_of(seed: str) -> Examples:
    return maker(Rng(seed))
