"""One hash of a whole table, by which a saved analysis recognises its data."""

import hashlib
import json

import numpy as np
import pandas as pd


def fingerprint(table: pd.DataFrame) -> str:
    """It follows names and values alone: not column order, storage types or library versions.

    Project files keep it, so its definition (see docs/sharing.md) must never change.
    """
    digest = hashlib.sha256()
    for name, column in sorted(table.items(), key=lambda item: str(item[0])):
        labels = None
        if pd.api.types.is_datetime64_any_dtype(column):
            values = (column - pd.Timestamp(0, tz=column.dt.tz)).dt.total_seconds().to_numpy()
        elif pd.api.types.is_numeric_dtype(column):
            values = column.to_numpy(float, na_value=np.nan)
        else:
            codes, distinct = pd.factorize(column)
            values, labels = codes.astype(float), list(map(str, distinct.tolist()))
        digest.update(json.dumps([str(name), len(column), labels]).encode())
        # Adding zero turns -0 into 0; NaN has many bit patterns.
        digest.update((np.where(np.isnan(values), np.nan, values) + 0.0).astype("<f8").data)
    return digest.hexdigest()
