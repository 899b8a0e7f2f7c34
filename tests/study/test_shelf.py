import io
import os
import stat

import pandas as pd
import pytest

import bnengine as bn
from bnengine.data.files.options import Reading
from bnengine.study.study import Study
from bnengine.study.workspace import intake
from bnengine.study.workspace.folder import Folder
from bnengine.study.workspace.intake import Upload
from bnengine.study.workspace.shelf import Shelf
from tests.share import studies
from tests.study.test_study import chain

RULES = bn.Constraints(no_parents=["a"])


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "data" / "studies")


@pytest.fixture
def shelf(folder):
    return Shelf(folder)


def csv(table, name="chain.csv", **choices):
    return Upload(name, table.to_csv(index=False, float_format="%g").encode(), Reading(**choices))


def workbook(table, **choices):
    content = io.BytesIO()
    with pd.ExcelWriter(content) as book:
        chain(9).add_prefix("other ").to_excel(book, sheet_name="first", index=False)
        table.to_excel(book, sheet_name="second", index=False)
    return Upload("chain.xlsx", content.getvalue(), Reading(**choices))


def restarted(folder):
    shelf = Shelf(folder)
    return shelf, shelf.open(shelf.entries()[0].key)


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.path.iterdir())


def test_every_change_outlasts_a_crash_and_no_row_is_written(shelf, folder):
    shelf.add(study := studies.full_study())
    studies.with_findings(study)
    study.rename(study.run, "Main")
    _, again = restarted(folder)
    assert (again.analysis, again.run.label, again.table) == (study.analysis, "Main", None)
    assert studies.text_of(again, ".html") == studies.without_what_if(
        studies.text_of(study, ".html")
    )
    assert b"rang about" not in on_disk(folder)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such permissions")
def test_only_the_user_can_read_what_is_saved(shelf, folder):
    shelf.add(Study.of(chain(), "chain"), keep_rows=True)
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (folder.path, *folder.path.iterdir())]
    assert modes == [0o700, 0o600, 0o600]


def test_keeping_the_rows_is_a_choice_for_one_file(shelf, folder):
    intake.receive(shelf, csv(chain()))
    shelf.keep_rows(shelf.study, True)
    intake.receive(shelf, csv(chain(1)))
    assert restarted(folder)[1].table.equals(shelf.study.table)
    intake.receive(shelf, csv(chain(2), "another name.csv"))
    assert (shelf.keeps_rows, len(list(folder.path.iterdir()))) == (False, 1)


def test_a_deleted_study_is_gone_even_if_its_job_ends_later(shelf, folder):
    shelf.add(study := Study.of(chain(), "chain"), keep_rows=True)
    shelf.delete(shelf.key)
    study.learn()
    assert (shelf.study.empty, shelf.entries(), list(folder.path.iterdir())) == (True, [], [])


def test_two_shelves_never_overwrite_each_others_work(shelf, folder):
    shelf.add(study := Study.of(chain(), "chain"))
    other, its_study = restarted(folder)
    its_study.describe("Theirs")
    study.describe("Mine")
    its_study.describe("Theirs, later")
    assert {entry.name for entry in other.entries()} == {"Mine", "Theirs, later"}


def test_a_full_disk_is_reported_and_the_next_change_saves_all(shelf, folder, monkeypatch):
    def no_room(descriptor):
        raise OSError(28, "No space left on device")

    shelf.add(study := Study.of(chain(), "chain"))
    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", no_room)
        study.learn()
    assert "No space left" in shelf.trouble
    assert restarted(folder)[1].runs == ()
    study.describe("Later")
    assert (shelf.trouble, len(restarted(folder)[1].runs)) == ("", 1)


def test_a_damaged_study_is_listed_so_that_it_can_be_deleted(shelf, folder):
    shelf.add(Study.of(chain(), "chain"))
    (path,) = folder.path.iterdir()
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(bn.InputError, match="damaged"):
        restarted(folder)
    shelf.delete(Shelf(folder).entries()[0].key)
    assert not path.exists()


@pytest.mark.parametrize("detour", [False, True])
def test_a_revision_is_read_as_the_first_file_was_and_keeps_the_settings(shelf, detour):
    table = chain().round(2)
    table.loc[:9, "a"] = 99
    intake.receive(shelf, workbook(table, sheet="second", missing=["99"]))
    study = shelf.study
    study.edit(constraints=RULES)
    study.learn()
    if detour:
        shelf.add(studies.plain_study())
    arrival = intake.receive(shelf, workbook(table[1:]))
    assert (shelf.study, arrival.revision.rows, arrival.lapsed) == (study, (100, 99), ())
    assert (study.dataset().n_complete, study.changes(study.run)) == (90, ["data"])
    assert study.analysis.constraints == RULES
    assert intake.receive(shelf, csv(table)).lapsed == ("sheet",)
    assert (study.dataset().n_complete, study.is_current(study.run)) == (90, True)


def test_another_table_is_another_study_and_takes_nothing_from_the_first(shelf):
    shelf.add(first := studies.reopened(studies.full_study()))
    arrival = intake.receive(shelf, csv(chain().rename(columns={"a": "age"})))
    shelf.study.learn()
    assert (arrival.revision, len(first.runs)) == (None, 1)
    assert "smok" not in studies.text_of(shelf.study, ".bnproject").lower()


def test_a_file_can_be_taken_the_other_way_until_it_is_worked_on(shelf):
    intake.receive(shelf, csv(chain(), missing=["99"]))
    first = shelf.study
    first.edit(constraints=RULES)
    before = studies.project(first)
    arrival = intake.take_the_other_way(shelf, first, intake.receive(shelf, csv(chain(1))))
    assert (studies.project(first), len(shelf.entries())) == (before, 2)
    assert shelf.study.analysis.variables.reading == Reading()
    arrival = intake.take_the_other_way(shelf, shelf.study, arrival)
    assert (shelf.study, len(shelf.entries()), first.analysis.constraints) == (first, 1, RULES)
    assert first.table["a"][0] == pytest.approx(chain(1)["a"][0], 1e-5)
    first.learn()
    assert not arrival.can_change(first)


def test_a_study_that_is_only_on_disk_is_offered_and_not_assumed(shelf, folder):
    intake.receive(shelf, csv(chain()))
    shelf.study.edit(constraints=RULES)
    later = Shelf(folder)
    arrival = intake.receive(later, csv(chain()))
    assert later.study.analysis.constraints == bn.Constraints()
    intake.take_the_other_way(later, later.study, arrival)
    assert (later.study.analysis.constraints, len(later.entries())) == (RULES, 1)


def test_a_refused_file_changes_nothing(shelf, folder):
    intake.receive(shelf, csv(chain()))
    study, before = shelf.study, on_disk(folder)
    with pytest.raises(bn.InputError, match="Line 3"):
        intake.receive(shelf, Upload("bad.csv", b"a,b\n1,2\n3\n4,5\n"))
    assert (shelf.study, on_disk(folder)) == (study, before)
