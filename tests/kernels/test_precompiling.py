import pickle
import subprocess
import sys

import numpy as np
import pytest

from inkdigit import nn
from inkdigit.kernels import TunedEngine, precompiling
from inkdigit.kernels.ops.matmul import multiply
from inkdigit.kernels.processors import host
from inkdigit.kernels.runtime.compiler import Kernel
from inkdigit.nn.engine import UpdateRule


def arguments_for(*layers):
    network = nn.Network([nn.Rescale(), *layers, nn.Dense(3)], (5,))
    return network, 4, np.uint8, (), UpdateRule(nn.SGD(), nn.SGD().initial_state(network))


@pytest.fixture
def started(monkeypatch):
    processes, popen = [], subprocess.Popen

    def start(*arguments, **options):
        processes.append(popen(*arguments, **options))
        return processes[-1]

    monkeypatch.setattr(subprocess, "Popen", start)
    return processes


def test_the_second_process_fills_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    job = 2, host(), *arguments_for()
    subprocess.run([sys.executable, *precompiling.COMMAND], input=pickle.dumps(job), check=True)
    names = [kernel.function.__qualname__ for kernel in precompiling.kernels_for(*job)]
    assert {"multiply", "measure_all", "sgd"} <= {name.rpartition("_")[0] for name in names}
    assert all(any(tmp_path.rglob(f"*{name}*.nbc")) for name in names)


class Unpicklable(nn.ReLU):
    def __reduce__(self):
        raise TypeError

    def __deepcopy__(self, _):
        return self


@pytest.mark.parametrize(
    ("threads", "is_cached", "layer", "count"),
    [
        (2, False, nn.ReLU(), 1),
        (2, True, nn.ReLU(), 0),
        (1, False, nn.ReLU(), 0),
        (2, False, Unpicklable(), 0),
    ],
)
def test_it_starts_only_where_it_helps_and_ends_with_the_recording(
    started, monkeypatch, threads, is_cached, layer, count
):
    network, examples, element, *rest = arguments_for(layer)
    TunedEngine(network, 1).pass_for(1, examples, np.dtype(element), *rest)
    engine, load = TunedEngine(network, threads), Kernel.load
    if not is_cached:
        monkeypatch.setattr(multiply, "native", None)
        monkeypatch.setattr(Kernel, "load", lambda self, notice: (notice(), load(self, notice)))
    started.clear()
    engine.pass_for(1, examples, np.dtype(element), *rest)
    assert [process.poll() is not None for process in started] == [True] * count
