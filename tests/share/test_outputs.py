import base64
import io
import re
import zipfile
from dataclasses import replace

import openpyxl
import pandas as pd
import pytest

import bnengine as bn
from bnengine.data.profiling.recode import Filter
from bnengine.data.variables import Variables
from bnengine.share.interactive import script
from bnengine.share.outputs import OUTPUTS
from bnengine.share.saving import save
from bnengine.study.project.archive import open_project, write_project
from tests.share import studies

PICTURES = ".pdf", ".png"  # Drawn from the same text as the SVG, which can be searched.


def all_text(content):
    """With archives unpacked and embedded pictures decoded."""
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return "".join(archive.read(name).decode() for name in archive.namelist())
    text = content.decode().replace(script(), "")
    return re.sub(r"base64,([\w+/=]+)", lambda found: base64.b64decode(found[1]).decode(), text)


def leaks(content):
    # Estimates have digits of their own, so numbers count only in the form that the cells have.
    return re.findall(r"ZQ|\b\d{3}\.7391\b|\b91827\d{3}\b", all_text(content))


@pytest.mark.parametrize("suffix", [name for name in OUTPUTS if not name.endswith(PICTURES)])
def test_nothing_shared_holds_an_identifier_a_cluster_or_a_folder(full, suffix):
    assert not leaks(OUTPUTS[suffix].render(full))


def test_the_markers_would_be_noticed(full):
    found = leaks(full.table.head(1).to_csv().encode())
    assert len(set(found)) == 3


def test_runs_on_replaced_data_leak_nothing_either(full, plain):
    for problem in full.run.result.problem, None:
        run = replace(full.run, result=replace(full.run.result, problem=problem))
        study = replace(plain, runs=[*plain.runs, run], run=run)
        for suffix in ".bnproject", ".py", ".methods.txt":
            assert not leaks(OUTPUTS[suffix].render(study))


def test_clusters_that_are_adjusted_for_are_not_named():
    table = studies.clinic_table()[["age", "smoker", "visited"]]
    study = studies.study_of(table, variables=Variables(adjust=("visited",)))
    for suffix in ".html", ".bnproject", ".xlsx", ".abn.R":
        assert not leaks(OUTPUTS[suffix].render(study))


def test_ordinary_criteria_are_still_reported():
    filters = (
        Filter("smoker", keep="yes"),
        Filter("days", minimum=250),
        Filter("diet", ["meat", "fish"]),
    )
    table = studies.clinic_table()[[*studies.FAMILIES, "days"]]
    study = studies.study_of(table, variables=Variables(exclude=("days",), filters=filters))
    assert (
        'eligible if "smoker" is "yes", "days" is at least 250 and "diet" is "meat" or "fish".'
        in OUTPUTS[".methods.txt"].render(study).decode()
    )


def test_a_project_without_rows_gives_what_needs_none(full, plain):
    for study in full, plain:
        opened = open_project(io.BytesIO(write_project(study)))
        assert "Fit" in OUTPUTS[".html"].render(opened).decode()
        for suffix in ".csv", ".svg", ".dagitty":
            assert OUTPUTS[suffix].render(opened) == OUTPUTS[suffix].render(study)
        with pytest.raises(bn.InputError, match="Attach"):
            OUTPUTS[".R"].render(opened)


def test_the_workbook_keeps_names_as_text():
    names = ["=1+1", "{=SUM(A1)}", "http://example.org", "<r>a&b</r>"]
    table = studies.plain_study().table.set_axis(names, axis=1)
    study = studies.study_of(table)
    book = openpyxl.load_workbook(io.BytesIO(OUTPUTS[".xlsx"].render(study)))
    assert book.sheetnames[:3] == ["Node scores", "Arcs", "Effects"]
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)
    *nodes, total = list(book["Node scores"].values)[1:]
    assert [row[0] for row in nodes] == names
    assert total[-1] == pytest.approx(study.run.result.score, abs=1e-9)


def test_a_result_of_the_library_can_be_saved(plain, tmp_path):
    result = bn.learn(bn.Dataset(plain.table), bn.Constraints(no_parents=["age"]), "aic")
    support = bn.bootstrap(result, replicates=3)
    save(result, tmp_path / "a.bnproject", support=support, title="Mine")
    study = open_project(tmp_path / "a.bnproject")
    assert (study.title, study.analysis.score, study.table) == ("Mine", "aic", None)
    assert study.analysis.constraints.no_parents == ("age",)
    assert study.run.support.samples == 3
    save(result, tmp_path / "effects.csv")
    assert set(pd.read_csv(tmp_path / "effects.csv")["parent"]) >= {"age", "smoker"}


def test_a_failed_save_leaves_the_old_file_whole(plain, tmp_path, monkeypatch):
    def no_room(descriptor):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "a.bnproject").write_bytes(b"old")
    monkeypatch.setattr("os.fsync", no_room)
    with pytest.raises(bn.InputError, match="No space left"):
        save(plain, path)
    assert [(one, one.read_bytes()) for one in tmp_path.iterdir()] == [(path, b"old")]


def test_the_report_passes_on_what_the_review_found():
    table = studies.clinic_table()[list(studies.FAMILIES)]
    table["visits"] **= 2
    report = OUTPUTS[".html"].render(studies.study_of(table, variables=Variables(studies.FAMILIES)))
    assert b"is overdispersed" in report
    assert b"may stand for missing" in report


def test_a_filter_on_a_mostly_missing_column_of_names_is_withheld():
    table = studies.clinic_table()[[*studies.FAMILIES, "visited"]]
    table.loc[120:, "visited"] = None
    rule = bn.Filter("visited", ["ZQ North"])
    study = studies.study_of(table, variables=Variables(filters=(rule,)))
    assert not any(b"ZQ" in OUTPUTS[suffix].render(study) for suffix in (".py", ".methods.txt"))
