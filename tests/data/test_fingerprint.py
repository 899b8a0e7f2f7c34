import hashlib
import struct

import numpy as np
import pandas as pd
import pytest

from bnengine.data.files.fingerprint import fingerprint

TABLE = pd.DataFrame(
    {
        "n": [1, 0, None],
        "ß": ["y", None, "x"],
        "day": pd.to_datetime(["1970-01-02", None, "1970-01-01"]),
    }
)


def test_it_follows_the_documented_definition():
    def numbers(*values):
        return struct.pack("<3d", *values)

    content = [
        b'["day", 3, null]' + numbers(86400, np.nan, 0),
        b'["n", 3, null]' + numbers(1, 0, np.nan),
        b'["\\u00df", 3, ["y", "x"]]' + numbers(0, -1, 1),
    ]
    assert fingerprint(TABLE) == hashlib.sha256(b"".join(content)).hexdigest()


@pytest.mark.parametrize(
    "types", [{"n": "Int8"}, {"n": "float32"}, {"ß": "category"}, {"day": "datetime64[s]"}]
)
def test_storage_and_column_order_do_not_count(types):
    other = TABLE.astype(types).iloc[:, ::-1].set_axis([7, 8, 9])
    assert fingerprint(other) == fingerprint(TABLE)


def test_names_values_and_row_order_count():
    edits = [TABLE.rename(columns={"n": "m"}), TABLE.replace("x", "z"), TABLE[::-1], TABLE[:2]]
    assert len(set(map(fingerprint, [TABLE, *edits, TABLE.assign(n=TABLE.n + 1e-12)]))) == 6
