import io
import json
import random
import zipfile
from dataclasses import dataclass, fields, is_dataclass, replace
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
from bnengine.study.analysis import Analysis, Effects, Stability
from bnengine.study.project import packing, schema
from bnengine.study.project.archive import open_project, write_project
from bnengine.study.study import Study
from tests.share import studies
from tests.share.studies import project, reopened

SAMPLES = Path(__file__).with_name("samples")


def description(content):
    return json.loads(zipfile.ZipFile(io.BytesIO(content)).read("project.json"))


def old_description(format):
    return description((SAMPLES / f"format-{format}.bnproject").read_bytes()) | {"rows": None}


def archive(members, method=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as file:
        for name, member in members.items():
            file.writestr(name, member if isinstance(member, bytes) else json.dumps(member))
    return content


def assert_same(new, old):
    """All the way down, but for the rows."""
    if isinstance(old, pd.DataFrame):
        # An empty table of steps has no types, and a table of arcs keeps its names as objects.
        typed = len(old) and "on_removal" not in old
        assert_frame_equal(new, old, check_exact=True, check_dtype=typed)
    elif is_dataclass(old):
        for name in {field.name for field in fields(old)} - {"problem"}:
            assert_same(getattr(new, name), getattr(old, name))
    elif isinstance(old, tuple):
        for pair in zip(new, old, strict=True):
            assert_same(*pair)
    else:
        assert new == old or (new != new and old != old)


def test_everything_comes_back(full):
    assert_same(open_project(io.BytesIO(write_project(full.record()))), full)
    opened = reopened(full, rows=True)
    assert_same(opened, full)
    assert opened.learn().result.score == full.runs[0].result.score


def test_what_was_withheld_comes_back_with_the_rows(full):
    opened = reopened(full)
    assert opened.table is None
    assert opened.analysis != full.analysis
    opened.load(full.table, "clinic.csv")
    for run in opened.runs:
        opened.attach(run)
    opened.complete()  # The thin bins of an answer's overlap had been merged.
    assert opened.analysis == full.analysis
    assert_same(opened.runs, full.runs)
    assert project(opened) == project(full)


def test_a_heuristic_keeps_its_start_and_steps():
    start = bn.Network(studies.FAMILIES, [("diet", "age")])
    study = studies.plain_study(search=Search("tabu", np.int64(4), start, 1, 60.0))
    assert len(study.run.result.steps) > 1
    assert_same(reopened(study, rows=True).run.result, study.run.result)


@pytest.mark.parametrize("name", packing.saved_types())
def test_every_field_of_all_that_a_study_holds_is_in_the_format(name):
    kind = packing.saved_types()[name]
    own = {field.name for field in fields(kind)} if is_dataclass(kind) else set(kind._fields)
    unsaved = {"search", "problem"} if kind is Result else set()
    assert own - unsaved == set(getattr(schema, name).__struct_fields__)


def test_a_setting_that_the_format_lacks_stops_the_save(plain):
    @dataclass(frozen=True)
    class Later(Analysis):
        curves: str = "auto"

    with pytest.raises(bn.InputError, match="unknown field `curves`"):
        write_project(replace(plain.record(), analysis=Later()))


def test_work_in_progress_can_be_saved(plain):
    opened = reopened(Study.of(plain.table, "a.csv", plain.analysis))
    assert (opened.analysis, opened.runs, opened.run) == (plain.analysis, (), None)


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
    opened = reopened(Study.of(table, "a.dta"), rows=True).table
    assert_frame_equal(opened, table, check_exact=True)
    assert opened.attrs["labels"] == table.attrs["labels"]


def test_saving_again_without_the_data_loses_nothing(full):
    assert project(reopened(full)) == project(full)


def test_withheld_settings_refuse_other_data_and_nothing_changes(full):
    opened = reopened(full)
    with pytest.raises(bn.InputError, match="only on its own data"):
        opened.load(full.table[::-1], "b.csv")
    assert project(opened) == project(full)


@pytest.mark.parametrize("format", range(1, schema.FORMAT + 1))
def test_the_sample_of_each_format_still_opens(format):
    study = open_project(SAMPLES / f"format-{format}.bnproject")
    first, *_, last = study.runs
    assert (first.origin, first.adoption, last.adoption.threshold.share) == ("learned", None, 0.25)
    assert (study.title, study.run, study.table.shape) == ("Smoking and visits", last, (300, 10))
    expected = studies.full_study(study.table).analysis
    assert (study.analysis.constraints, study.analysis.prior) == (
        expected.constraints,
        expected.prior,
    )
    assert study.analysis.variables.filters == expected.variables.filters
    assert study.analysis.variables.recodes == expected.variables.recodes
    assert study.analysis.stability == first.analysis.stability == Stability("rows", 4, 3)
    assert study.analysis.effects.steps["age"] == bn.Step(10, "years")
    assert (study.is_current(last), study.lacks_effects(last)) == (True, False)
    assert first.result.network.modelstring == "[age][diet][smoker|age][visits|age:smoker]"
    assert "per 10 years" in set(last.effects["comparison"])
    assert first.support.samples == 4
    for suffix in ".html", ".xlsx", ".py", ".R":
        assert "ZQ" not in studies.text_of(study, suffix)
    study.complete()
    assert_same(reopened(study, rows=True).run, study.run)
    assert study.learn().result.score == pytest.approx(first.result.score, abs=0.01)


def test_the_sample_with_follow_up_gaps_and_checks_still_opens():
    study = open_project(SAMPLES / "format-3-cohort.bnproject")
    run, variables = study.run, study.analysis.variables
    assert (variables.follow_up, variables.curves) == ({"died": ("years",)}, ("bmi",))
    assert {"two_part", "ordinal", "lognormal", "time_to_event"} < {*run.result.families.values()}
    assert (study.analysis.diagram.unmeasured, study.view.focus) == (("frailty",), ("died",))
    assert None not in (run.complete_rows, *vars(run.checks).values())
    assert "the hazard ratio for died is 0.53" in studies.text_of(study, ".docx")
    assert study.learn().result.score == pytest.approx(run.result.score, abs=0.01)


@pytest.mark.parametrize("format", [1, 2])
def test_an_old_project_without_rows_can_be_shared_and_saved_anew(format):
    study = open_project(archive({"project.json": old_description(format)}))
    assert "per 10 years" in studies.text_of(reopened(study), ".html")
    with pytest.raises(bn.InputError, match="Attach"):
        OUTPUTS[".R"].render(study)


def test_an_old_project_keeps_its_estimator_its_origins_and_its_numbering():
    saved = old_description(2)
    edited = saved["runs"][1]
    edited |= {"label": "Run 9, edited", "threshold": None}
    edited["effects"]["estimator"]["values"] = ["firth"] * len(edited["effects"]["node"]["values"])
    study = open_project(archive({"project.json": saved}))
    assert (study.run.origin, study.last_number) == ("edited", 9)
    assert study.analysis.effects == Effects("firth", {"age": bn.Step(10, "years")})


def test_format_1_told_of_chains_that_differ_in_a_note():
    saved = old_description(1)
    saved["runs"][0]["support"]["notes"] = ["Not converged: 8 independent chains still differ."]
    runs = open_project(archive({"project.json": saved})).runs
    assert [run.support.converged for run in runs] == [False, True]


def test_a_result_keeps_the_versions_that_made_it(plain):
    study = reopened(studies.altered(plain, versions={"bnengine": "0.0.7"}))
    study.load(plain.table, "clinic.csv")
    study.attach(study.run)
    assert b"bnengine 0.0.7" in OUTPUTS[".methods.txt"].render(study)
    study.learn()
    assert b"bnengine 0.0.7" not in OUTPUTS[".methods.txt"].render(study)


def test_a_cut_file_and_a_newer_one_get_different_messages(plain):
    content = project(plain)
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
    saved = description(project(plain))
    saved["study"]["analysis"]["variables"]["colour"] = "red"
    with pytest.raises(bn.InputError, match="unknown field `colour`"):
        open_project(archive({"project.json": saved}))


def test_oversized_archives_are_refused_unexpanded(plain, monkeypatch):
    monkeypatch.setattr("bnengine.study.project.archive._MOST_DESCRIPTION_BYTES", 2**20)
    with pytest.raises(bn.InputError, match="over 1 MB"):
        open_project(archive({"project.json": b" " * 2**21}))
    with pytest.raises(bn.InputError, match="damaged"):
        open_project(archive({"project.json": description(project(plain))}, zipfile.ZIP_BZIP2))
    saved = description(project(plain)) | {"rows": {"labels": {}, "factors": {}, "found": {}}}
    monkeypatch.setattr(limits, "CELLS", 10**5)
    repeated = pa.DictionaryArray.from_arrays(np.zeros(5000, "int8"), ["x" * 1000])
    for column, message in (repeated, "too large"), (np.zeros(5_000_001, bool), "5,000,000 rows"):
        rows = io.BytesIO()
        pq.write_table(pa.table({"a": column}), rows, store_schema=False)
        with pytest.raises(bn.InputError, match=message):
            open_project(archive({"project.json": saved, "rows.parquet": rows.getvalue()}))


def test_damaged_bytes_never_open_as_something_else(plain):
    rng, content = random.Random(0), project(plain, rows=True)
    ends = [*range(80), *range(len(content) - 160, len(content))]
    for at in [*ends, *rng.sample(range(len(content)), 100)]:
        damaged = bytearray(content)
        damaged[at] ^= 1 << rng.randrange(8)
        try:
            opened = open_project(io.BytesIO(damaged))
        except bn.InputError:
            continue
        assert project(opened, rows=True) == content


@pytest.mark.parametrize("format", [2, schema.FORMAT])
def test_altered_descriptions_are_refused_or_can_be_shown(full, format):
    def places(value):
        items = value.items() if isinstance(value, dict) else enumerate(value[:2])
        for key, inner in items:
            yield value, key
            if isinstance(inner, dict | list):
                yield from places(inner)

    whole = old_description(2) if format == 2 else description(project(studies.altered(full)))
    rng, text = random.Random(0), json.dumps(whole)
    opened = 0
    for _ in range(200):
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
    assert 10 < opened < 100


def test_a_run_keeps_its_nodes_and_families_when_the_suggestions_change(tmp_path, capsys):
    table = studies.clinic_table()[list(studies.FAMILIES)]
    table["dose"] = table["age"].where(table.index < 100) % 7
    chosen = Variables({"visits": "gaussian", "dose": "gaussian"}, exclude=("diet",))
    study = studies.study_of(table, variables=chosen)
    # As if those had been the suggestions.
    record = replace(studies.altered(study, analysis=Analysis()).record(), analysis=Analysis())
    (tmp_path / "old.bnproject").write_bytes(write_project(record, table))
    opened = open_project(tmp_path / "old.bnproject")
    assert opened.is_current(opened.run)
    assert opened.dataset().families == study.run.result.families
    assert opened.learn().result.score == study.run.result.score
    assert main(["run", str(tmp_path / "old.bnproject")]) == 0
    assert "the same as the saved one" in capsys.readouterr().out
