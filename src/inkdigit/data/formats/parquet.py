"""Parquet, with a column for each feature, or with whole images in one column."""

from typing import IO, Any

import numpy as np

from inkdigit.data.dataset import Array
from inkdigit.data.formats.sources import check_size
from inkdigit.data.formats.table import DataTable, narrowed
from inkdigit.errors import InkdigitError, needs_extra, require

CELLS_A_BATCH = 8_000_000


def read_parquet(file: IO[bytes]) -> DataTable:
    with needs_extra("parquet", "a Parquet file"):
        import pyarrow.parquet

    parquet = pyarrow.parquet.ParquetFile(file, pre_buffer=False)
    facts, names = parquet.metadata, parquet.schema_arrow.names
    groups = [facts.row_group(i) for i in range(facts.num_row_groups)]
    values = sum(group.column(i).num_values for group in groups for i in range(facts.num_columns))
    require(facts.num_rows and values, "has no rows")
    check_size(max(values, sum(group.total_byte_size for group in groups)))

    size = max(CELLS_A_BATCH * facts.num_rows // values, 1)
    batches = [
        [as_array(name, column) for name, column in zip(names, batch.columns, strict=True)]
        for batch in parquet.iter_batches(size, use_threads=False)
    ]
    table = DataTable(
        [np.concatenate(pieces) for pieces in zip(*batches, strict=True)], tuple(names)
    )
    index_names = (parquet.schema_arrow.pandas_metadata or {}).get("index_columns", [])
    table.index = {names.index(name) for name in index_names if name in names}
    return table


def as_array(name: str, column: Any) -> Array:
    import pyarrow as pa

    if pa.types.is_struct(column.type) and column.type.get_field_index("bytes") >= 0:
        column = column.field("bytes")  # how Hugging Face stores a picture
    shape = [len(column)]
    if isinstance(column.type, pa.FixedShapeTensorType):
        require(not column.null_count, f"column {name!r} has a missing value")
        return narrowed(column.to_numpy_ndarray())
    if isinstance(column, pa.ExtensionArray):
        column = column.storage
    while hasattr(column.type, "value_field"):  # lists, or lists of lists
        lengths = column.value_lengths().fill_null(0).to_numpy()
        if lengths.min() != lengths.max():
            raise InkdigitError(f"the lists in column {name!r} differ in length")
        shape.append(lengths[0])
        column = column.flatten()
    values = column.to_numpy(zero_copy_only=False).reshape(shape)
    return narrowed(values) if values.dtype.kind in "iuf" else values
