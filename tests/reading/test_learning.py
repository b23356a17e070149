"""The generator of training pictures, training from nothing, and fine-tuning."""

import json
import re
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from PIL import Image

from inkdigit import models, read
from inkdigit.errors import InkdigitError
from inkdigit.reading import Reader
from inkdigit.reading.decision import Confidence, confidence
from inkdigit.reading.detection import Finder
from inkdigit.reading.recognition import Reading, Recogniser
from inkdigit.reading.recognition.notation import ALPHABET
from inkdigit.reading.recognition.recogniser import FRAME
from inkdigit.reading.training import building, fine_tuning, runs
from inkdigit.reading.training.packing import Labelled, packed
from inkdigit.reading.training.real import with_box
from inkdigit.reading.training.synthesis.crops import make_crops
from inkdigit.reading.training.synthesis.glyphs import traced
from inkdigit.reading.training.synthesis.rng import Rng
from inkdigit.reading.training.synthesis.sources import shipped_sources
from inkdigit.reading.training.synthesis.texts import Token
from inkdigit.reading.training.synthesis.variation import framed
from inkdigit.reading.training.synthesis.writers import Writer
from inkdigit.training import Observer

READER_0_2 = Path(__file__).parents[1] / "fixtures" / "reader-0.2.0.safetensors"


@pytest.fixture(scope="module")
def sources():
    return shipped_sources()


@settings(max_examples=25)
@given(seed=st.text(max_size=4))
def test_pictures_are_seeded_and_their_symbols_lie_on_them(sources, seed):
    pictures, again = (
        [framed(crop, rng) for crop in make_crops(sources, rng, 30)] for rng in map(Rng, [seed] * 2)
    )
    examples = packed(pictures)
    assert_array_equal(examples.inputs, packed(again).inputs)

    symbols = [ALPHABET[k] for k in examples.labels[:, 0].ravel() if k]
    assert sorted(symbols) == sorted("".join(picture.text for picture in pictures))
    for row, label in zip(examples.inputs, examples.labels, strict=True):
        for symbol, first, last in label.T:
            assert not ALPHABET[symbol].isdigit() or row[:, first * FRAME : last * FRAME].any()


def test_each_letter_is_named(sources):
    writing = Writer(sources, Rng("0"), "print", least_mark=0).write(
        [Token("So"), Token("1.5kg"), Token("27", is_struck=True)]
    )
    assert "".join(symbol.name for symbol in writing.label) == "?? 1.5?? ** "


def test_a_speck_beside_a_digit_is_not_traced():
    image = np.zeros((40, 23), np.uint8)
    image[:, :4] = image[37:, 20:] = 255
    (glyph,) = traced({"1": [image]}, as_outline=True)["1"]
    assert len(glyph.ends) == 1


def test_the_box_of_a_cell_holds_its_writing_and_not_its_border(paper):
    cell = paper(200, 100).write("47", 60, 50, size=30).rule(ys=[4])
    box = with_box(Labelled(np.asarray(cell.image), "47")).box
    assert 100 * box[1::2] == pytest.approx(cell.boxes[0][1::2], abs=6)


class Killer(Observer):
    def on_epoch(self, history, losses):
        if len(history.epochs) == 2:
            raise KeyboardInterrupt


@pytest.mark.parametrize("train", [runs.train_finder, runs.train_recogniser])
def test_training_resumes_to_the_same_model(sources, tmp_path, monkeypatch, train):
    monkeypatch.setattr(runs, "Checkpoint", partial(runs.Checkpoint, every_seconds=0))
    train = partial(train, sources, **{"patches" if train is runs.train_finder else "rows": 4})
    with pytest.raises(KeyboardInterrupt):
        train(runs.TrainingRun(tmp_path / "stopped", 3, observer=Killer()))
    assert (tmp_path / "stopped").exists()
    resumed, unbroken = (
        train(runs.TrainingRun(tmp_path / name, 3)) for name in ("stopped", "unbroken")
    )
    assert_array_equal(resumed.network.parameters, unbroken.network.parameters)


@pytest.mark.parametrize(("probability", "expected"), [(0.999, "17"), (0.55, "11")])
def test_the_second_network_is_asked_only_about_what_is_unclear(probability, expected):
    def saying(hypotheses, second=None):
        recogniser = Recogniser(Recogniser.load().model, second=second)
        recogniser.read_once = lambda crops: [Reading(hypotheses) for _ in crops]
        return recogniser

    recogniser = saying({"17": probability, "11": 1 - probability}, saying({"11": 1.0}))
    assert recogniser.read([np.zeros((32, 64), np.uint8)])[0].best[0] == expected


def test_a_reader_from_0_2_0_still_reads(paper):
    sheet = paper().write_rows([["372", "4.5"], ["58", "-26"]])
    assert read(sheet.image, model=READER_0_2).text == "372 4.5\n58 -26"


