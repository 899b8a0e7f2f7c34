"""DataFrames to and from a project file: results as columns of JSON, and the data as Parquet."""

import io
import math
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from bnengine.data import limits
from bnengine.data.files.options import Labels
from bnengine.study.project import schema as stored

_TYPES: dict[type, Any] = {
    stored.Text: "str",
    stored.Numbers: float,
    stored.Counts: "Int64",
    stored.Flags: bool,
    stored.Names: object,
}


def pack(table: pd.DataFrame, kind: str) -> stored.Table:
    """Only the columns that the format names, so that nothing else can travel with them."""
    columns = {name.rstrip("?"): form for name, form in stored.COLUMNS[kind].items()}

    def cell(value: Any) -> Any:
        if isinstance(value, float) and math.isinf(value):
            return str(value)
        return None if value is pd.NA or value != value else value

    return {
        str(name): form([cell(value) for value in values.astype(_TYPES[form]).tolist()])
        for name, values in table.items()
        if (form := columns.get(str(name)))
    }


def unpack(table: stored.Table, kind: str) -> pd.DataFrame:
    """Raises ValueError unless the columns are those of the format, and of one length."""
    forms = stored.COLUMNS[kind]
    if lacking := [name for name in forms if name[-1] != "?" and name not in table]:
        raise ValueError(f"{kind} lacks the column {lacking[0]}")
    if len({len(column.values) for column in table.values()}) > 1:
        raise ValueError(f"the columns of {kind} differ in length")
    columns = {}
    for name, column in table.items():
        if type(column) is not forms.get(name, forms.get(f"{name}?")):
            raise ValueError(f"{kind} has an unknown or mistyped column")
        values = pd.Series(column.values, dtype=object).astype(_TYPES[type(column)])
        whole = isinstance(column, stored.Counts) and not values.hasnans
        columns[name] = values.astype("int64") if whole else values
    return pd.DataFrame(columns)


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
