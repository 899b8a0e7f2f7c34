"""The table of data to and from Parquet."""

import io

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from bnengine.data import limits
from bnengine.data.files.options import Labels
from bnengine.study.project import schema as stored


def pack_rows(table: pd.DataFrame) -> tuple[stored.Rows, bytes]:
    """Plain Parquet columns, with none of the notes that pandas or Arrow would add."""
    factors, columns = {}, {}
    for key, column in table.items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            levels = tuple(map(str, column.cat.categories))
            factors[str(key)] = stored.Factor(levels, bool(column.cat.ordered))
        plain = column.dtype.kind in "biufM" or isinstance(column.dtype, pd.StringDtype)
        text = column if plain else column.astype(object).map(str, na_action="ignore").astype("str")
        columns[str(key)] = pa.array(text, from_pandas=True)
    content = io.BytesIO()
    pq.write_table(pa.table(columns), content, compression="zstd", store_schema=False)
    labels, found = (dict(table.attrs.get(name, {})) for name in ("labels", "found"))
    return stored.Rows(labels, factors, found), content.getvalue()


def unpack_rows(rows: stored.Rows, content: bytes) -> pd.DataFrame:
    """Sizes are checked before anything is expanded, since a few bytes can stand for gigabytes."""
    about = pq.read_metadata(pa.BufferReader(content))
    groups = [about.row_group(number) for number in range(about.num_row_groups)]
    limits.check_shape(sum(group.num_rows for group in groups), about.num_columns)
    most_bytes = 8 * limits.CELLS
    if sum(group.total_byte_size for group in groups) > most_bytes:
        raise ValueError("its rows are too large")
    if any(pa.types.is_nested(field.type) for field in about.schema.to_arrow_schema()):
        raise ValueError("its rows hold lists")
    packed = pq.ParquetFile(pa.BufferReader(content), read_dictionary=about.schema.names).read()
    size, columns = 0, {}
    for name, column in zip(packed.column_names, packed.columns, strict=True):
        if pa.types.is_dictionary(column.type):
            for chunk in column.chunks:
                size += pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0
            if size > most_bytes:
                raise ValueError("its rows are too large")
            column = column.cast(pa.large_string())
        columns[name] = column.to_pandas(
            types_mapper={pa.bool_(): pd.BooleanDtype()}.get if column.null_count else None
        )
        if factor := rows.factors.get(name):
            columns[name] = columns[name].astype(
                pd.CategoricalDtype(list(factor.levels), factor.ordered)
            )
    table = pd.DataFrame(columns, copy=False)
    table.attrs = {"labels": Labels(rows.labels), "found": rows.found}
    return table
