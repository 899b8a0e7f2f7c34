"""The data frames of an RData or rds file. Other objects in it are left unconverted."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from rdata.conversion import SimpleConverter
from rdata.parser import RObject, RObjectType, parse_data


class RFile:
    def __init__(self, content: bytes, encoding: str | None) -> None:
        workspace = content.startswith(b"RD")
        parsed = parse_data(content, extension=".rda" if workspace else ".rds")
        self.encoding: str = encoding or parsed.extra.encoding or "utf-8"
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
            columns.append(self._column(vector).rename(column))
            if len(label := self._attribute(vector, "label")):
                labels[column] = str(label[0])
            if coding := self._pairs(vector.attributes).get("labels"):
                texts = map(str, self._attribute(coding, "names"))
                codings[column] = dict(zip(self._plain(coding).tolist(), texts, strict=True))
        return pd.concat(columns, axis=1) if columns else pd.DataFrame(), labels, codings

    def _column(self, vector: RObject) -> "pd.Series[Any]":
        values, classes = self._plain(vector), self._attribute(vector, "class")
        if vector.info.type == RObjectType.STR:
            return pd.Series(values, dtype="str")
        if vector.info.type in (RObjectType.VEC, RObjectType.CPLX):
            return pd.Series(list(map(str, values)), dtype="str")
        numbers = pd.Series(np.ma.filled(values.astype(float), np.nan))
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
