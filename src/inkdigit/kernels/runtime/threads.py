# mypy: allow-untyped-defs
"""Threads that play a tape of kernel calls together.

The leader offers each helper one part of a call, does its own part, then takes back any part that
has not been picked up. So a helper that is slow to get a core, or lost in a fork, holds nobody up,
and the result never depends on who did what.
"""

import ctypes
import sys
import threading
import time
from collections.abc import Callable

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from inkdigit.kernels.runtime.compiler import Kernel, Words, helper
from inkdigit.kernels.vectors import at

ARGUMENTS = 16
ROW = 1 + ARGUMENTS  # on a tape: a kernel's address, then its arguments after `part` and `parts`
SLOT = 16  # words a thread on the board, so that no two threads share a cache line
IDLE, OFFERED, TAKEN = 0, 1, 2  # a slot's first word; its second is the row on offer
SPINS = 2_000  # looks at a slot before letting another thread have the core
PATIENCE = 2_000  # rounds of that before an idle helper ends: a few milliseconds

if sys.platform == "win32":
    GIVE_WAY = ctypes.cast(ctypes.windll.kernel32.SwitchToThread, ctypes.c_void_p).value
else:
    GIVE_WAY = ctypes.cast(ctypes.CDLL(None).sched_yield, ctypes.c_void_p).value


class Team:
    """Helpers start when there is work and end when it dries up, so a team needs no closing."""

    def __init__(self, size: int, on_compile: Callable[[], None]) -> None:
        self.size = size
        self.on_compile = on_compile
        self.board = np.zeros(size * SLOT, np.int64)
        self.helpers: dict[int, threading.Thread] = {}
        self.has_compiled = False
        self.setup_seconds = 0.0
        self.lead, self.assist = (
            ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * len(kernel.elements))(self.address(kernel))
            for kernel in (lead, assist)
        )
        self.board_address = self.board.ctypes.data

    def address(self, kernel: Kernel) -> int:
        if kernel.native is None:
            started = time.perf_counter()
            kernel.load(self._announce)
            self.setup_seconds += time.perf_counter() - started
        return kernel.native.address

    def play(self, tape: int, rows: int) -> None:
        for part in range(1, self.size):
            if part not in self.helpers or not self.helpers[part].is_alive():
                self.helpers[part] = threading.Thread(target=self._assist, args=(part,))
                self.helpers[part].start()
        self.lead(self.size, self.board_address, tape, rows, GIVE_WAY)

    def _assist(self, part: int) -> None:
        self.assist(part, self.size, self.board_address, GIVE_WAY)

    def _announce(self) -> None:
        if not self.has_compiled:
            self.has_compiled = True
            self.on_compile()


@Kernel
def lead(parts: int, board: Words, tape: Words, rows: int, give_way: int) -> None:
    for row in range(rows):
        for part in range(1, parts):
            board[part * SLOT + 1] = address_of(at(tape, row * ROW))
            publish(at(board, part * SLOT), OFFERED)
        call(address_of(at(tape, row * ROW)), 0, parts)
        for part in range(1, parts):
            slot = at(board, part * SLOT)
            take_if_offered(slot, part, parts)
            while not arrives(slot, IDLE):
                call_bare(give_way)


@Kernel
def assist(part: int, parts: int, board: Words, give_way: int) -> None:
    slot, waits = at(board, part * SLOT), 0
    while waits < PATIENCE:
        if arrives(slot, OFFERED):
            take_if_offered(slot, part, parts)
            waits = 0
        else:
            call_bare(give_way)
            waits += 1


@helper
def take_if_offered(slot: Words, part: int, parts: int) -> None:
    if swap(slot, OFFERED, TAKEN):
        call(slot[1], part, parts)
        publish(slot, IDLE)


@helper
def arrives(slot: Words, state: int) -> bool:
    spins = 0
    while spins < SPINS and observe(slot) != state:
        spins += 1
    return spins < SPINS


WORD = ir.IntType(64)


@intrinsic
def observe(_, slot):
    return types.int64(slot), lambda _, builder, __, xs: builder.load_atomic(xs[0], "acquire", 8)


@intrinsic
def publish(_, slot, state):
    def emit(context, builder, signature, arguments):
        builder.store_atomic(arguments[1], arguments[0], "release", 8)

    return types.void(slot, types.int64), emit


@intrinsic
def swap(_, slot, expected, state):
    def emit(context, builder, signature, arguments):
        return builder.extract_value(builder.cmpxchg(*arguments, "seq_cst"), 1)

    return types.boolean(slot, types.int64, types.int64), emit


@intrinsic
def address_of(_, pointer):
    return types.int64(pointer), lambda _, builder, __, xs: builder.ptrtoint(xs[0], WORD)


def _emit_call(builder, address, words):
    kind = ir.FunctionType(ir.VoidType(), [WORD] * len(words))
    builder.call(builder.inttoptr(address, kind.as_pointer()), words)


@intrinsic
def call(_, row, part, parts):
    """Run a row of a tape. A C function ignores arguments beyond those that it takes."""

    def emit(context, builder, signature, arguments):
        start = builder.inttoptr(arguments[0], WORD.as_pointer())
        address, *words = (builder.load(builder.gep(start, [WORD(i)])) for i in range(ROW))
        _emit_call(builder, address, [*arguments[1:], *words])

    return types.void(types.int64, types.int64, types.int64), emit


@intrinsic
def call_bare(_, address):
    return types.void(types.int64), lambda _, builder, __, xs: _emit_call(builder, xs[0], [])
