import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st

from inkdigit import data
from inkdigit.data import InputSpec, ReadOptions
from inkdigit.data.formats import blocks, delimited
from inkdigit.data.formats.table import CODE
from inkdigit.errors import InkdigitError

VALUES = np.random.default_rng(0).normal(size=(90, 3)).round(3) * [1, 10, 100]
KINDS = ["oak", "elm, red", "yew"] * 30


def answers(dataset):
    return [dataset.classes[index] for index in dataset.train.labels]


@given(
    separator=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
    header=st.booleans(),
    index=st.booleans(),
    label_first=st.booleans(),
    title=st.sampled_from(["", "Trees, 2024\n", "Trees{0}{0}{0}\n{0}{0}{0}\n", "# note\n"]),
    ending=st.sampled_from(["\n", "\r\n", "\r", "\n\n", "{0}\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig"]),
)
def test_a_table_reads_the_same_however_it_is_saved(
    tmp_path_factory, separator, decimal, header, index, label_first, title, ending, encoding
):
    frame = pd.DataFrame(VALUES, columns=["a", "b", "c"])
    frame.insert(0 if label_first else 3, "tree", KINDS)
    saved = frame.to_csv(
        sep=separator, decimal=decimal, header=header, index=index, lineterminator="\n"
    )
    path = tmp_path_factory.mktemp("table") / "trees.csv"
    path.write_bytes(
        (title.format(separator) + saved.replace("\n", ending.format(separator))).encode(encoding)
    )
    dataset = data.load(path)
    assert np.array_equal(dataset.train.inputs, VALUES.astype(np.float32))
    assert answers(dataset) == KINDS
    assert dataset.features == (("a", "b", "c") if header else ())


@pytest.mark.parametrize("header", [False, True], ids=["bare", "numbered"])
@pytest.mark.parametrize("place", [0, 784])
@pytest.mark.parametrize(
    ("low", "high", "separator", "decimal"),
    [(0, 255, ",", "."), (0, 1, ";", ","), (-1, 1, " ", ".")],
)
def test_rows_of_pixels(
    tmp_path,
    monkeypatch,
    images,
    labels,
    assert_digits,
    header,
    place,
    low,
    high,
    separator,
    decimal,
):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 9999)
    rows = np.insert(images.reshape(80, -1) / 255 * (high - low) + low, place, labels, axis=1)
    lines = [range(785)] * header + [[f"{value:.4g}" for value in row] for row in rows.tolist()]
    saved = "\n".join(separator.join(map(str, line)) for line in lines)
    (tmp_path / "d.csv").write_text(saved.replace(".", decimal))
    assert_digits(data.load(tmp_path / "d.csv"))


CELLS = st.integers(0, 255).map(str) | st.sampled_from(
    ["256", "999", "1000", "007", "", "-1", "1.5", "é"]
)


@given(st.lists(st.lists(CELLS, min_size=1, max_size=3), min_size=1, max_size=3))
@example([["0", "255"], ["19", "200"]])
@example([["1"], ["2", "3", "4"]])
@example([["1.5"]])
@example([["256", "1"]])
@example([["1000", "1"]])
def test_a_cell_that_is_no_byte_keeps_its_value(rows):
    parser, lines = blocks.BlockParser(",", 2), [*enumerate(",".join(row) + "\n" for row in rows)]
    assume(all(any(row) for row in rows) and all(row[2:] != [""] for row in rows))
    if any(len(row) != 2 for row in rows):
        with pytest.raises(InkdigitError, match="values, not 2"):
            parser.columns(lines)
        return
    for column, cells in zip(parser.columns(lines), zip(*rows, strict=True), strict=True):
        is_text = {"007", "", "é"} & {*cells}
        assert column.tolist() == [cell if is_text else float(cell) for cell in cells]


def test_labels_that_turn_to_text_late_in_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 50)
    labels = ["7"] * 80 + ["A"] * 5 + ["a"] * 5
    pd.DataFrame({"x": VALUES[:, 0], "label": labels}).to_csv(tmp_path / "t.csv", index=False)
    assert answers(data.load(tmp_path / "t.csv")) == labels


def test_words_are_one_class_in_any_case(tmp_path):
    (tmp_path / "t.csv").write_text("x,Class\n.1,cat\n.2, Cat \n.3,cat\n.4,None\n")
    assert answers(data.load(tmp_path / "t.csv")) == ["cat", "cat", "cat", "None"]


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC])
def test_pixels_between_an_id_and_a_word(tmp_path, images, labels, quoting):
    words = [f"digit {label}" for label in labels]
    frame = pd.DataFrame(images.reshape(80, -1), index=range(1000, 1080)).assign(label=words)
    frame.to_csv(tmp_path / "d.csv", index_label="id", quoting=quoting)
    dataset = data.load(tmp_path / "d.csv")
    assert np.array_equal(dataset.train.inputs[..., 0], images)
    assert (answers(dataset), dataset.ids[0]) == (words, 1000)


def test_pixel_columns_are_put_in_the_order_of_their_names(tmp_path, images, labels, assert_digits):
    frame = pd.DataFrame(images.reshape(80, -1)).add_prefix("pixel").assign(label=labels)
    frame.sort_index(axis=1).to_csv(tmp_path / "d.csv", index=False)
    assert_digits(data.load(tmp_path / "d.csv"))


def test_a_table_with_a_square_number_of_columns_is_no_image(tmp_path):
    rows = np.random.default_rng(0).random((99, 64))
    np.savez(tmp_path / "t.npz", X=rows, y=np.arange(99) % 2)
    assert np.allclose(data.load(tmp_path / "t.npz").train.inputs, rows)


