import io
import json
import random
import zipfile
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pandas.testing import assert_frame_equal

import bnengine as bn
from bnengine.cli import main
from bnengine.data import limits
from bnengine.data.variables import Variables
from bnengine.search.result import Result, Search
from bnengine.share.outputs import OUTPUTS
from bnengine.study.analysis import Analysis
from bnengine.study.project import schema
from bnengine.study.project.archive import attach_data, open_project, write_project
from bnengine.study.study import Run, Study
from tests.share import studies


def reopened(study, rows=False):
    return open_project(io.BytesIO(write_project(study, rows)))


def description(study):
    return json.loads(zipfile.ZipFile(io.BytesIO(write_project(study))).read("project.json"))


def archive(members, method=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as file:
        for name, member in members.items():
            file.writestr(name, member if isinstance(member, bytes) else json.dumps(member))
    return content


def assert_same(new, old, skip):
    for name in vars(old).keys() - skip:
        if isinstance(value := getattr(old, name), pd.DataFrame):
            loose = {"check_dtype": False} if name in ("steps", "arc_table") else {}
            assert_frame_equal(getattr(new, name), value, check_exact=True, **loose)
        else:
            assert getattr(new, name) == value, name


@pytest.mark.parametrize("rows", [True, False])
def test_everything_comes_back(full, rows):
    opened = reopened(full, rows)
    if not rows:
        assert opened.table is None
        attach_data(opened, full.table, "clinic.csv", "")
    assert_same(opened, full, {"runs", "run", "source", "_catalogue", "_prepared"})
    assert (opened.source, opened.run) == ("clinic.csv", opened.runs[1])
    for new, old in zip(opened.runs, full.runs, strict=True):
        assert_same(new, old, {"result", "support"})
        assert_same(new.result, old.result, {"problem"})
        assert_same(new.support, old.support, ())
    assert opened.learn().result.score == full.runs[0].result.score


def test_a_heuristic_keeps_its_start_and_steps():
    start = bn.Network(studies.FAMILIES, [("diet", "age")])
    study = studies.plain_study(search=Search("tabu", np.int64(4), start, 1, 60.0))
    assert len(study.run.result.steps) > 1
    assert_same(reopened(study).run.result, study.run.result, {"problem"})


def test_every_field_is_saved_or_known_not_to_be():
    def names(kind):
        return {field.name for field in fields(kind) if field.name[0] != "_"}

    assert names(Run) <= set(schema.Run.__struct_fields__)
    assert names(Result) - set(schema.Result.__struct_fields__) == {"search", "problem"}
    assert names(Study) - set(schema.Project.__struct_fields__) == {"table", "run"}


def test_work_in_progress_can_be_saved(plain):
    study = Study()
    study.load(plain.table, "a.csv", plain.analysis)
    opened = reopened(study)
    assert (opened.analysis, opened.runs, opened.run) == (plain.analysis, [], None)


def test_rows_keep_their_types_levels_and_labels():
    table = pd.DataFrame(
        {
            "dose": pd.Categorical(["low", "high", None], ["none", "low", "high"], ordered=True),
            "day": pd.to_datetime(["2020-01-01", None, "2021-05-06"]),
            "long id": [2**60 + 1, 2, 3],
            "flag": [True, False, True],
            "maybe": pd.array([True, None, False]),
            "=text": ["NA", None, "Größe"],
            "x": [0.1, np.nan, np.inf],
        }
    )
    table.attrs["labels"] = {"x": "Blood pressure"}
    study = Study()
    study.load(table, "a.dta", Analysis())
    opened = reopened(study, rows=True).table
    assert_frame_equal(opened, table, check_exact=True)
    assert opened.attrs["labels"] == table.attrs["labels"]


def test_saving_again_without_the_data_loses_nothing(full):
    assert write_project(reopened(full)) == write_project(full)


def test_other_data_are_refused_and_change_nothing(full, plain):
    opened = reopened(plain)
    with pytest.raises(bn.InputError, match="does not hold the data"):
        attach_data(opened, plain.table[1:], "b.csv", "Try again.")
    assert opened.table is None
    attach_data(opened, plain.table[1:], "b.csv")
    assert opened.changes(opened.run) == ["data"]
    with pytest.raises(bn.InputError, match="only on its own data"):
        attach_data(reopened(full), full.table[::-1], "b.csv")


@pytest.mark.parametrize("format", range(1, schema.FORMAT + 1))
def test_the_sample_of_each_format_still_opens(format):
    study = open_project(Path(__file__).with_name(f"format-{format}.bnproject"))
    first, second = study.runs
    assert (first.threshold, second.threshold.share) == (None, 0.25)
    assert (study.title, study.run, study.table.shape) == ("Smoking and visits", second, (300, 10))
    assert study.analysis == studies.full_study(study.table).analysis
    assert first.result.network.modelstring == "[age][diet][smoker|age][visits|age:smoker]"
    assert "per 10 years" in set(second.effects["comparison"])
    assert first.support.samples == 4
    for suffix in ".html", ".xlsx", ".py":
        assert OUTPUTS[suffix].render(study)
    saved = first.result.score
    assert study.learn().result.score == pytest.approx(saved, abs=0.01)


def test_format_1_told_of_chains_that_differ_in_a_note(full):
    saved = description(full) | {"format": 1}
    for run in saved["runs"]:
        del run["threshold"], run["support"]["converged"]
    saved["runs"][0]["support"]["notes"] = ["Not converged: 8 independent chains still differ."]
    runs = open_project(archive({"project.json": saved})).runs
    assert [run.support.converged for run in runs] == [False, True]


def test_an_earlier_study_stays_out_of_the_next_ones_files():
    study = studies.full_study()
    first = study.table
    cows = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 3)), columns=["age", "y", "z"])
    study.replace_table(cows, "cows.csv")
    study.learn()
    assert "smok" not in json.dumps(description(study)).lower()
    assert b"smok" not in OUTPUTS[".methods.txt"].render(study).lower()
    study.replace_table(first, "clinic.csv")
    assert (study.title, study.is_current(study.run)) == ("Smoking and visits", True)
    assert [run.label for run in reopened(study).runs] == ["Run 1"]