def test_the_whole_reader_is_built_from_nothing(sources, paper, tmp_path):
    recipe = building.ReaderRecipe(7, 6, 16, 6, 64, held_out_pages=10, held_out_crops=150)
    build = building.Build(tmp_path, recipe, {"pack.zip": "its sum"})
    for step in build.finder, build.recogniser, build.second:
        step(sources)
    for name in building.FINDER, building.RECOGNISER, building.SECOND:
        record = models.load(tmp_path / name).training.settings
        assert (record["recipe"]["seed"], record["data"]) == (7, {"pack.zip": "its sum"})
    # Networks this young find nothing to fit a confidence on, so the shipped ones stand in.
    models.save(Finder.load().model, tmp_path / building.FINDER, overwrite=True)
    models.save(Recogniser.load().model, tmp_path / building.RECOGNISER, overwrite=True)
    models.save(Recogniser.load().second.model, tmp_path / building.SECOND, overwrite=True)
    build.confidence(sources)
    fitted = Confidence.load(tmp_path / building.CONFIDENCE)
    assert fitted.kind["recogniser"] > 0 < fitted.text["margin"]
    assert Reader(confidence=fitted).read_page(paper().write("372", 90, 90).image).text == "372"


def test_the_shipped_files_record_their_recipe():
    stored = json.loads(confidence.SHIPPED.read_text())
    for record in (
        stored,
        Finder.load().model.training.settings,
        Recogniser.load().model.training.settings,
        Recogniser.load().second.model.training.settings,
    ):
        assert record["recipe"] == asdict(building.ReaderRecipe())
        assert record["data"] == stored["data"] and len(record["data"]) == 10


def test_a_reader_from_0_2_0_is_fine_tuned_to_the_wider_alphabet(paper, tmp_path, monkeypatch):
    monkeypatch.setattr(fine_tuning, "GENERATED_AN_EPOCH", 100)
    folder = write_crops(tmp_path / "crops", paper, 300, with_colon, with_colon)
    result = fine_tuning.fine_tune(folder, model=READER_0_2)
    assert result.accuracy_before == 0 and result.accuracy_after > 0.9


def with_colon(number):
    return f"{number // 100}:{number % 60:02}"


def write_crops(folder, paper, count, spell=str, label=str):
    folder.mkdir()
    numbers = np.random.default_rng(0).choice(np.arange(100, 1000), count, replace=False)
    for number in numbers:
        paper(110, 56).write(spell(number), 14, 4, size=40).image.save(folder / f"{number}.png")
    rows = "".join(f"{number}.png;{label(number)}\r\n" for number in numbers)
    (folder / "labels.csv").write_text(f"\ufeffFile;Text\r\n{rows}", encoding="utf-8", newline="")
    return folder


def in_odd_shapes(number):
    return re.sub("[47]", lambda digit: {"4": "H", "7": "F"}[digit[0]], str(number))


def test_fine_tuning_learns_a_writers_own_shapes(inkdigit, paper, tmp_path, mnist):
    write_crops(tmp_path / "crops", paper, 400, in_odd_shapes)
    (result,) = inkdigit.json("fine-tune", "crops", "--out", "mine.safetensors", "--epochs", 4)
    assert result["accuracy_before"] < 0.7 < 0.9 < result["accuracy_after"]
    mine = tmp_path / "mine.safetensors"
    assert read(paper(110, 56).write("0HF", 14, 4, size=40).image, model=mine).text == "047"
    others = mnist.train[-60:]
    texts = [read(Image.fromarray(image[..., 0]), model=mine).text for image in others.inputs]
    assert np.mean(np.array(texts) == others.labels.astype(str)) > 0.9
    assert "reads lines" in inkdigit.error("evaluate", mine)


def test_a_worse_model_is_not_handed_back(paper, tmp_path, monkeypatch):
    monkeypatch.setattr(fine_tuning, "RATE", 0.5)
    monkeypatch.setattr(fine_tuning, "GENERATED_AN_EPOCH", 150)
    result = fine_tuning.fine_tune(write_crops(tmp_path / "crops", paper, 20), epochs=1)
    assert result.accuracy_after < result.accuracy_before and not result.is_kept
    models.save(result.model, tmp_path / "saved.safetensors")
    assert Recogniser.load(tmp_path / "saved.safetensors") is Recogniser.load()


@pytest.mark.parametrize(
    ("gained", "lost", "is_better"),
    [(0, 0, False), (1, 0, False), (4, 0, True), (12, 9, False), (30, 9, True)],
)
def test_a_gain_that_may_be_luck_is_not_believed(gained, lost, is_better):
    after = np.repeat([True, False, True], [gained, lost, 50])
    assert fine_tuning.is_better(after, np.repeat([False, True], [gained, lost + 50])) == is_better


def test_too_few_crops_are_refused(paper, tmp_path):
    with pytest.raises(InkdigitError, match=r"labels\.csv: lists 3 crops"):
        fine_tuning.fine_tune(write_crops(tmp_path / "crops", paper, 3))


def test_a_list_that_is_not_filled_in_is_refused(paper, tmp_path):
    labels = write_crops(tmp_path / "crops", paper, 20) / "labels.csv"
    labels.write_bytes(re.sub(rb";\d+", b";", labels.read_bytes()))
    with pytest.raises(InkdigitError, match="20 crops have no text"):
        fine_tuning.fine_tune(labels.parent)


def test_a_classifier_is_not_taken_for_a_reader(saved_model):
    with pytest.raises(InkdigitError, match="is a classifier"):
        Recogniser.load(saved_model)
