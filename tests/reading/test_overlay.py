import numpy as np
import pytest
from PIL import Image, ImageChops
from scipy import ndimage

from inkdigit.reading import Box, Cell, Number, Page, Table
from inkdigit.reading.overlay import SURE_COLOUR, Label, draw_labels, draw_overlay


def written(paper, pitch, grey=30):
    """Five rows of five numbers, with labels for their boxes and for their cells."""
    sheet, boxes, cells = paper(800, 600), [], []
    for row, column in np.ndindex(5, 5):
        cell = Box(30 + column * pitch[0], 40 + row * pitch[1], *pitch)
        left, top, right, bottom = sheet.write("47", cell.x + 6, cell.y, 30, grey).boxes[-1]
        boxes.append(Label(Box(left, top, right - left, bottom - top).corners, "47", "red", False))
        cells.append(Label(cell.corners, "47", "red", True))
    return sheet.image, {"boxes": boxes, "cells": cells}


def label_boxes(image, labels, **options):
    """Where the drawing differs from one with the outlines alone, as slices."""
    drawn = draw_labels(image, labels, **options)
    outlines = draw_labels(image, [label._replace(text="") for label in labels], **options)
    assert drawn.size == outlines.size
    return regions(np.asarray(ImageChops.difference(drawn, outlines)).any(axis=2))


def regions(mask):
    return ndimage.find_objects(ndimage.label(ndimage.binary_fill_holes(mask))[0])


@pytest.mark.parametrize("kind", ["boxes", "cells"])
@pytest.mark.parametrize("pitch", [(140, 100), (90, 38), (46, 38)])
@pytest.mark.parametrize(("grey", "is_chalk"), [(30, False), (215, False), (30, True)])
def test_no_writing_is_covered(paper, kind, pitch, grey, is_chalk):
    image, labels = written(paper, pitch, grey)
    is_ink = np.asarray(image) < 235
    image = ImageChops.invert(image) if is_chalk else image
    drawn = np.asarray(draw_labels(image, labels[kind]).crop((0, 0, *image.size)))
    assert (drawn[is_ink] == np.asarray(image.convert("RGB"))[is_ink]).all()


def test_labels_keep_off_writing_that_was_not_read_and_off_one_another(paper):
    image = paper(800, 600).write("Total", 300, 255).image
    labels = [Label(Box(300, 310, 90, 60).corners, text, "red", False) for text in ("18", "42")]
    (alone,), both = label_boxes(image, labels[:1]), label_boxes(image, labels)
    assert all(np.asarray(image)[box].min() == 240 for box in both)
    assert (np.asarray(draw_labels(image, labels)) == draw_labels(image, labels[:1]))[alone].all()
    assert both != [alone]


@pytest.mark.parametrize("turned", [0, 90, 180, 270])
def test_a_label_stands_on_its_number_however_the_picture_is_turned(turned):
    image = Image.new("L", (600, 500), 255)
    image.paste(0, (100, 200, 160, 300))
    (label,) = label_boxes(
        image, [Label(Box(100, 200, 60, 100).corners, "8", "red", False)], turned=turned
    )
    (ink,) = regions(np.asarray(image.rotate(-turned, expand=True)) == 0)
    assert 0 < ink[0].start - label[0].stop < 6
    assert abs(ink[1].start - label[1].start) < 6


def test_a_crowded_page_has_every_label_in_its_place_on_a_second_sheet(paper):
    image, labels = written(paper, (46, 38))
    second = np.asarray(draw_labels(image, labels["cells"]))[image.height :]
    is_label = ndimage.binary_opening(
        ndimage.binary_fill_holes(second[..., 1] < 99), np.ones((9, 9))
    )
    assert len(regions(is_label)) == 25
    for label in labels["cells"]:
        (left, top), _, (right, bottom), _ = label.corners
        assert (second[top + 4 : bottom - 4, left + 4 : right - 4, 1] == 0).mean() > 0.3


def test_accents_and_halves_have_glyphs():
    """A font draws all the characters that it lacks alike."""
    texts = ["½", "é", "Ł", "ř", "Ж", "±", "\U0010ffff"]
    image, corners = Image.new("L", (480, 480), 255), Box(9, 9, 200, 200).corners
    drawn = {draw_labels(image, [Label(corners, text, "red", True)]).tobytes() for text in texts}
    assert len(drawn) == len(texts)


@pytest.mark.parametrize(("confidence", "strongest_channel"), [(0.999, 2), (0.3, 0)])
def test_an_overlay_is_blue_where_sure_and_orange_where_not(confidence, strongest_channel):
    page = Page(((Number("7", confidence, Box(200, 200, 50, 80)),),))
    drawn = np.asarray(draw_overlay(Image.new("L", (600, 600), 255), page))
    assert drawn[150:300, 190:260].mean(axis=(0, 1)).argmax() == strongest_channel
    assert drawn[300:].min() == 255


def test_a_number_in_a_table_is_drawn_once_as_its_cell():
    cell, loose = Cell("7", 1, Box(100, 100, 200, 90)), Number("5", 1, Box(400, 400, 30, 40))
    page = Page(
        ((Number("7", 1, Box(200, 130, 20, 30), cell_box=cell.box), loose),), (Table(((cell,),)),)
    )
    image = Image.new("L", (600, 600), 255)
    labels = [Label(n.box.corners, n.text, SURE_COLOUR, n is cell) for n in (cell, loose)]
    assert draw_overlay(image, page) == draw_labels(image, labels)
