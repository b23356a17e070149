"""The kernels under threads, forks, other processors and read-only installs."""

import multiprocessing
import os
import platform
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from numpy.testing import assert_array_equal

from inkdigit import nn, training
from inkdigit.models.engines import engine_for
from inkdigit.training import PRESETS, Changes, Trainer

RECIPE = PRESETS["cnn"].changed(Changes(epochs=1))


def parameters_after_training(digits):
    return training.train(digits, RECIPE, threads=2)[0].network.parameters


def test_two_threads_train_at_once(digits):
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(parameters_after_training, [digits] * 2))
    for result in results:
        assert_array_equal(result, parameters_after_training(digits))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_trainer_carries_on_after_a_fork(digits):
    trainer = Trainer(RECIPE.network(digits.train, 10), PRESETS["mlp"].settings, threads=2)
    trainer.fit_epoch(digits.train)
    context = multiprocessing.get_context("fork")
    queue = context.Queue()
    child = context.Process(target=lambda: queue.put(trainer.fit_epoch(digits.train)))
    child.start()
    assert queue.get(timeout=60) == trainer.fit_epoch(digits.train)
    child.join()


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="needs an x86 processor")
def test_the_oldest_x86_processor(tmp_path):
    """It has no fused multiplication and no masked store."""
    target = {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": ""}
    tests, chosen = Path(__file__).with_name("test_equal_to_nn.py"), "sse or optimisers or bytes"
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-k", chosen, tests],
        env=os.environ | target | {"NUMBA_CACHE_DIR": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout


def test_training_needs_no_cache_folder(inkdigit, monkeypatch):
    # Root can write anywhere, so the only folder that Numba may use is one that cannot exist.
    monkeypatch.setenv("NUMBA_CACHE_LOCATOR_CLASSES", "UserProvidedCacheLocator")
    monkeypatch.setenv("NUMBA_CACHE_DIR", f"{os.devnull}/cache")
    (result,) = inkdigit.json("train", "--model", "mlp", "--epochs", 1)
    assert result["compile_seconds"] > 0
    assert result["test_accuracy"] > 0.9


def test_a_run_compiles_only_what_is_not_whole_in_the_cache(inkdigit, monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    arguments = "train", "--model", "mlp", "--epochs", 1
    assert "Compiling" in inkdigit(*arguments).stderr
    assert inkdigit.json(*arguments)[0]["compile_seconds"] == 0

    for pattern in "*adam*.nbi", "*multiply*.nbc":  # as a power cut leaves them
        (damaged,) = (tmp_path / "cache").rglob(pattern)
        damaged.write_bytes(b"")
    seconds = [inkdigit.json(*arguments)[0]["compile_seconds"] for _ in range(3)]
    assert seconds[0] > 0 == seconds[-1]


def test_a_disabled_compiler_is_named_as_the_cause(inkdigit, monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    assert "NUMBA_DISABLE_JIT is set" in inkdigit.error("train", "--epochs", 1)


def test_threads_follow_the_cores_that_the_process_may_use(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # loky counts this as it does a container's quota
    assert engine_for(nn.Network([nn.Dense(2)], (1,))).threads.size == 1
