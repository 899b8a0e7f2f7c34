"""The data frames of an RData or rds file. Other objects in it are left unconverted."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from rdata.conversion import SimpleConverter
from rdata.parser import RObject, RObjectType, parse_data

from bnengine.data.files.options import Reading
from bnengine.errors import InputError

# How R ends a list, and so a workspace or a data frame that is whole.
_ENDS = b"\0\0\0\xfe", b"\n254\n"
_CLOCK_PARTS = "second", "minute", "hour", "day", "month", "year"


class RFile:
    def __init__(self, content: bytes, reading: Reading) -> None:
        workspace = content.startswith(b"RD")
        try:
            parsed = parse_data(content, extension=".rda" if workspace else ".rds")
        except (ValueError, NotImplementedError, RecursionError, AssertionError):
            if not content.endswith(_ENDS):
                raise
            raise InputError(
                "The R file holds an object that cannot be read outside R, such as a fitted model "
                "or a plot. In R, load it and save the data frame alone: "
                'saveRDS(my_data, "data.rds").'
            ) from None
        self._edition = reading.edition
        self.encoding: str = reading.encoding or parsed.extra.encoding or "utf-8"
        self._converter = SimpleConverter(default_encoding=self.encoding)
        objects = self._pairs(parsed.object) if workspace else {"data": parsed.object}
        self.frames = {
            name: one
            for name, one in objects.items()
            if "data.frame" in self._attribute(one, "class")
        }

    def shape(self, name: str) -> tuple[int, int]:
        columns = self.frames[name].value
        return len(columns[0].value) if columns else 0, len(columns)

    def read(self, name: str) -> tuple[pd.DataFrame, dict[str, str], dict[str, dict[Any, str]]]:
        """A data frame, with the variable and value labels that haven and Hmisc give columns."""
        names = list(map(str, self._attribute(self.frames[name], "names")))
        columns, labels, codings = [], {}, {}
        for column, vector in zip(names, self.frames[name].value, strict=True):
            columns += self._columns(column, vector)
            if len(label := self._attribute(vector, "label")):
                labels[column] = str(label[0])
            if coding := self._pairs(vector.attributes).get("labels"):
                texts = map(str, self._attribute(coding, "names"))
                codings[column] = dict(zip(self._plain(coding).tolist(), texts, strict=True))
        return pd.concat(columns, axis=1) if columns else pd.DataFrame(), labels, codings

    def _columns(self, name: str, vector: RObject) -> "list[pd.Series[Any]]":
        """A matrix, such as a Surv object's time and status, or a data frame gives several."""
        if self._edition == 1:
            return [self._column(vector).rename(name)]
        classes, shape = self._attribute(vector, "class"), self._attribute(vector, "dim")
        if "data.frame" in classes:
            parts = zip(self._attribute(vector, "names"), vector.value, strict=True)
            return [one for own, part in parts for one in self._columns(f"{name}.{own}", part)]
        if "POSIXlt" in classes:
            units = zip(_CLOCK_PARTS, vector.value, strict=False)
            clock = pd.DataFrame({unit: self._column(part) for unit, part in units})
            clock[["month", "year"]] += np.array([1, 1900])
            return [pd.to_datetime(clock, errors="coerce").rename(name)]
        column = self._column(vector)
        if "date" in classes:  # The package of that name counts days as SAS and Stata do.
            column = pd.to_datetime(column, unit="D", origin="1960-01-01", errors="coerce")
        elif "integer64" in classes:  # Its bits are kept in doubles, and the lowest is NA.
            bits = np.asarray(self._plain(vector), np.float64).view(np.int64)
            column = pd.Series(pd.arrays.IntegerArray(bits, bits == np.iinfo(np.int64).min))
            column = column.astype("str" if (column.abs() > 2**53).any() else float)
        elif isinstance(column.dtype, pd.CategoricalDtype):
            blank = [level for level in column.cat.categories if not str(level).strip()]
            column = column.cat.remove_categories(blank) if blank else column
        elif vector.info.type == RObjectType.STR:
            column = column.mask(column.isin(self._attribute(vector, "na_values")))
        if len(shape) != 2 or shape[1] == 1:
            return [column.rename(name)]
        headings = self._pairs(vector.attributes).get("dimnames")
        named = headings and headings.value[1].info.type == RObjectType.STR
        owns = self._plain(headings.value[1]) if headings and named else range(1, shape[1] + 1)
        return [
            column[at * shape[0] : (at + 1) * shape[0]]
            .reset_index(drop=True)
            .rename(f"{name}.{own}")
            for at, own in enumerate(owns)
        ]

    def _column(self, vector: RObject) -> "pd.Series[Any]":
        values, classes = self._plain(vector), self._attribute(vector, "class")
        if vector.info.type == RObjectType.STR:
            return pd.Series(values, dtype="str")
        if vector.info.type in (RObjectType.VEC, RObjectType.CPLX):
            return pd.Series(list(map(str, values)), dtype="str")
        floats = np.ma.filled(values.astype(float), np.nan)
        numbers = pd.Series(np.where(np.isnan(floats), np.nan, floats))  # R's NA signals errors.
        if "factor" in classes:
            levels = self._attribute(vector, "levels").tolist()
            named = numbers.map(dict(enumerate(levels, 1)))
            kept = [level for level in levels if level is not None]
            return named.astype(pd.CategoricalDtype(kept, "ordered" in classes))
        if "Date" in classes or "POSIXct" in classes:
            return pd.to_datetime(numbers, unit="D" if "Date" in classes else "s", errors="coerce")
        if vector.info.type == RObjectType.LGL:
            return numbers.map({0: "FALSE", 1: "TRUE"}).astype("str")
        declared = numbers.isin(self._attribute(vector, "na_values"))
        if len(bounds := self._attribute(vector, "na_range")):
            declared |= numbers.between(*bounds)
        return numbers.mask(declared)

    def _plain(self, vector: RObject) -> Any:
        """Its values, whatever its class."""
        info = replace(vector.info, object=False, attributes=False)
        return self._converter.convert(replace(vector, info=info, attributes=None))

    def _attribute(self, owner: RObject, name: str) -> Any:
        found = self._pairs(owner.attributes).get(name)
        return np.empty(0, object) if found is None else self._plain(found)

    def _pairs(self, link: RObject | None) -> dict[str, RObject]:
        """R keeps a workspace, and an object's attributes, as a linked list with tags."""
        pairs = {}
        while link is not None and link.info.type == RObjectType.LIST and link.tag is not None:
            pairs[self._converter.convert(link.tag)], link = link.value
        return pairs
