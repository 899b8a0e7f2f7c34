"""New columns, blanks, limits and repeats, through the command, projects, scripts and methods."""

import io
import json
import runpy
import sys
from pathlib import Path

import pandas as pd
import pytest

import bnengine as bn
from bnengine.cli import main
from bnengine.data.editing import Editor
from bnengine.study.workspace import intake
from bnengine.study.workspace.shelf import Shelf
from tests.data.test_field_tables import register
from tests.share import field_study, studies
from tests.share.studies import text_of
from tests.share.test_scripts import needs_r, run_r

RELEASED = Path(__file__).parents[1] / "study" / "samples" / "format-2-outbreak.bnproject"


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["script.py"])


def study_of(text, **analysis):
    Path("field.csv").write_text(text, "utf-8")
    return studies.study_of(bn.read_table("field.csv"), "field.csv", **analysis)


@pytest.fixture
def study():
    return study_of(field_study.line_list(), variables=field_study.VARIABLES)


def test_a_project_and_a_python_script_repeat_it(study):
    reopened = studies.reopened(study)
    Path("script.py").write_text(text_of(reopened, ".py"), "utf-8")
    made = runpy.run_path("script.py")["data"]
    pd.testing.assert_frame_equal(made.to_frame(), study.dataset().to_frame())
    assert made.columns["pain"].levels == ("low", "medium", "high")
    reopened.load(bn.read_table("field.csv"), "field.csv")
    assert reopened.analysis.variables == field_study.VARIABLES
    assert reopened.attach(reopened.run).result.problem.data.nodes == made.nodes


def test_the_methods_say_what_was_done(study):
    methods = " ".join(text_of(studies.reopened(study), ".methods.txt").split())
    for words in (
        '"age" is the years from "born" to "seen", or else "died"',
        '"dead" is whether "died" has a value',
        '"<5" as 2.5',
        'blanks read as "no"',
    ):
        assert words in methods


@needs_r
@pytest.mark.parametrize("kind", ["line list", "visits"])
def test_r_builds_the_same_table(study, tmp_path, kind):
    study = study if kind == "line list" else study_of(field_study.visits())
    setup = text_of(study, ".abn.R").partition("library(abn)")[0]
    run_r(f'{setup}write.csv(data, "rows.csv", row.names = FALSE)', tmp_path)
    ours = study.dataset().to_frame().dropna()
    theirs = pd.read_csv("rows.csv")[ours.columns]
    for name, column in ours.items():
        if name == "sbp":  # R has its own names for the groups.
            assert pd.factorize(column)[0].tolist() == pd.factorize(theirs[name])[0].tolist()
        else:
            assert theirs[name].tolist() == pytest.approx(column.tolist())


@pytest.fixture
def followed():
    study = study_of(register()[0][["entered", "died", "last_seen", "treated"]].to_csv(index=False))
    before = Editor(study.catalogue(), study.analysis.variables)
    study.edit(variables=study.findings()[0].remedies[0].change(before).variables)
    study.learn()
    return studies.reopened(study)


def test_a_follow_up_from_dates_reaches_the_script_and_the_methods(followed):
    Path("script.py").write_text(text_of(followed, ".py"), "utf-8")
    times = runpy.run_path("script.py")["data"].columns["has died"].times
    assert times[:, -1].tolist() == register()[1].tolist()
    methods = " ".join(text_of(followed, ".methods.txt").split())
    assert 'the days from "entered" to "died", or else "last_seen"' in methods


@needs_r
def test_r_finds_the_same_follow_up(followed, tmp_path):
    written = 'write.csv(data, "rows.csv", row.names = FALSE)'
    run_r(f"{text_of(followed, '.models.R')}\n{written}", tmp_path)
    assert pd.read_csv("rows.csv")["days_to_died"].tolist() == register()[1].tolist()


def test_the_command_has_an_option_for_each(study, capsys):
    options = (
        "--missing-code kg=999 --blank travel=no --blank sbp=missing --cut sbp=125 --indicators "
        "signs --time-between age years born seen died --recorded dead=died --family "
        "pain=multinomial --json --out a.bnproject --with-rows"
    )
    assert main(["learn", "field.csv", *options.split()]) == 0
    assert "leprosy" not in json.dumps(json.loads(capsys.readouterr().out))
    made = bn.open_project("a.bnproject").dataset().to_frame()
    ours = study.dataset().to_frame().rename(columns={"fever": "signs: fever"})
    pd.testing.assert_frame_equal(made[ours.columns], ours)


def test_a_diagram_keeps_its_marks_in_a_project(study):
    text = "dag { U [latent] age <- U -> dead  age -> dead }"
    study.add(bn.read_network(text, nodes=study.dataset().nodes))
    reopened = studies.reopened(study)
    assert bn.adjustment_sets(reopened.run.result.network, "age", "dead") == []
    assert '"U" [latent]' in text_of(reopened, ".dagitty")


def test_a_released_project_finds_its_file_and_gives_its_coefficients():
    """Version 0.1.0 saved it from `outbreak`, with its defaults but for `adjust=["karno"]`."""
    shelf, content = Shelf(None), field_study.outbreak().encode()
    shelf.add(study := bn.open_project(RELEASED))
    intake.receive(shelf, intake.Upload("outbreak.csv", content))
    result = study.run.result
    assert study.is_current(study.run)
    assert study.learn().result.score == pytest.approx(-1012.7226, abs=1e-4)
    found = bn.fit_network(result.problem.data, result.network).coefficients
    assert found.query("node == 'kg' and parent == 'pain'")["estimate"].tolist() == pytest.approx(
        [-10.0931, -7.8829], abs=1e-4
    )
    revised = content.replace(b"\n20,", b"\n21,", 1)
    intake.receive(shelf, intake.Upload("revised.csv", revised))
    assert len(study.table) == len(bn.read_table(io.BytesIO(revised))) == 120
