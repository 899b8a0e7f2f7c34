"""Predicting a node for the rows of another file."""

import io

import pandas as pd
import streamlit as st

from bnengine.errors import count
from bnengine.share.exchange.spreadsheet import to_csv
from bnengine.share.questioning.predictions import predict_file
from bnengine.study.run import Run
from bnengine.study.study import Study
from bnengine.ui.effects.state import Fit, Workspace
from bnengine.ui.effects.what_if.choices import ask_node, ask_time
from bnengine.ui.server import jobs
from bnengine.ui.widgets.bound import action
from bnengine.ui.widgets.download import download
from bnengine.ui.widgets.text import plain
from bnengine.work import Progress

_MOST_MEGABYTES, _MOST_SHOWN = 50, 100


def show(study: Study, run: Run, space: Workspace, fit: Fit) -> None:
    st.markdown(
        "Upload rows with the columns of your data. Each prediction uses all that its row says, "
        "and cells or columns may be missing."
    )
    with st.container(horizontal=True):
        node = ask_node(study, space, fit.fitted)
        at = ask_time(space, fit.fitted, node)
    upload = st.file_uploader("New rows", key="new rows", max_upload_size=_MOST_MEGABYTES)
    if upload is None:
        return
    asked, file = (node, at, upload.file_id), io.BytesIO(upload.getvalue())
    file.name = upload.name

    def work(progress: Progress) -> None:
        fit.predicted = asked, predict_file(run, fit.fitted, file, node, at, progress)

    if fit.predicted and fit.predicted[0] == asked:
        _result(fit.predicted[1])
    else:
        action("Predict", jobs.submit, "Predicting", work, type="primary")


def _result(table: pd.DataFrame) -> None:
    st.dataframe(table.head(_MOST_SHOWN), hide_index=True, height=280, placeholder="")
    for note in table.attrs["notes"]:
        st.caption(plain(note))
    label = f"{count(len(table), 'row')} with predictions (CSV)"
    download(label, lambda: to_csv(table), "predictions.csv")
    st.caption(
        "The file holds the rows that you uploaded, so share it only as you would share them."
    )