def test_an_unclear_label_column_is_asked_for(tmp_path, refusal):
    (path := tmp_path / "t.csv").write_text("smoker,weight,grade\n" + "0,61.5,2\n1,70.5,3\n" * 9)
    assert "--labels" in refusal(path)
    for said in "grade", "GRADE", "3", "last":
        assert data.load(path, ReadOptions(labels=said)).classes == (2, 3)
    assert data.load(path, ReadOptions(labels="none", ignore=("1",))).features == (
        "weight",
        "grade",
    )
    assert "'smoker', 'weight'" in refusal(path, labels="mark")


def test_columns_are_matched_to_a_model_by_name(tmp_path):
    (path := tmp_path / "t.csv").write_text("ID,b,a\n7,1,2\n9,3,4\n")
    dataset = data.load(path, like=InputSpec((2,), features=("a", "b")))
    assert dataset.train.inputs.tolist() == [[2, 1], [4, 3]]
    assert (dataset.train.labels, dataset.ids.tolist()) == (None, [7, 9])
    with pytest.raises(ValueError, match=r"lacks columns .* 'c'"):
        data.load(path, like=InputSpec((2,), features=("a", "c")))


@pytest.mark.parametrize("line", [2, 5, 80])
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,2.5,nan,3", "column 'b': the value is missing"),
        ("1,2.5,,3", "column 'b': the value is missing"),
        ("1,2.5,1e99,3", "column 'b': 'inf' is not a number"),
        ("1,2.5,x7,3", "'x7' is not a number"),
        ('1,2.5,"1,234",3', "'1,234' is not a number"),
        ("#DIV/0!,2.5,1,3", "alone among numbers"),
        ("inf,2.5,1,3", "alone among numbers"),
        ("1,2.5,3", "has 3 values, not 4"),
        ("1,2.5,3,4,5", "has 5 values, not 4"),
    ],
)
def test_a_bad_row_is_named(tmp_path, refusal, line, row, cause):
    lines = ["label,a,b,c"] + ["0,1.5,2,3", "1,1.5,2,3"] * 45
    lines[line - 1] = row
    (tmp_path / "t.csv").write_text("\n".join(lines))
    message = refusal(tmp_path / "t.csv")
    assert f"line {line}" in message
    assert cause in message


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"label,a,b\n", "no rows"),
        (b"width,height\n", "no rows"),
        (b"label;a;b\n1;0,5;990\n0;1,5;1.065\n", "line 2 has 0,5 but line 3 has 1.065"),
        ("label,a\ncafé,1\n".encode("cp1252"), "UTF-8"),
        ("label,a\n1,1\n".encode("utf-16"), "UTF-8"),
        (b"label,town,a\n1,Ayr,2\n0,Ely,3\n", "--ignore"),
        (b'label,a\n"open,1\n1,2\n', "quotation mark"),
    ],
)
def test_bad_text(tmp_path, refusal, content, cause):
    (tmp_path / "t.csv").write_bytes(content)
    assert cause in refusal(tmp_path / "t.csv")


CELLS = st.text("01.-é ", max_size=4) | st.from_regex(r"-?[0-9]?\.?[07]{14,17}", fullmatch=True)


@given(st.lists(st.lists(CELLS, min_size=1, max_size=3), min_size=1, max_size=5))
@example([["1", "0.5"], ["é", "007"], ["10"], ["7" * 16], ["0." + "7" * 16], ["00"]])
def test_the_quick_search_for_codes_misses_none(rows):
    found = blocks.may_hold_codes([",".join(row) for row in rows])
    assert set(found) >= {i for i, row in enumerate(rows) if any(map(CODE.fullmatch, row))}


def test_the_quick_search_for_codes_passes_over_plain_numbers():
    lines = ["0,10,0.007,-0.5\n", "1,007\n", f"0.{'3' * 17},{'9' * 15}\n"]
    assert blocks.may_hold_codes(lines) == [1]


@pytest.mark.parametrize("writer", ["csv", "excel", "parquet"])
def test_true_and_false_are_inputs_in_every_format(tmp_path, writer):
    frame = pd.DataFrame({"height": VALUES[:, 0], "old": VALUES[:, 1] > 0, "label": KINDS})
    path = tmp_path / f"trees.{writer.replace('excel', 'xlsx')}"
    getattr(frame, f"to_{writer}")(path, index=False)
    assert np.array_equal(data.load(path).train.inputs[:, 1], frame["old"])


@pytest.mark.parametrize(
    ("cells", "cause"),
    [(("TRUE", "FALSE", ""), "the value is missing"), (("3", "4", "true"), "'true' is not a")],
)
def test_a_slip_is_not_taken_for_true_or_false(tmp_path, cells, cause):
    rows = (f"1.5,{cell},{label}\n" for label, cell in enumerate(cells))
    (tmp_path / "a.csv").write_text("".join(["a,b,label\n", *rows]))
    with pytest.raises(InkdigitError, match=f"line 4, column 'b': {cause}"):
        data.load(tmp_path / "a.csv")


@pytest.mark.parametrize("others", [{"name": KINDS, "date": "2024-05-01"}, {"c": VALUES[:, 2]}])
def test_to_predict_no_label_is_sought_among_columns_that_the_model_lacks(tmp_path, others):
    frame = pd.DataFrame({"b": VALUES[:, 1], **others, "a": VALUES[:, 0]})
    frame.to_csv(tmp_path / "new.csv", index=False)
    like = InputSpec((2,), features=("a", "b"))
    dataset = data.load(tmp_path / "new.csv", ReadOptions(keeps_rows=True), like=like)
    assert np.array_equal(dataset.train.inputs, VALUES[:, :2].astype(np.float32))
    assert not any("label" in note for note in dataset.notes)
