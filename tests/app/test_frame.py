"""What holds on every page: visitors, jobs, out-of-date results and the limits of hosting."""

import time

import pytest

from bnengine.errors import InputError
from bnengine.study.study import Study
from bnengine.ui import page
from bnengine.ui.server import hosting, launch, visitor
from tests.app.controls import button, click, control, upload


@pytest.fixture
def hosted(monkeypatch):
    monkeypatch.setattr(hosting, "hosted", lambda: True)


@pytest.mark.parametrize("name", [name for name in page.STEPS if name not in {"data", "teach"}])
def test_a_page_opened_too_early_says_what_is_missing(open_page, name):
    assert "No data are loaded" in open_page(name).info[0].value


def test_a_refresh_keeps_the_analysis_and_another_visitor_has_none_of_it(open_page, learned):
    first = open_page("network", learned)
    assert "clinic.csv" in open_page("network", like=first).sidebar.markdown[0].value
    assert "No data yet" in open_page("network").sidebar.markdown[0].value


def test_an_old_tab_does_not_undo_what_a_newer_one_set(open_page, study):
    old = open_page("learn", study)
    open_page("learn", like=old).radio("score").set_value("aic").run()
    old.number_input("seed").set_value(5).run()
    assert (study.analysis.score, study.analysis.search.seed) == ("aic", 5)
    assert control(old, "score").value == "aic"


def test_an_out_of_date_result_says_why_and_offers_both_ways_back(open_page, learned):
    learned.edit(score="aic")
    app = open_page("network", learned)
    assert "out of date.** Changed since: the score." in app.warning[0].value
    assert "Out of date" in app.sidebar.markdown[0].value
    button(app, "Undo the changes").click().run()
    assert learned.analysis.score == "auto"
    learned.edit(score="mdl")
    button(app.run(), "Learn again").click().run()
    assert learned.run.analysis.score == "mdl"
    assert "Up to date" in app.sidebar.markdown[0].value


def test_cancel_keeps_the_earlier_result_and_a_restart_works(open_page, learned, slow):
    released = slow("learn")
    learned.edit(score="aic")
    app = open_page("learn", learned)
    button(app, "Learn").click().run()
    (job,) = app.visitor.jobs
    button(app, "Cancel").click().run()
    assert job.ended.wait(30)
    assert [run.label for run in learned.runs] == ["Run 1"]
    button(app.run(), "Learn").click().run()
    released.set()
    assert app.visitor.jobs[-1].ended.wait(60)
    assert app.run().run().title[0].value == "Network"  # The browser asks for the second run.
    assert learned.run.analysis.score == "aic"


def test_a_job_goes_on_across_pages_without_pulling_the_user_away(open_page, study, slow):
    released = slow("learn")
    app = open_page("learn", study)
    button(app, "Learn").click().run()
    assert button(app.switch_page(page.path("constraints")).run(), "Cancel")
    released.set()
    assert app.visitor.jobs[0].ended.wait(60)
    assert app.run().title[0].value == "Constraints"
    assert "done" in app.toast[0].value


def test_a_run_ends_in_its_own_study_though_another_was_opened(open_page, study, slow):
    released = slow("learn")
    app = open_page("learn", study)
    button(app, "Learn").click().run()
    app.switch_page(page.path("data")).run()
    app.file_uploader[0].set_value(("new.csv", b"a,b\n1.5,2\n2.5,1\n4,7.5\n", "text/csv")).run()
    learning, reading = app.visitor.jobs
    assert reading.ended.wait(60)
    released.set()
    assert learning.ended.wait(60)
    assert (study.is_current(study.run), app.visitor.study.runs) == (True, ())
    assert app.run().title[0].value == "Data"


def test_a_failed_job_is_shown_until_dismissed(open_page, study, monkeypatch):
    def refuse(study, progress):
        raise InputError('No model fits "*x*".')

    monkeypatch.setattr(Study, "learn", refuse)
    app = open_page("learn", study)
    button(app, "Learn").click().run()
    assert 'No model fits `"*x*".`' in app.error[0].value
    assert not button(app, "Dismiss").click().run().error


def test_a_new_study_leaves_the_old_one_in_the_list_without_its_rows(open_page, learned):
    app = click(open_page("learn", learned), "New study")
    assert (app.title[0].value, app.visitor.study.empty, learned.table) == ("Data", True, None)
    assert click(app, "Open").title[0].value == "Network"


def test_a_click_in_a_tab_that_shows_another_study_does_nothing(open_page, study, table):
    old = open_page("learn", study)
    old.visitor.shelf.add(other := Study.of(table[["age", "smoker"]], "other.csv"))
    click(old, "Learn")
    assert (study.runs, other.runs) == ((), ())


def test_an_unforeseen_error_shows_a_way_back(open_page, learned, monkeypatch, faults):
    with monkeypatch.context() as patch:
        patch.setattr("bnengine.ui.network.views.nodes", None)
        app = open_page("network", learned)
        assert "your study is as it was" in app.error[0].value
        faults.clear()
    assert click(app, "Try again").table


def test_a_hosted_server_writes_nothing(open_page, hosted, table, tmp_path):
    app = open_page("data")
    upload(app, table.to_csv(index=False)).learn()
    assert (len(app.visitor.shelf.entries()), list(tmp_path.iterdir())) == (1, [])
    assert not app.checkbox


def test_idle_visitors_expire_sooner_when_hosted(open_page, study, monkeypatch):
    app = open_page("learn", study)
    later = time.time() + hosting.IDLE_HOURS * 3600 + 1
    visitor.registry.tidy(later)
    assert visitor.registry.everyone() == [app.visitor]
    monkeypatch.setattr(hosting, "hosted", lambda: True)
    visitor.registry.tidy(later)
    assert "No data are loaded" in app.run().info[0].value


@pytest.mark.parametrize(("limit", "value"), [("MOST_VISITORS", 1), ("MEMORY_SHORT", 0)])
def test_a_full_server_turns_away_only_newcomers(
    open_page, learned, hosted, monkeypatch, limit, value
):
    app = open_page("learn", learned)
    monkeypatch.setattr(hosting, limit, value)
    visitor.registry.tidy(time.time())
    assert bool(learned.dataset().memo) == (limit == "MOST_VISITORS")
    assert "full" in open_page("data").error[0].value
    assert not app.run().error


def test_only_a_host_beyond_loopback_widens_the_defaults():
    assert launch.server_flags(None, None) == []
    assert launch.server_flags(None, "localhost") == ["--server.address=localhost"]
    assert launch.server_flags(80, "0.0.0.0")[2:] == ["--server.allowedHosts=*"]


def test_an_impossible_port_is_refused_plainly():
    with pytest.raises(InputError, match="--port"):
        launch.serve(port=70_000)
