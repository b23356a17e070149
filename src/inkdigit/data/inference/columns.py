"""Decides which of a table's columns are inputs, which is the label, and which names the rows."""

import re
from dataclasses import dataclass
from math import prod

import numpy as np

from inkdigit.data.dataset import Array
from inkdigit.data.formats.table import LABEL_NAMES, DataTable, is_number, is_whole, trained_order
from inkdigit.data.images.pixels import looks_like_images, spread, square_side
from inkdigit.data.images.spec import InputSpec
from inkdigit.data.inference.labels import cleaned
from inkdigit.data.inference.layouts import in_named_order, one_hot_columns
from inkdigit.data.options import ReadOptions
from inkdigit.errors import InkdigitError, require

ID_NAME = re.compile(
    r"|unnamed: 0|index|__index_level_0__|(image|row|sample|.*[ _])?id|file(name)?"
)
FEWEST_COUNTED = 30  # a shorter run of 1, 2, 3... might be labels


@dataclass
class Part:
    """One split, as its file has it."""

    inputs: Array
    labels: Array | None = None
    features: tuple[str, ...] = ()
    ids: Array | None = None
    from_pictures: bool = False


def split_table(
    table: DataTable, options: ReadOptions, like: InputSpec | None, notes: list[str]
) -> Part:
    notes += table.notes
    ignored = set(map(table.find, options.ignore))
    said = columns_named(table, options.labels) if options.labels and options.wants_labels else []
    rest = [i for i in range(len(table.columns)) if i not in ignored]
    known = {name.casefold() for name in like.features} if like else set()
    ids = [i for i in rest if i not in said and name_of(table, i) not in known and is_id(table, i)]
    notes += [f"Left out {table.title(i)}, which only names the rows." for i in ids]
    rest = [i for i in rest if i not in ids]
    whole = [i for i in rest if table.columns[i].ndim > 1 and i not in said]  # images or lists
    rest = [i for i in rest if i not in whole]

    chosen = label_columns(table, rest, said, options, like, has_inputs=bool(whole))
    rest = [i for i in rest if i not in chosen]
    labels = labels_from(table, chosen, notes) if options.wants_labels else None
    naming = [i for i in ids if name_of(table, i).endswith("id") or is_named_index(table, i)]
    row_names = table.as_written(naming[-1]) if naming else None
    if table.empty_lines and row_names is None and (labels is None or options.keeps_rows):
        raise InkdigitError(
            f"line {table.empty_lines[0]}: the example is empty, and skipping it would shift the "
            "later answers; fill it in or delete it, or give the rows an id column"
        )

    if whole:
        require(
            len(whole) == 1 or options.images, "has several image columns; choose with --images"
        )
        index = table.find(options.images or "") if len(whole) > 1 else whole[0]
        return Part(table.columns[index], labels, (), row_names, index in table.pictures)
    require(rest, "has no columns of numbers to use as inputs")
    grid: tuple[int, ...] = ()
    if like and like.features and table.names:
        rest = [
            rest[i] for i in trained_order([table.names[i] for i in rest], like.features, notes)
        ]
    elif table.names:
        rest, grid = in_named_order(table, rest, notes)
    features = tuple(table.names[i] for i in rest) if table.names else ()
    inputs = table.matrix(rest)
    return Part(inputs.reshape(-1, *grid) if grid else inputs, labels, features, row_names)


def columns_named(table: DataTable, said: str) -> list[int]:
    """One column, or a run of them such as 257-266."""
    run = None if said in table.names else re.fullmatch(r"(\d+)-(\d+)", said)
    first, last = map(table.find, run.groups() if run else (said, said))
    require(first <= last, f"the columns {said} run backwards")
    return list(range(first, last + 1))


def label_columns(
    table: DataTable,
    rest: list[int],
    said: list[int],
    options: ReadOptions,
    like: InputSpec | None,
    has_inputs: bool,
) -> list[int]:
    """No column, the label's, or one for each class."""
    if not options.wants_labels:
        return [i for i in rest if name_of(table, i) in LABEL_NAMES[0] or i == table.label]
    if options.keeps_rows and like and like.features and table.names:
        return said  # the model names its inputs, and predicting needs nothing else
    shape = options.image_shape or (like.shape if like else None)
    one_hot = one_hot_columns(table, rest, shape)
    if said:
        return one_hot if options.labels in ("first", "last") and said[0] in one_hot else said
    if one_hot and not any(name_of(table, i) in LABEL_NAMES[0] for i in rest):
        return one_hot
    label = find_label(table, rest, options, like, has_inputs) if rest else None
    return [] if label is None else [label]


def labels_from(table: DataTable, chosen: list[int], notes: list[str]) -> Array | None:
    if len(chosen) < 2:
        notes += [f"The labels are in {table.title(i)}." for i in chosen]
        return cleaned(table.as_written(chosen[0]), table.place) if chosen else None
    notes.append(f"The labels are one-hot, in columns {chosen[0] + 1} to {chosen[-1] + 1}.")
    indices = cleaned(table.matrix(chosen), table.place)
    if not table.names or all(is_number(table.names[i]) for i in chosen):
        return indices
    # pandas.get_dummies names them label_cat, label_dog and so on.
    names = [table.names[i] for i in chosen]
    stems = {re.sub(r"(?<=[ _.]).*", "", name) for name in names}
    names = [name.removeprefix(*stems) for name in names] if len(stems) == 1 else names
    if re.fullmatch(r"([^\W\d]+)\d+( \1\d+)+", " ".join(names)):  # y0, y1 or V257, V258
        return indices
    return cleaned(np.array(names, object)[indices])


