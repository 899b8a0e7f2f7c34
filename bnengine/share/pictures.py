"""The figures of the run on show, as the user has arranged them."""

from bnengine.share.drawing import draw_result
from bnengine.share.figures import figure
from bnengine.share.outputs import shown_run
from bnengine.share.tables import TABLES
from bnengine.study import Study


def network_figure(study: Study, format: str, greyscale: bool) -> bytes:
    return figure(draw_result(shown_run(study).result, study.layout), format, greyscale)


def forest_figure(study: Study, format: str) -> bytes:
    from bnengine.share.forest import forest_plot

    return forest_plot(TABLES["Effects"](study), format)
