"""What a user can say about a file, where the file itself does not."""

from dataclasses import dataclass
from math import isfinite

from inkdigit.errors import require

ORDERS = ("rows", "columns")
LABEL_TENS = ("zero", "nine", "ten")


@dataclass(frozen=True)
class ReadOptions:
    """Each is worked out from the data when left as None."""

    labels: str | None = None  # a column's name or number, first, last, an array, a file, or none
    images: str | None = None  # the array, file or Parquet column that holds the inputs
    ignore: tuple[str, ...] = ()  # columns to leave out, by name or number
    shape: tuple[int, ...] | None = None  # (height, width[, channels]), or () for a plain table
    order: str | None = None  # whether pixels are stored by rows or by columns
    pixel_range: tuple[float, float] | None = None  # the values that become 0 and 255
    label_ten: str | None = None  # what 10 stands for, in labels that run from 1 to 10
    keeps_rows: bool = False  # for predicting: labels are set aside, and no example is left out

    def __post_init__(self) -> None:
        require(self.order in (None, *ORDERS), f"--order is rows or columns, not {self.order!r}")
        require(
            self.label_ten in (None, *LABEL_TENS),
            f"--label-ten is zero, nine or ten, not {self.label_ten!r}",
        )
        require(
            not self.shape or (len(self.shape) in (2, 3) and min(self.shape) > 0),
            "--shape is a size such as 28x28 or 32x32x3, or table",
        )
        ends = self.pixel_range or (0, 1)
        require(
            len(ends) == len(set(ends)) == 2 and all(map(isfinite, ends)),
            "--pixel-range is two different numbers, such as 0,16",
        )

    @property
    def image_shape(self) -> tuple[int, ...] | None:
        return (*self.shape, 1)[:3] if self.shape else None

    @property
    def wants_labels(self) -> bool:
        return (self.labels or "").lower() != "none"
