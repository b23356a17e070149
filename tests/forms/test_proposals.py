"""The fields that are proposed from a made-up stack, whose form has the usual traps."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from inkdigit.reading.forms.proposal import propose_fields

SIZE = 1500, 1100  # rows and columns
TOP, PITCH, ROWS = 420, 62, 12  # of the table
LOW_TOP, LOW_PITCH, LOW_ROWS = 1230, 26, 4  # of the rows that are as low as their writing


def blank(printed, stamp):
    page = np.zeros(SIZE, np.float32)
    stamp(page, printed("Statement of the count, by candidate", 40), 80, 80)
    stamp(page, printed("Write each number in figures and then in words.", 24), 80, 150)
    cv2.rectangle(page, (60, 200, 960, 110), 0.9, 2)  # a frame round one line with two labels
    cv2.line(page, (200, 275), (980, 275), 0.9, 2)
    stamp(page, printed("District", 26), 90, 260)
    stamp(page, printed("Station", 26), 540, 260)
    for row in range(ROWS):
        for x in 80, 380, 680:
            cv2.rectangle(page, (x, TOP + row * PITCH, 301, PITCH + 1), 0.9, 2)
        stamp(page, printed(f"Candidate {'ABCDEFGHJKLM'[row]}", 26), 100, TOP + (row + 0.5) * PITCH)
    for row, label in enumerate(["Issued", "Spoiled", "Rejected", "Returned"]):
        for x in 80, 380:
            cv2.rectangle(page, (x, LOW_TOP + row * LOW_PITCH, 301, LOW_PITCH + 1), 0.9, 2)
        stamp(page, printed(label, 17), 100, LOW_TOP + (row + 0.5) * LOW_PITCH)
    watermark = cv2.line(np.zeros_like(page), (440, 575), (440, 950), 0.15, 3)
    return np.maximum(page, watermark)


@pytest.fixture
def proposal(benchmarks):
    """Each sheet is seen in perspective, on a speckled desk of its own."""
    from sheets import handwritten, printed, stamp

    rng, photos = np.random.default_rng(0), []
    for _ in range(4):
        page = blank(printed, stamp)
        places = [(260, 252, 32), (720, 252, 32)]
        places += [(480, TOP + (row + 0.5) * PITCH, 34) for row in range(ROWS)]
        places += [(440, LOW_TOP + (row + 0.5) * LOW_PITCH, 23) for row in range(LOW_ROWS)]
        for x, y, height in places:
            ink = handwritten(str(rng.integers(20, 900)), height, rng)
            stamp(page, 0.8 * ink, x + rng.integers(60), y)
        corners = np.float32([(0, 0), (1100, 0), (1100, 1500), (0, 1500)])
        seen = np.float32([(520, 300), (1480, 330), (1650, 1850), (380, 1820)])
        view = cv2.getPerspectiveTransform(
            corners, seen + rng.uniform(-30, 30, (4, 2)).astype("f4")
        )
        desk = cv2.resize(rng.integers(70, 150, (500, 500), np.uint8), (2000, 2100))
        paper = (235 * (1 - page)).astype(np.uint8)
        cv2.warpPerspective(paper, view, (2000, 2100), desk, borderMode=cv2.BORDER_TRANSPARENT)
        photos.append(Image.fromarray(desk))
    return propose_fields(photos)


def test_a_stack_on_a_desk_gives_just_its_fields(proposal):
    assert not proposal.misfits
    assert (np.asarray(proposal.picture.convert("L")) > 170).mean() > 0.8  # the desk is cut away
    # Neither the perspective nor the watermark breaks the column, and the low rows are found.
    assert [field.rows for field in proposal.fields.values()] == [1, 1, ROWS, *[1] * LOW_ROWS]
    first, second, *_ = (field.box for field in proposal.fields.values())
    assert abs(first.y - second.y) < 10 < second.x - first.x - first.width  # a label parts them


def test_numbers_that_are_spelled_out_are_not_proposed(samples):
    paths = sorted((samples / "evaluate/misses/forms/count-boxes-small/sheets").iterdir())
    fields = propose_fields([*map(Image.open, paths)]).fields.values()
    assert sum(field.rule.digits == 3 for field in fields) >= max(15, 0.6 * len(fields))


@pytest.mark.parametrize("name", ["dense-blank.png", "dense-filled.png"])
def test_one_sheet_of_a_thousand_cells_gives_its_columns_whole(samples, name):
    fields = propose_fields([Image.open(samples / "evaluate/misses/set-ups" / name)]).fields
    assert [(field.rows, field.rule.digits) for field in fields.values()] == [(40, None)] * 25


def test_a_creased_stack_is_read_with_its_unedited_proposal(samples, benchmarks):
    from forms import score_stack

    score = score_stack(samples / "evaluate/forms/creased-tally", with_proposal=True)
    assert score["unedited"] >= 0.72 * score["numbers"]
    assert score["others_proposed"] <= score["fields"] / 2


def test_two_photos_of_one_sheet_give_its_fields():
    photos = Path(__file__).parents[2] / "docs" / "quiz" / "photos"
    first, again = (Image.open(photos / name) for name in ("1.jpg", "5.jpg"))
    assert propose_fields([first, again]).fields == propose_fields([first]).fields != {}