def test_a_result_keeps_the_versions_that_made_it(plain):
    saved = description(plain)
    saved["runs"][0]["versions"] = {"bnengine": "0.0.7"}
    study = open_project(archive({"project.json": saved}))
    attach_data(study, plain.table, "clinic.csv")
    study.attach(study.run)
    assert b"bnengine 0.0.7" in OUTPUTS[".methods.txt"].render(study)
    study.learn()
    assert b"bnengine 0.0.7" not in OUTPUTS[".methods.txt"].render(study)


def test_a_cut_file_and_a_newer_one_get_different_messages(plain):
    content = write_project(plain)
    with pytest.raises(bn.InputError, match="damaged: it is cut short"):
        open_project(io.BytesIO(content[: len(content) // 2]))
    newer = {
        "format": schema.FORMAT + 1,
        "written_by": "bnengine 9.0",
        "runs": "in some new form",
    }
    with pytest.raises(bn.InputError, match=r"newer version \(bnengine 9.0"):
        open_project(archive({"project.json": newer}))


@pytest.mark.parametrize("file", [io.BytesIO(), io.BytesIO(b"a,b\n1,2"), archive({"a.xml": b""})])
def test_other_files_are_no_projects(file):
    with pytest.raises(bn.InputError, match="no bnengine project"):
        open_project(file)


def test_a_setting_that_is_not_known_is_never_passed_over(plain):
    saved = description(plain)
    saved["analysis"]["variables"]["strata"] = "diet"
    with pytest.raises(bn.InputError, match="unknown field `strata`"):
        open_project(archive({"project.json": saved}))


def test_oversized_archives_are_refused_unexpanded(plain, monkeypatch):
    monkeypatch.setattr("bnengine.study.project.archive._MOST_DESCRIPTION_BYTES", 2**20)
    with pytest.raises(bn.InputError, match="over 1 MB"):
        open_project(archive({"project.json": b" " * 2**21}))
    with pytest.raises(bn.InputError, match="damaged"):
        open_project(archive({"project.json": description(plain)}, zipfile.ZIP_BZIP2))
    saved = description(plain) | {"rows": {"labels": {}, "factors": {}, "found": {}}}
    monkeypatch.setattr(limits, "CELLS", 10**5)
    repeated = pa.DictionaryArray.from_arrays(np.zeros(5000, "int8"), ["x" * 1000])
    for column, message in (repeated, "too large"), (np.zeros(5_000_001, bool), "5,000,000 rows"):
        rows = io.BytesIO()
        pq.write_table(pa.table({"a": column}), rows, store_schema=False)
        with pytest.raises(bn.InputError, match=message):
            open_project(archive({"project.json": saved, "rows.parquet": rows.getvalue()}))


def test_damaged_bytes_never_open_as_something_else(plain):
    rng, content = random.Random(0), write_project(plain, rows=True)
    ends = [*range(80), *range(len(content) - 160, len(content))]
    for at in [*ends, *rng.sample(range(len(content)), 100)]:
        damaged = bytearray(content)
        damaged[at] ^= 1 << rng.randrange(8)
        try:
            opened = open_project(io.BytesIO(damaged))
        except bn.InputError:
            continue
        assert write_project(opened, rows=True) == content


def test_altered_descriptions_are_refused_or_can_be_shown(full):
    def places(value):
        items = value.items() if isinstance(value, dict) else enumerate(value[:2])
        for key, inner in items:
            yield value, key
            if isinstance(inner, dict | list):
                yield from places(inner)

    rng, text = random.Random(0), json.dumps(description(replace(full, runs=[full.run])))
    opened = 0
    for _ in range(400):
        saved = json.loads(text)
        holder, key = rng.choice(list(places(saved)))
        holder[key] = rng.choice([None, "", "age", "inf", -1, 0, 1e300, 2**70, True, [], {}, [[]]])
        if rng.random() < 0.15:
            del holder[key]
        try:
            study = open_project(archive({"project.json": saved}))
        except bn.InputError:
            continue
        opened += 1
        for suffix in (".methods.txt", ".csv", ".py") if study.run else ():
            assert OUTPUTS[suffix].render(study)
    assert 20 < opened < 200


def test_a_run_keeps_its_nodes_and_families_when_the_suggestions_change(tmp_path, capsys):
    table = studies.clinic_table()[list(studies.FAMILIES)]
    table["dose"] = table["age"].where(table.index < 100) % 7
    chosen = Variables({"visits": "gaussian", "dose": "gaussian"}, exclude=("diet",))
    study = studies.study_of(table, variables=chosen)
    study.analysis = study.run.analysis = Analysis()  # As if those had been the suggestions.
    opened = reopened(study, rows=True)
    opened.attach(opened.run)
    assert opened.is_current(opened.run)
    assert opened.dataset().families == study.run.result.families
    assert opened.learn().result.score == study.run.result.score
    bn.save(study, tmp_path / "old.bnproject", rows=True)
    assert main(["run", str(tmp_path / "old.bnproject")]) == 0
    assert "the same as the saved one" in capsys.readouterr().out
