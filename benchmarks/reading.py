"""Reading, typing and reviewing a large CSV, against `pandas.read_csv` alone."""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.harness import Row, duration, memory_watch, seconds
from bnengine.data.dataset import Dataset
from bnengine.data.editing import Editor
from bnengine.data.files.read import read_table
from bnengine.data.profiling.catalogue import Catalogue
from bnengine.data.review.describe import overview
from bnengine.data.review.findings import review
from bnengine.data.variables import Variables


def write_study(path: Path, n_rows: int) -> None:
    """30 columns: measurements (some incomplete), counts, 0/1, yes/no and regions."""
    rng = np.random.default_rng(0)
    columns = {}
    for at in range(6):
        columns[f"x{at}"] = rng.normal(50, 10, n_rows).round(3)
        columns[f"y{at}"] = pa.array(rng.gamma(9, size=n_rows), mask=rng.random(n_rows) < 0.005)
        columns[f"z{at}"] = rng.poisson(3, n_rows) if at % 2 else rng.integers(0, 2, n_rows)
        columns[f"ill{at}"] = pa.array(["no", "yes"]).take(rng.integers(0, 2, n_rows))
        regions = pa.array(["north", "south", "east", "west"])
        columns[f"region{at}"] = regions.take(rng.integers(0, 4, n_rows))
    pyarrow.csv.write_csv(pa.table(columns), path, pyarrow.csv.WriteOptions(quoting_style="none"))


def open_study(path: Path) -> Catalogue:
    catalogue = Catalogue(read_table(path))
    review(Dataset(catalogue), catalogue)
    return catalogue


def peak_over_table(path: Path, small: Path) -> float:
    open_study(small)  # So that imports are not counted.
    with memory_watch() as sizes:
        table = open_study(path).table
    return float((max(sizes) - sizes[0]) / table.memory_usage(deep=True).sum())


def edit_seconds(path: Path) -> float:
    """What the Variables page works out after a change of family."""
    editor = Editor(open_study(path), Variables())
    overview(editor, None)

    def edit() -> None:
        edited = editor.with_family("z1", "gaussian")
        data = edited.variables.dataset(edited.catalogue)
        overview(edited, data)
        review(data, edited.catalogue)

    return seconds(edit)


def rows() -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        tiny, small, large = (Path(folder, f"{name}.csv") for name in ("tiny", "small", "large"))
        for path, n_rows in (tiny, 100), (small, 100_000), (large, 1_000_000):
            write_study(path, n_rows)
        tenth = seconds(lambda: open_study(small))
        whole = seconds(lambda: open_study(large), patience=10)
        ratio = whole / seconds(lambda: pd.read_csv(large), patience=10)
        case = "CSV of 1,000,000 × 30: read, type and review"
        yield Row(case, "≤ 3 × pandas.read_csv", f"{ratio:.1f} × ({duration(whole)})")
        yield Row("The same, against 100,000 rows", "about 10 ×", f"{whole / tenth:.1f} ×")
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            peak = fresh.submit(peak_over_table, large, tiny).result()
        yield Row("The same, peak memory", "≤ 4 × the table", f"{peak:.1f} ×")
        yield Row("Edit a variable, 100,000 × 30", "≤ 300 ms", duration(edit_seconds(small)))
        yield Row("Edit a variable, 1,000,000 × 30", "", duration(edit_seconds(large)))
