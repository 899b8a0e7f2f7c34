"""Predictions for the rows of a file, as the app and the command hand them out."""

import pandas as pd

from bnengine.data.files.read import Source, read_table
from bnengine.inference.fit import FittedNetwork
from bnengine.study.run import Run
from bnengine.work import Progress


def predict_file(
    run: Run, fitted: FittedNetwork, file: Source, node: str, at: float | None, progress: Progress
) -> pd.DataFrame:
    """The predictions, named for their node, and then the rows. It has `attrs["notes"]`."""
    progress(0, "Reading the rows")
    rows = read_table(file, missing=run.analysis.variables.reading.missing)
    predicted = fitted.predict(rows, node, at=at, progress=progress)
    named = predicted.set_axis(["risk"], axis=1) if node in fitted.data.follow_up else predicted
    table = pd.concat([named.add_prefix(f"predicted {node}: "), rows], axis=1)
    table.attrs = {"notes": predicted.attrs["notes"]}
    return table.loc[:, ~table.columns.duplicated()]