def is_named_index(table: DataTable, index: int) -> bool:
    return index in table.index and not table.names[index].startswith("__index")


def name_of(table: DataTable, index: int) -> str:
    return table.names[index].casefold() if table.names else "?"


def is_id(table: DataTable, index: int) -> bool:
    column = table.columns[index]
    if index in table.index:
        return not any(name_of(table, index) in names for names in LABEL_NAMES)
    column = table.as_written(index) if ID_NAME.fullmatch(name_of(table, index)) else column
    if column.ndim > 1 or column.dtype.kind == "f":
        return False
    if ID_NAME.fullmatch(name_of(table, index)):
        return len(set(column.tolist())) == len(column) or name_of(table, index) == "id"
    is_candidate = index == 0 and len(column) >= FEWEST_COUNTED and is_whole(column)
    return is_candidate and column[0] in (0, 1) and bool((np.diff(column.astype(int)) == 1).all())


def find_label(
    table: DataTable,
    rest: list[int],
    options: ReadOptions,
    like: InputSpec | None,
    has_inputs: bool,
) -> int | None:
    if like and like.features and table.names:
        known = {name.casefold() for name in like.features}
        rest, has_inputs = [i for i in rest if name_of(table, i) not in known], True
    for names in LABEL_NAMES:
        named = [i for i in rest if name_of(table, i) in names and is_discrete(table.columns[i])]
        if len(named) > 1:
            raise ambiguous(table, named)
        is_coordinate = "y" in names and any(name_of(table, i) == "x" for i in rest)
        if named and not (is_coordinate and name_of(table, named[0]) == "y"):
            return named[0]
    if table.label in rest:
        return table.label
    if has_inputs:
        if len(rest) > 1:
            raise ambiguous(table, rest)
        return rest[0] if rest else None

    texts = [i for i in rest if is_text(table.columns[i])]
    if len(texts) > 1:
        raise ambiguous(table, texts)
    if texts:
        return texts[0]

    shape = options.image_shape or (like.shape if like else None)
    if shape and len(rest) == prod(shape):
        return None
    if (shape and len(rest) == prod(shape) + 1) or square_side(len(rest) - 1):
        if (edge := label_at_edge(table, rest)) is not None:
            return edge
        raise ambiguous(table, [rest[0], rest[-1]])
    if square_side(len(rest)) and looks_like_images(table.matrix(rest, spread(len(table)))):
        return None
    likely = [i for i in rest if has_few_values(table.columns[i])]
    if likely in ([rest[0]], [rest[-1]]):
        return likely[0]
    if likely:
        raise ambiguous(table, likely)
    for index in rest:  # a gap or a typing slip may be what hid the labels
        table.check_numbers(index)
    return None


def label_at_edge(table: DataTable, rest: list[int]) -> int | None:
    """With one column too many for the inputs, it is the first or last, if only one can be it."""
    counts = {}
    for edge, neighbour in (rest[0], rest[1]), (rest[-1], rest[-2]):
        column = table.columns[edge]
        # A corner pixel mostly equals the pixel beside it, and a label does not.
        stands_out = np.mean(column != table.columns[neighbour]) > 0.25
        if is_discrete(column) and stands_out:
            counts[edge] = len(set(column.tolist()))
    fewest = min(counts, key=counts.__getitem__, default=None)
    if fewest is None or len(counts) == 1:
        return fewest
    is_clear = len(rest) > 64 and 1 < counts[fewest] <= max(counts.values()) / 3
    return fewest if is_clear else None


def is_discrete(column: Array) -> bool:
    """Whether it could be labels. Gaps are allowed here, to be reported as missing labels."""
    if column.dtype.kind != "f":
        return True
    return is_whole(column[np.isfinite(column)]) or len(np.unique(column)) <= len(column) // 20


def has_few_values(column: Array) -> bool:
    return is_whole(column) and len(np.unique(column)) <= max(len(column) ** 0.6, 2)


def is_text(column: Array) -> bool:
    """Mostly words, as opposed to numbers with a slip among them."""
    if column.dtype.kind in "biuf":
        return column.dtype.kind == "b"
    cells = column[spread(len(column))]
    return bool(
        np.mean([not re.search(r"^[-+\d.,\s]*$", c) and not is_number(c) for c in map(str, cells)])
        > 0.2
    )


def ambiguous(table: DataTable, candidates: list[int]) -> InkdigitError:
    titles = [table.title(index) for index in candidates]
    choices = " or ".join(titles if len(titles) <= 4 else [*titles[:2], "...", titles[-1]])
    return InkdigitError(
        f"cannot tell where the labels are (perhaps {choices}); say which with --labels NAME, "
        "--labels first, --labels last or, for one-hot columns, --labels 5-7; or give --labels none"
    )
