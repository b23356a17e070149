"""What the kernels know of a processor, and the tile shapes that follow from it."""

from functools import cache
from typing import NamedTuple

from numba.core.registry import cpu_target

# Of a tile. With fewer, it spends its time on loading; with more, x86 lacks address registers.
ROWS = 4, 6, 8
MOST_VECTORS = 5  # in a row of a dense tile; wider tiles load no less for each multiplication
NARROWEST_PANEL = 64  # floats; a mask of which are zero fills a word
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

    @property
    def dense_tiles(self) -> list[Tile]:
        """The registers also hold a row of the right matrix and an entry of the left."""
        heights = {n: (self.registers - n - 1) // n for n in range(1, MOST_VECTORS + 1)}
        return [
            Tile(max(n for n in ROWS if n <= most), vectors, self.lanes)
            for vectors, most in heights.items()
            if most >= ROWS[0]
        ]

    @property
    def sparse_tiles(self) -> list[Tile]:
        """Rows differ in where their zeros are, so these tiles have one row."""
        most = min(self.registers // 2, WIDEST_PANEL // self.lanes)
        return [Tile(1, vectors, self.lanes) for vectors in (most // 4, most // 2, most)]

    @property
    def panel_width(self) -> int:
        return max(self.sparse_tiles[-1].width, NARROWEST_PANEL)

    def dense_tile(self, width: int) -> Tile:
        """The tile that wastes the fewest lanes, and of those the one with the most sums."""
        return min(
            self.dense_tiles,
            key=lambda tile: (tile.panels(width) * tile.width, -tile.rows * tile.vectors),
        )

    def sparse_tile(self, width: int) -> Tile:
        return min(self.sparse_tiles, key=lambda tile: tile.panels(width))


AVX512, AVX2, SSE, NEON = Processor(32, 16), Processor(16, 8), Processor(16, 4), Processor(32, 4)


def recognised(is_x86: bool, features: str) -> Processor:
    """`features` is as LLVM lists them, such as "+avx2,-avx512f"."""
    present = {name[1:] for name in features.split(",") if name.startswith("+")}
    if not is_x86:
        return NEON
    return AVX512 if "avx512f" in present else AVX2 if present & {"avx", "avx2"} else SSE


@cache
def host() -> Processor:
    """The processor that Numba compiles for."""
    triple, _, features = cpu_target.target_context.codegen().magic_tuple()
    return recognised(triple.startswith("x86"), features)
