import io
import shutil
import struct
import sys
import warnings
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, TiffImagePlugin

from inkdigit.errors import InkdigitError
from inkdigit.reading import open_pages

FIXTURES = Path(__file__).parent / "fixtures"


def corner():
    """White, with a black top left corner."""
    pixels = np.full((48, 64), 255, np.uint8)
    pixels[:16, :32] = 0
    return pixels


def first_page(source):
    with open_pages(source) as pages:
        return np.asarray(pages[0].convert("L"))


def assert_is_corner(pixels):
    assert pixels.shape == (48, 64)
    assert np.abs(pixels.astype(int) - corner()).mean() < 4


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        *[("a.jpg", "RGB"), ("a.jpg", "CMYK"), ("a.png", "P"), ("a.png", "1"), ("a.png", "LA")],
        *[("a.webp", "RGB"), ("a.bmp", "L"), ("a.tif", "F"), ("a.gif", "P"), ("a.avif", "RGB")],
    ],
)
def test_formats_open_alike_whatever_they_are_named(tmp_path, name, mode):
    Image.fromarray(corner()).convert(mode).save(tmp_path / name)
    assert_is_corner(first_page(shutil.copy(tmp_path / name, tmp_path / "misnamed.pdf")))


def test_heic_opens():
    assert_is_corner(first_page(FIXTURES / "corner.heic"))


def test_a_heic_file_is_read_at_its_primary_image(tmp_path):
    import pillow_heif

    images = pillow_heif.from_pillow(Image.new("L", (64, 64)))
    images.add_from_pillow(Image.fromarray(corner()))
    images.save(tmp_path / "a.heic", primary_index=1)
    assert_is_corner(first_page(tmp_path / "a.heic"))


def test_only_heic_needs_its_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(InkdigitError, match=r"pip install .*\[heic\]"):
        first_page(FIXTURES / "corner.heic")
    Image.fromarray(corner()).save(tmp_path / "a.avif")
    assert_is_corner(first_page(tmp_path / "a.avif"))


@pytest.mark.parametrize("white", [1023, 65535])
def test_deep_pixels_are_scaled_and_not_clipped(tmp_path, white):
    Image.fromarray(np.where(corner(), white, white // 100).astype(np.uint16)).save(
        tmp_path / "a.png"
    )
    assert_is_corner(first_page(tmp_path / "a.png"))


@pytest.mark.parametrize("ink", [0, 255])
def test_ink_on_transparency_shows(ink):
    pixels = np.dstack([np.full((48, 64, 3), ink, np.uint8), 255 - corner()])
    seen = first_page(Image.fromarray(pixels))
    assert_is_corner(255 - seen if ink else seen)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp"])
def test_exif_orientation_is_applied(tmp_path, name):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(corner())).save(tmp_path / name, exif=exif)
    assert_is_corner(first_page(tmp_path / name))


@pytest.mark.parametrize(
    "pixels",
    [corner() / 255, corner() > 0, corner().astype(int), corner()[..., None], corner() / 127.5 - 1],
)
def test_arrays_of_any_range(pixels):
    assert_is_corner(first_page(pixels))


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [
        (np.zeros(9), "height, width"),
        (np.zeros((3, 9, 9)), "height, width"),
        (np.zeros((0, 9)), "no pixels"),
        (np.full((9, 9), np.nan), "not finite"),
        ([[0, 1]], "expected a path"),
    ],
)
def test_arrays_that_are_no_pictures(pixels, cause):
    with pytest.raises(InkdigitError, match=cause):
        first_page(pixels)


@pytest.mark.parametrize("name", ["a.tif", "a.pdf", "a.gif", "a.png", "a.webp", "a.avif"])
def test_pages_come_in_any_order_up_to_the_limit(tmp_path, monkeypatch, name):
    first, *rest = (Image.new("L", (40, 30), grey) for grey in (0, 100, 200))
    first.save(tmp_path / name, save_all=True, append_images=rest)
    with open_pages(tmp_path / name) as pages:
        last, *every = (np.asarray(page).mean() for page in (pages[2], *pages))
    assert [last, *every] == pytest.approx([200, 0, 100, 200], abs=8)

    monkeypatch.setattr("inkdigit.files.pages.MAX_PAGES", 2)
    with pytest.raises(InkdigitError, match="limit of 2 pages"):
        first_page(tmp_path / name)


