"""Simulates a second photo of a sheet: on a desk, askew, nearer or further, and in poor light.

What is written does not change, so a reader should score the same on both. A seed gives the same
pictures only while the order of the random draws stays as it is.
"""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image, ImageOps

Pixels = NDArray[np.floating]
Size = tuple[int, int]  # width and height

PICTURES = ".jpeg", ".jpg", ".png"
JPEG_QUALITY = 85
MAX_SIDE = 3600  # pixels, about a phone's
MAX_ROTATION = 14  # degrees
MAX_CORNER_SHIFT = 0.04  # of the sheet's shorter side; it gives the perspective
MARGIN = 0.03, 0.3  # of the sheet's extent, for the desk that shows on each side
ZOOM = 1, 2
DESK_GRAINS = (3, 3), (200, 5), (5, 200), (40, 40)  # speckles, wood either way, and blotches
DESK_CONTRASTS = 0, 6, 18  # grey levels
DESK_GREY = 25, 225
DESK_TINT = 0.7, 1.1  # for each channel
EXPOSURE = 0.55, 1
SHADING = 0.08  # how much the light varies over the photo
SENSOR_NOISE = 2  # grey levels


def takes(folder: Path, name: str, seeds: Sequence[int] | None) -> Iterator[tuple[str, Path]]:
    """A title and a folder for each seed, which lasts until the next. With none, the original."""
    if not seeds:
        yield name, folder
    for seed in seeds or ():
        with TemporaryDirectory() as scratch:
            retake_folder(folder, Path(scratch), seed)
            yield f"{name}, retaken {seed}", Path(scratch)


def retake_folder(folder: Path, out: Path, seed: int) -> None:
    """Labels are copied as they are, and so is a form's picture, on which its boxes are placed."""
    rng = np.random.default_rng(seed)
    for source in sorted(filter(Path.is_file, folder.rglob("*"))):
        target = out / source.relative_to(folder)
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.suffix.lower() in PICTURES and source.stem != "form":
            retake_file(source, target, rng)
        else:
            shutil.copyfile(source, target)


def retake_file(source: Path, target: Path, rng: Generator) -> None:
    with Image.open(source) as picture:
        retake(ImageOps.exif_transpose(picture), rng).save(target, quality=JPEG_QUALITY)


def retake(picture: Image.Image, rng: Generator) -> Image.Image:
    paper = Image.new("RGBA", picture.size, "white")
    paper.alpha_composite(picture.convert("RGBA"))
    homography, size = random_view(picture.size, rng)
    sheet = cv2.warpPerspective(
        np.asarray(paper)[..., :3], homography, size, None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE
    )
    mask = cv2.warpPerspective(np.ones(picture.size[::-1], np.float32), homography, size)
    mask = mask[..., np.newaxis]
    scene = mask * sheet + (1 - mask) * random_desk(size, rng)
    return photographed(scene, size, rng)


def random_view(sheet: Size, rng: Generator) -> tuple[Pixels, Size]:
    """The homography from the sheet to the photo, and the photo's size."""
    width, height = sheet
    outline = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)
    angle = np.radians(rng.uniform(-MAX_ROTATION, MAX_ROTATION))
    rotation = np.array([(np.cos(angle), -np.sin(angle)), (np.sin(angle), np.cos(angle))])
    shifts = min(sheet) * rng.uniform(-MAX_CORNER_SHIFT, MAX_CORNER_SHIFT, outline.shape)
    seen = (outline + shifts) @ rotation
    span = np.ptp(seen, axis=0)
    before, after = span * rng.uniform(*MARGIN, (2, 2))
    frame = before + after + span
    zoom = min(rng.uniform(*ZOOM), MAX_SIDE / max(frame))
    seen = zoom * (seen - seen.min(axis=0) + before)
    size = int(zoom * frame[0]), int(zoom * frame[1])
    return cv2.getPerspectiveTransform(outline, seen.astype(np.float32)), size


def random_desk(size: Size, rng: Generator) -> Pixels:
    grain = rng.choice(DESK_GRAINS)
    colour = rng.uniform(*DESK_GREY) * rng.uniform(*DESK_TINT, size=3)
    return colour + rng.choice(DESK_CONTRASTS) * value_noise(size, grain, rng)


def photographed(scene: Pixels, size: Size, rng: Generator) -> Image.Image:
    exposure = rng.uniform(*EXPOSURE)
    scene *= exposure * (1 + SHADING * value_noise(size, (max(size), max(size)), rng))
    scene += SENSOR_NOISE * value_noise(size, (1, 1), rng)
    return Image.fromarray(np.clip(scene, 0, 255).astype(np.uint8))


def value_noise(size: Size, grain: Size, rng: Generator) -> Pixels:
    """Standard normal values on a lattice that is `grain` apart, interpolated, in one channel."""
    columns, rows = np.floor_divide(size, grain) + 2
    lattice = rng.standard_normal((rows, columns)).astype(np.float32)
    return np.atleast_3d(cv2.resize(lattice, size, interpolation=cv2.INTER_CUBIC))
