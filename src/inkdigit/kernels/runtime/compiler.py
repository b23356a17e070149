"""Turns annotated Python functions into cached machine code."""

import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from llvmlite import ir
from numba import config, njit, types
from numba.core import cgutils, event
from numba.core.caching import FunctionCache
from numba.core.ccallback import CFunc
from numba.extending import intrinsic

from inkdigit.errors import require
from inkdigit.kernels.runtime.arguments import numba_type, packers
from inkdigit.kernels.runtime.pipeline import Pipeline, no_garbage_collection

MOST_ARGUMENTS = 12  # after `part` and `parts`; `threads.call` passes as many
NEEDS_JIT = "NUMBA_DISABLE_JIT is set, but the kernels only run compiled; unset it"
OPTIONS = {"error_model": "numpy", "_nrt": False}

# Numba's cache misses an edit to a helper in another file, so its entries carry this digest.
_sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
DIGEST = hashlib.sha256(_sources).hexdigest()[:8]


def helper(function: Callable[..., Any]) -> Any:
    """A function that kernels call."""
    unwrapped = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return njit(pipeline_class=Pipeline, **unwrapped, **OPTIONS)(function)


class Kernel:
    """A function whose arguments are all machine words, so that a call fits in a row of a table.

    Threads share the work: each calls it with the same arguments but its own `part` of `parts`.
    `variant` tells apart the kernels that one function makes, such as for each shape of tile.
    """

    def __init__(self, function: Callable[..., None], *variant: object) -> None:
        function.__qualname__ = "_".join(map(str, (function.__name__, *variant, DIGEST)))
        self.function = function
        self.kinds = {n: p.annotation for n, p in inspect.signature(function).parameters.items()}
        if len(self.kinds) - 2 > MOST_ARGUMENTS or float in self.kinds.values():
            raise TypeError(f"{function.__name__}: put floats and further arguments in a record")
        self.packers = packers(dict(list(self.kinds.items())[2:]))  # all but `part` and `parts`
        self.native: Any = None

    def load(self, on_compile: Callable[[], None]) -> None:
        """Fetch the machine code from the cache, or else call `on_compile` and make it."""
        require(not config.DISABLE_JIT, NEEDS_JIT)
        signature = tuple(map(numba_type, self.kinds.values())), types.void
        native = CFunc(self.function, signature, {}, OPTIONS, Pipeline)
        with event.install_listener("numba:run_pass", Notice(on_compile)), no_garbage_collection():
            try:
                native._cache = Cache(self.function)
                native.compile()
            except Exception:  # the cache is damaged, or no folder takes one
                with suppress(RuntimeError, OSError):
                    Cache(self.function).flush()  # so that the next run fills it anew
                native = CFunc(self.function, signature, {}, OPTIONS, Pipeline)
                native.compile()
        self.native = self.native or native  # another thread may already be running its own copy


class Cache(FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import all that it can compile, SciPy too. Machine code needs none."""
        return self._load_overload(signature, context)


class Notice(event.Listener):
    def __init__(self, callback: Callable[[], None]) -> None:
        self.callback = callback

    def on_start(self, _: event.Event) -> None:
        self.callback()

    def on_end(self, _: event.Event) -> None:
        pass


@intrinsic
def invoke(_: Any, address: Any, arguments: Any) -> Any:
    """Call machine code with a tuple of words, and give the 32 bits that it returns, if any."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        words = cgutils.unpack_tuple(builder, values[1])
        kind = ir.FunctionType(ir.IntType(32), [word.type for word in words])
        return builder.call(builder.inttoptr(values[0], kind.as_pointer()), words)

    return types.uint32(types.int64, arguments), emit


@helper
def share(count: int, part: int, parts: int, grain: int = 1) -> tuple[int, int]:
    """Where this part's share of `count` items starts and ends, in whole grains."""
    grains = (count + grain - 1) // grain
    return grains * part // parts * grain, min(grains * (part + 1) // parts * grain, count)
