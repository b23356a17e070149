"""Tables as a Python caller has them, with the names of their columns."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from inkdigit.data.dataset import Dataset, Examples, Label
from inkdigit.data.formats.table import DataTable, trained_order
from inkdigit.data.images.spec import InputSpec
from inkdigit.data.inference.columns import split_table
from inkdigit.data.inference.labels import indexed, is_labelled
from inkdigit.data.inputs import as_batch
from inkdigit.data.options import ReadOptions
from inkdigit.errors import InkdigitError, naming, require

NAME = "the data"  # in messages, where a file would have its path


def table_of(given: Any) -> DataTable | None:
    """From a data frame, an Arrow table, a record array or a dictionary; or one row of those."""
    if hasattr(given, "column_names"):
        named = [*zip(given.column_names, given.columns, strict=True)]
    elif isinstance(given, Mapping) or hasattr(given, "iloc"):
        named = [*given.items()]
    elif names := getattr(given, "columns", getattr(getattr(given, "dtype", 0), "names", None)):
        named = [(name, given[name]) for name in names]
    else:
        return None
    columns = [np.atleast_1d(column) for _, column in named]
    require(len({len(column) for column in columns}) == 1, f"{NAME} needs columns of one length")
    return DataTable(columns, tuple(str(name).strip() for name, _ in named))


def by_name(given: Any, spec: InputSpec) -> Any:
    """The inputs in the model's order, if their columns have names; anything else as it is."""
    if isinstance(given, Examples):
        given = Dataset(NAME, given.classes, given, features=given.features)
    if isinstance(given, Dataset):
        return with_columns(given, spec.features).train.inputs
    if not (table := table_of(given)) or is_unnamed(table, spec):
        return given
    with naming(NAME):
        if spec.features:
            return table.matrix(trained_order(table.names, spec.features, []))
        if len(spec.shape) == 3:  # pixels are named by their places
            return split_table(table, ReadOptions(labels="none"), spec, []).inputs
    return given


def with_columns(dataset: Dataset, features: tuple[str, ...]) -> Dataset:
    """If both have names, the examples to score with just these columns, in this order."""
    dataset = dataset.scored_only()
    if not (features and dataset.features) or features == dataset.features:
        return dataset
    notes: list[str] = []
    with naming(dataset.name):
        order = trained_order(dataset.features, features, notes)
    examples = replace(dataset.train, inputs=dataset.train.inputs[:, order])
    return replace(dataset, train=examples, features=features).noting(*notes)


def is_unnamed(table: DataTable, spec: InputSpec) -> bool:
    """pandas numbers the columns that it has no names for."""
    return all(map(str.isdecimal, table.names)) and not set(table.names) & set(spec.features)


def as_dataset(given: Any, spec: InputSpec, classes: tuple[Label, ...]) -> Dataset:
    """From a split, whose labels are by default indices into `classes`; or from a data frame."""
    if isinstance(given, Dataset):
        return given
    if isinstance(given, Examples):
        classes, labels = given.classes or classes, given.answers
        require(
            labels.dtype.kind in "iu" and np.isin(labels, range(len(classes))).all(),
            f"labels must be whole numbers from 0 to {len(classes) - 1}, which index the classes",
        )
        return Dataset(NAME, classes, given, features=given.features)
    if not (table := table_of(given)):
        raise InkdigitError(
            f"expected a data set, a split of one or a data frame, not {type(given).__name__}"
        )
    notes: list[str] = []
    with naming(NAME):
        part = split_table(table, ReadOptions(), spec, notes)
        require(part.labels is not None, "has no column of labels")
        labels = np.asarray(part.labels)
        require(is_labelled(labels).all(), f"row {is_labelled(labels).argmin() + 1} has no label")
        classes, (indices,) = indexed([labels], notes)
    inputs = as_batch(part.inputs, spec) if len(spec.shape) == 3 else part.inputs
    return Dataset(NAME, classes, Examples(inputs, indices), notes=tuple(notes))