def test_damaged_exif_does_not_cost_the_photo(tmp_path):
    def tag(number, kind, value):
        return struct.pack("<HHI4s", number, kind, 1, value)

    # A good orientation, and then a resolution that is text where a fraction belongs.
    tags = tag(0x0112, 3, b"\6") + tag(0x011A, 2, b"x")
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + tags + bytes(4)
    Image.fromarray(np.rot90(corner())).save(tmp_path / "a.jpg", exif=exif)
    assert_is_corner(first_page(tmp_path / "a.jpg"))


def test_a_preview_in_a_tiff_is_no_page(tmp_path):
    page, preview = Image.fromarray(corner()), Image.new("L", (8, 6))
    with TiffImagePlugin.AppendingTiffWriter(tmp_path / "a.tif", new=True) as file:
        for frame, subfile_type in (preview, 1), (page, 0), (preview, 1):
            frame.save(file, "TIFF", tiffinfo={254: subfile_type})
            file.newFrame()
    with open_pages(tmp_path / "a.tif") as pages:
        assert len(pages) == 1
    assert_is_corner(first_page(tmp_path / "a.tif"))


def test_a_preview_in_a_jpeg_is_no_page(tmp_path):
    preview = Image.new("L", (8, 6))
    Image.fromarray(corner()).save(
        tmp_path / "a.jpg", "MPO", save_all=True, append_images=[preview]
    )
    with open_pages(tmp_path / "a.jpg") as pages:
        assert len(pages) == 1


def test_a_pdf_whose_last_save_was_cut_short_is_refused(tmp_path):
    Image.fromarray(corner()).save(path := tmp_path / "a.pdf")
    first_save = path.stat().st_size
    Image.fromarray(corner()).save(path, append=True)
    whole = path.read_bytes()
    for padding in b"", bytes(5000):
        with open_pages(io.BytesIO(whole + padding)) as pages:
            assert len(pages) == 2
    for end in range(first_save + 20, len(whole) - 2, 37):
        with pytest.raises(InkdigitError, match="cut short"):
            first_page(io.BytesIO(whole[:end]))


def test_a_photo_that_mentions_pdf_is_still_a_photo(tmp_path):
    Image.fromarray(corner()).save(tmp_path / "a.jpg", comment="Made from %PDF-1.7")
    assert_is_corner(first_page(tmp_path / "a.jpg"))


def test_threads_open_pdfs_at_once_and_leave_the_warning_filters_alone(tmp_path):
    Image.fromarray(corner()).save(tmp_path / "a.pdf", resolution=200)
    expected, filters = first_page(tmp_path / "a.pdf"), list(warnings.filters)
    with ThreadPoolExecutor(8) as pool:
        assert all((p == expected).all() for p in pool.map(first_page, [tmp_path / "a.pdf"] * 400))
    assert warnings.filters == filters


def test_a_huge_pdf_page_is_drawn_at_a_bounded_size(tmp_path):
    Image.new("L", (100, 10)).save(tmp_path / "a.pdf", resolution=0.6)
    assert first_page(tmp_path / "a.pdf").shape[1] == pytest.approx(4000, abs=1)


@pytest.mark.parametrize("side", [11_000, 60_000])
def test_too_many_pixels_are_refused_before_decoding(side):
    file = io.BytesIO()
    Image.new("L", (1, 1)).save(file, "PNG")
    png = bytearray(file.getvalue())
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    with pytest.raises(InkdigitError, match="limit of 120,000,000 pixels"):
        first_page(io.BytesIO(png))


def test_errors_name_the_file_and_the_cause(tmp_path):
    (tmp_path / "empty.png").touch()
    (tmp_path / "page.jpg").write_text("<html>Not found</html>")
    (tmp_path / "cut.pdf").write_text("%PDF-1.4\n1 0 obj")
    for path, cause in [
        (tmp_path / "empty.png", "is empty"),
        (tmp_path / "page.jpg", "not a picture"),
        (tmp_path / "cut.pdf", "is damaged"),
        (tmp_path / "missing.png", "No such file"),
        (tmp_path, "is a folder"),
        (FIXTURES / "encrypted.pdf", "is encrypted"),
    ]:
        with pytest.raises(InkdigitError, match=f"{path.name}: .*{cause}"):
            first_page(path)


@given(st.sampled_from(["PNG", "JPEG", "TIFF", "WEBP", "BMP", "PDF"]), st.floats(0, 0.6))
def test_a_file_that_was_cut_short_is_refused(kind, share):
    file = io.BytesIO()
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (60, 60), np.uint8)).save(file, kind)
    with pytest.raises(InkdigitError):
        first_page(io.BytesIO(file.getvalue()[: int(share * file.tell())]))
