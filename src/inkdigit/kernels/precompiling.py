"""Shares a first run's compiling with a second process, since Numba compiles on one thread.

That process lists the kernels that training and predicting will need, and puts them in the cache,
last first. So the two meet in the middle. Nothing waits for it, and it is free to fail.
"""

import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from tempfile import TemporaryFile
from typing import Any

from inkdigit import nn
from inkdigit.kernels.passes import Pass
from inkdigit.kernels.processors import Processor
from inkdigit.kernels.runtime.compiler import Kernel
from inkdigit.kernels.runtime.recording import Recording
from inkdigit.kernels.runtime.threads import ThreadPool

MOST_PARAMETERS = 10_000_000  # a larger network is not worth a second copy in memory
COMMAND = "-P", "-c", f"from {__name__} import main; main()"  # -P ignores the working folder


@contextmanager
def second_compiler(plan: Recording, network: nn.Network, *arguments: Any) -> Iterator[None]:
    """Around the recording of a `Pass`. It starts at the first kernel that the cache lacks."""
    threads, is_python = plan.threads, not getattr(sys, "frozen", False)

    def start() -> None:
        with suppress(Exception), TemporaryFile() as job:  # a user's layer may not pickle
            pickle.dump((threads.size, plan.processor, network, *arguments), job)
            job.seek(0)
            quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            process = subprocess.Popen([sys.executable, *COMMAND], stdin=job, **quiet)
            exits.callback(exits.enter_context(process).kill)

    with ExitStack() as exits:
        exits.callback(threads.on_next_compile.clear)
        is_small = len(network.parameters) <= MOST_PARAMETERS
        if plan.training and threads.size > 1 and is_small and is_python:
            threads.on_next_compile.append(start)
        yield


class KernelList(ThreadPool):
    """Notes each kernel instead of loading it."""

    def __init__(self, size: int) -> None:
        self.size, self.kernels = size, dict[Kernel, None]()

    def address(self, kernel: Kernel) -> int:
        self.kernels.setdefault(kernel)
        return 0


def kernels_for(threads: int, processor: Processor, *arguments: Any) -> list[Kernel]:
    """In the order in which a training pass with these arguments, and then predicting, use them."""
    found = KernelList(threads)
    Pass(Recording(found, processor, training=True), *arguments)
    Pass(Recording(found, processor, steps=2), *arguments[:3])
    return list(found.kernels)


def main() -> None:
    for kernel in reversed(kernels_for(*pickle.load(sys.stdin.buffer))):
        kernel.load(lambda: None)
