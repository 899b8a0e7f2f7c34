"""Reading, typing and reviewing a large CSV, against `pandas.read_csv` alone."""

from collections.abc import Callable, Iterator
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


def write_line_list(path: Path, n_rows: int) -> None:
    """Identifiers, dates, quoted notes, a limit of detection and a column for cases alone."""
    rng, row = np.random.default_rng(0), np.arange(n_rows)
    days = pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(0, 900, n_rows), "D")
    crp = rng.lognormal(2, 1, n_rows).round(1)
    table = pd.DataFrame(
        {
            "record_id": row // 4,
            "ssn": rng.integers(10**8, 10**9, n_rows),
            "email": [f"u{at}@example.org" for at in row],
            "onset": days.strftime("%d/%m/%Y"),
            "note": rng.choice(["seen, well", "not at home", ""], n_rows),
            "crp": np.where(crp < 5, "<5", crp.astype(str)),
        }
    )
    for at in range(4):
        table[f"x{at}"] = np.where(
            rng.random(n_rows) < 0.05, np.nan, rng.normal(50, 9, n_rows).round(1)
        )
        table[f"ill{at}"] = rng.choice(["no", "yes"], n_rows)
    table.assign(hour=table["x0"].where(table["ill0"] == "yes")).to_csv(path, index=False)


def over_pandas(task: Callable[[Path], object], path: Path) -> str:
    own = seconds(lambda: task(path), patience=10)
    return f"{own / seconds(lambda: pd.read_csv(path), patience=10):.1f} × ({duration(own)})"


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
        goal = "≤ 3 × pandas.read_csv"
        yield Row("CSV of 1,000,000 × 30: read", goal, over_pandas(read_table, large))
        yield Row("The same: read, type and review", goal, over_pandas(open_study, large))
        yield Row("The same, against 100,000 rows", "about 10 ×", f"{whole / tenth:.1f} ×")
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            peak = fresh.submit(peak_over_table, large, tiny).result()
        yield Row("The same, peak memory", "≤ 4 × the table", f"{peak:.1f} ×")
        yield Row("Edit a variable, 100,000 × 30", "≤ 300 ms", duration(edit_seconds(small)))
        yield Row("Edit a variable, 1,000,000 × 30", "", duration(edit_seconds(large)))
        write_line_list(small, 500_000)
        yield Row("Line list of 500,000 × 15: read", goal, over_pandas(read_table, small))
        yield Row("The same: read, type and review", "", over_pandas(open_study, small))
