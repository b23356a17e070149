"""What the kernels know of a processor, and the tile shapes that follow from it."""

from functools import cache
from typing import NamedTuple

from llvmlite import binding
from numba import config

MOST_ROWS = 8  # each row of a tile needs an address register, and x86 has only 15 in all
MOST_VECTORS = 4  # in a row of a dense tile; wider tiles load no less for each multiplication
WIDEST_PANEL = 128  # floats; 64 rows of them fill the first-level cache


class Tile(NamedTuple):
    """A block of sums that stays in registers: `rows` of `vectors`, each of `lanes` floats."""

    rows: int
    vectors: int
    lanes: int

    @property
    def width(self) -> int:
        return self.vectors * self.lanes

    def panels(self, width: int) -> int:
        """How many such tiles it takes, side by side, to cover a matrix."""
        return -(-width // self.width)


class Processor(NamedTuple):
    registers: int
    lanes: int  # floats in a register
    dot: str = "emulated"  # its instruction for bfloat16 dot products; see `tiles.multiply_add`

    @property
    def dense_tiles(self) -> list[Tile]:
        """Beside the sums, the registers hold a row of the right matrix and an entry of the left."""
        return [
            Tile(min((self.registers - vectors - 1) // vectors, MOST_ROWS), vectors, self.lanes)
            for vectors in range(1, MOST_VECTORS + 1)
        ]

    @property
    def sparse_tiles(self) -> list[Tile]:
        """Rows differ in where their zeros are, so these tiles have one row."""
        most = min(self.registers // 2, WIDEST_PANEL // self.lanes)
        return [Tile(1, vectors, self.lanes) for vectors in (most // 4, most // 2, most)]

    def dense_tile(self, width: int) -> Tile:
        """The tile that wastes the fewest lanes, and of those the one with the most sums."""
        return min(
            self.dense_tiles,
            key=lambda tile: (tile.panels(width) * tile.width, -tile.rows * tile.vectors),
        )

    def sparse_tile(self, width: int) -> Tile:
        return min(self.sparse_tiles, key=lambda tile: tile.panels(width))


# Each has the features that LLVM must report for it. The first that fits is taken.
PROCESSORS = {
    ("avx512f", "avx512bf16"): Processor(32, 16, "x86"),
    ("avx512f",): Processor(32, 16),
    ("avx",): Processor(16, 8),
    ("sse2",): Processor(16, 4),
    ("bf16",): Processor(32, 4, "arm"),
    (): Processor(32, 4),  # NEON, which LLVM does not report on every system
}


@cache
def host() -> Processor:
    """The processor that Numba compiles for."""
    if (features := config.CPU_FEATURES) is None:
        features = binding.get_host_cpu_features().flatten()
    present = {name[1:] for name in features.split(",") if name.startswith("+")}
    if binding.get_process_triple().startswith("x86_64"):
        present.add("sse2")
    return next(processor for needs, processor in PROCESSORS.items() if present.issuperset(needs))
