"""The reference data and answers, read in place from the folder named by BNENGINE_REFERENCE."""

import json
import os
from pathlib import Path

import pandas as pd
import pytest

from tests import classic

FOLDER = os.environ.get("BNENGINE_REFERENCE")
needs_reference = pytest.mark.skipif(not FOLDER, reason="BNENGINE_REFERENCE is not set")


def cases(name):
    """The entries of a reference file; none without the folder, which skips the test."""
    return json.loads(Path(FOLDER, f"{name}.json").read_text("utf-8")) if FOLDER else []


def path(name):
    return Path(FOLDER, cases("datasets")[name]["file"])


def frame(name):
    return pd.read_csv(path(name), keep_default_na=False)


def dataset(name, families=None, **design):
    """A reference data set with its families. Its cluster column is used only as `group`."""
    entry = cases("datasets")[name]
    table = frame(name)
    if "cluster_column" in entry and "group" not in design:
        table = table.drop(columns=entry["cluster_column"])
    return classic.Dataset(table, families=entry["families"] | (families or {}), **design)
