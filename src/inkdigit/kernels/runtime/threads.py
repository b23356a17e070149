# mypy: allow-untyped-defs
"""A thread pool that runs a tape of kernel calls.

The main thread offers each worker one part of a call, does its own part, then takes back any part
that has not been picked up. So a worker that is slow to get a core, or lost in a fork, holds nobody
up, and the result never depends on who did what.
"""

import ctypes
import sys
import threading
import time
from collections.abc import Callable

import numpy as np
from numba import types
from numba.extending import intrinsic

from inkdigit.kernels.runtime.arguments import Words
from inkdigit.kernels.runtime.compiler import MOST_ARGUMENTS, Kernel, helper, invoke
from inkdigit.kernels.vectors import address_of, at, pointer_to

ROW = 2 + MOST_ARGUMENTS  # on a tape: a kernel's address, its number of parts, then its arguments
SLOT = 16  # words for each thread, so that no two threads share a cache line
IDLE, OFFERED, TAKEN = 0, 1, 2  # a slot's first word; its second is the row on offer
SPINS = 2_000  # looks at a slot before letting another thread have the core
IDLE_ROUNDS = 2_000  # rounds of that before an idle worker ends: a few milliseconds

if sys.platform == "win32":
    YIELD = ctypes.cast(ctypes.windll.kernel32.SwitchToThread, ctypes.c_void_p).value
else:
    YIELD = ctypes.cast(ctypes.CDLL(None).sched_yield, ctypes.c_void_p).value


class ThreadPool:
    """Workers start when there is work and end when it dries up, so a pool needs no closing."""

    def __init__(self, size: int, on_compile: Callable[[], None]) -> None:
        self.size = size
        self.on_compile = on_compile
        self.on_next_compile: list[Callable[[], None]] = []
        self.slots = np.zeros(size * SLOT, np.int64)
        self.workers: dict[int, threading.Thread] = {}
        self.has_compiled = False
        self.setup_seconds = 0.0
        self.main_loop, self.worker_loop = (
            ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * len(kernel.kinds))(self.address(kernel))
            for kernel in (main_loop, worker_loop)
        )
        self.slots_address = self.slots.ctypes.data

    def address(self, kernel: Kernel) -> int:
        if kernel.native is None:
            started = time.perf_counter()
            kernel.load(self._announce)
            self.setup_seconds += time.perf_counter() - started
        return kernel.native.address

    def run(self, tape: Words) -> None:
        for part in range(1, self.size):
            if part not in self.workers or not self.workers[part].is_alive():
                self.workers[part] = threading.Thread(target=self._work, args=(part,))
                self.workers[part].start()
        self.main_loop(self.slots_address, tape.ctypes.data, tape.size // ROW, YIELD)

    def _work(self, part: int) -> None:
        self.worker_loop(part, self.slots_address, YIELD)

    def _announce(self) -> None:
        if not self.has_compiled:
            self.has_compiled = True
            self.on_compile()
        while self.on_next_compile:
            self.on_next_compile.pop()()


@Kernel
def main_loop(slots: Words, tape: Words, rows: int, yield_core: int) -> None:
    for number in range(rows):
        row = at(tape, number * ROW)
        parts = row[1]
        for part in range(1, parts):
            slots[part * SLOT + 1] = address_of(row)
            atomic_store(at(slots, part * SLOT), OFFERED)
        call(row, 0)
        for part in range(1, parts):
            slot = at(slots, part * SLOT)
            take_if_offered(slot, part)
            while not arrives(slot, IDLE):
                invoke(yield_core, ())


@Kernel
def worker_loop(part: int, slots: Words, yield_core: int) -> None:
    slot, waits = at(slots, part * SLOT), 0
    while waits < IDLE_ROUNDS:
        if arrives(slot, OFFERED):
            take_if_offered(slot, part)
            waits = 0
        else:
            invoke(yield_core, ())
            waits += 1


@helper
def take_if_offered(slot: Words, part: int) -> None:
    if compare_and_swap(slot, OFFERED, TAKEN):
        call(pointer_to(slot[1], np.int64), part)
        atomic_store(slot, IDLE)


@helper
def call(row: Words, part: int) -> None:
    """Run one part of a row. A C function ignores arguments beyond those that it takes."""
    first = row[1], row[2], row[3], row[4], row[5], row[6], row[7]
    invoke(row[0], (part, *first, row[8], row[9], row[10], row[11], row[12], row[13]))


@helper
def arrives(slot: Words, state: int) -> bool:
    spins = 0
    while spins < SPINS and atomic_load(slot) != state:
        spins += 1
    return spins < SPINS


@intrinsic
def atomic_load(_, slot):
    return types.int64(slot), lambda _, builder, __, xs: builder.load_atomic(xs[0], "acquire", 8)


@intrinsic
def atomic_store(_, slot, state):
    def emit(context, builder, signature, arguments):
        builder.store_atomic(arguments[1], arguments[0], "release", 8)

    return types.void(slot, types.int64), emit


@intrinsic
def compare_and_swap(_, slot, expected, state):
    def emit(context, builder, signature, arguments):
        return builder.extract_value(builder.cmpxchg(*arguments, "seq_cst"), 1)

    return types.boolean(slot, types.int64, types.int64), emit
