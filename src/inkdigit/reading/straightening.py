"""Cutting a number or a cell out of its picture, upright."""

import numpy as np
from PIL import Image

from inkdigit.reading.results import Cell, Number


def upright_piece(
    image: Image.Image, number: Number, turned: int, margin: float = 0
) -> Image.Image:
    """`margin` is a share of its height."""
    own = number.corners if isinstance(number, Cell) else ()
    corners = np.array(own or np.roll(number.box.corners, turned // 90, axis=0), float)
    across, down = corners[1] - corners[0], corners[3] - corners[0]
    width, height = (max(float(np.hypot(*side)), 1) for side in (across, down))
    extra = margin * min(width, height)
    outwards = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    corners += extra * outwards @ [across / width, down / height]
    size = round(width + 2 * extra), round(height + 2 * extra)
    quad = corners[[0, 3, 2, 1]].ravel().tolist()  # Pillow goes round the other way
    return image.transform(size, Image.Transform.QUAD, quad, Image.Resampling.BILINEAR, 1, "white")
