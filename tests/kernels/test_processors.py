"""Each processor's inner loops, compiled for it on whatever machine runs the tests."""

import re
from unittest.mock import patch

import pytest
from llvmlite import binding
from numba import cfunc, types
from numba.core.codegen import CPUCodeLibrary

from inkdigit.kernels.ops.from_argmax import backward_kernel
from inkdigit.kernels.ops.gemm import dense_kernel, sparse_kernel
from inkdigit.kernels.ops.pooled_convolution import pooling_kernel, pooling_tile
from inkdigit.kernels.ops.winograd_products import gradient_kernel, product_kernel
from inkdigit.kernels.processors import AVX2, AVX512, NEON, SSE, Tile, recognised
from inkdigit.kernels.runtime.arguments import numba_type
from inkdigit.kernels.runtime.compiler import OPTIONS
from inkdigit.kernels.runtime.pipeline import Pipeline

X86, ARM = "x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"
TARGETS = {
    "avx2": (X86, "haswell", AVX2, r"vfmadd\d+ps.*ymm"),
    "avx512": (X86, "skylake-avx512", AVX512, r"vfmadd\d+ps.*zmm"),
    "neon": (ARM, "neoverse-n1", NEON, r"fmla\b"),
}
INNER_LOOP = re.compile(r"^(\.LBB\w+):.*\n((?:(?!\.LBB).*\n)*?).*\s\1\n", re.MULTILINE)
SPILL = re.compile(r"(%[xyz]mm|\bq\d).*(Spill|Reload)")  # as LLVM's comments mark them


class Optimised(BaseException):
    """Stops Numba before it makes code for this machine, which may lack the instructions."""


def assembly(kernel, triple, name):
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    try:
        machine = binding.Target.from_triple(triple).create_target_machine(name, opt=3)
    except RuntimeError:
        pytest.skip(f"this build of LLVM cannot compile for {triple}")
    machine.set_asm_verbosity(True)
    finish = CPUCodeLibrary._finalize_final_module

    def finish_helpers_only(library):
        if library.name == kernel.function.__qualname__:
            raise Optimised(library.get_llvm_str())
        finish(library)

    with (
        patch.object(CPUCodeLibrary, "_finalize_final_module", finish_helpers_only),
        pytest.raises(Optimised) as caught,
    ):
        signature = types.void(*map(numba_type, kernel.kinds.values()))
        cfunc(signature, pipeline_class=Pipeline, **OPTIONS)(kernel.function)
    text = re.sub(r"^target .*", "", caught.value.args[0], flags=re.MULTILINE)
    return machine.emit_assembly(binding.parse_assembly(text))


@pytest.mark.parametrize("target", TARGETS)
def test_every_tile_stays_in_registers(target):
    triple, name, processor, multiplication = TARGETS[target]
    first = pooling_tile(processor.dense_tile(16))
    kernels = [
        *((tile, dense_kernel(tile)) for tile in processor.dense_tiles),
        *((tile, sparse_kernel(tile)) for tile in processor.sparse_tiles),
        *((tile, product_kernel(tile)) for tile in processor.dense_tiles),
        *((tile, gradient_kernel(tile)) for tile in processor.dense_tiles),
        (first, pooling_kernel(first, True)),
    ]
    kernels.append((tile := Tile(3, 3, processor.lanes), backward_kernel(tile)))
    for tile, kernel in kernels:
        loops = [body for _, body in INNER_LOOP.findall(assembly(kernel, triple, name))]
        counts = {body: len(re.findall(multiplication, body)) for body in loops}
        assert max(counts.values()) >= tile.rows * tile.vectors, tile
        assert not [body for body, count in counts.items() if count and SPILL.search(body)], tile


@pytest.mark.parametrize("target", TARGETS)
def test_a_tile_that_is_too_large_is_seen_to_spill(target):
    triple, name, processor, _ = TARGETS[target]
    tile = Tile(8, processor.registers // 8 + 1, processor.lanes)
    text = assembly(dense_kernel(tile), triple, name)
    assert any(SPILL.search(body) for _, body in INNER_LOOP.findall(text))


@pytest.mark.parametrize(
    ("processor", "width", "shape"),
    [(AVX2, 64, (6, 16)), (AVX2, 24, (4, 24)), (AVX512, 64, (6, 64)), (AVX512, 32, (8, 32))],
)
def test_the_tile_fits_the_registers_and_the_width(processor, width, shape):
    tile = processor.dense_tile(width)
    assert (tile.rows, tile.width) == shape


@pytest.mark.parametrize(
    ("is_x86", "features", "processor"),
    [
        (True, "", SSE),
        (True, "+avx,+avx2,-avx512f,-avx512bf16", AVX2),
        (True, "+avx2,+avx512f", AVX512),
        (False, "", NEON),
    ],
)
def test_processors_are_told_by_their_features(is_x86, features, processor):
    assert recognised(is_x86, features) == processor
