"""What holds on every page: visitors, jobs, out-of-date results and the limits of hosting."""

import threading
import time

import pytest

from bnengine.errors import InputError
from bnengine.study.study import Study
from bnengine.ui import page
from bnengine.ui.server import hosting, jobs, launch, visitor


def button(app, label):
    return next(button for button in app.button if button.label == label)


@pytest.fixture
def hosted(monkeypatch):
    monkeypatch.setattr(hosting, "hosted", lambda: True)


@pytest.fixture
def slow(monkeypatch, open_page):
    """Learning takes until this event is set, and no page waits for it."""
    released, learn = threading.Event(), Study.learn

    def slowly(study, progress):
        def held(share, activity):
            while not released.wait(0.005):
                progress(share, activity)
            progress(share, activity)

        return learn(study, held)

    monkeypatch.setattr(Study, "learn", slowly)
    monkeypatch.setattr(jobs, "PATIENCE", 0)
    yield released
    released.set()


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
    assert old.radio("score").value == "aic"


def test_an_out_of_date_result_says_why_and_offers_both_ways_back(open_page, learned):
    learned.edit(score="aic")
    app = open_page("network", learned)
    assert "out of date.** Changed since: the score." in app.warning[0].value
    assert "Out of date" in app.sidebar.markdown[0].value
    button(app, "Undo the changes").click().run()
    assert learned.analysis.score == "bic"
    learned.edit(score="mdl")
    button(app.run(), "Learn again").click().run()
    assert learned.run.analysis.score == "mdl"
    assert "Up to date" in app.sidebar.markdown[0].value


def test_cancel_keeps_the_earlier_result_and_a_restart_works(open_page, learned, slow):
    learned.edit(score="aic")
    app = open_page("learn", learned)
    button(app, "Learn").click().run()
    (job,) = app.visitor.jobs
    button(app, "Cancel").click().run()
    assert job.ended.wait(30)
    assert [run.label for run in learned.runs] == ["Run 1"]
    button(app.run(), "Learn").click().run()
    slow.set()
    assert app.visitor.jobs[-1].ended.wait(60)
    assert app.run().run().title[0].value == "Network"  # The browser asks for the second run.
    assert learned.run.analysis.score == "aic"


def test_a_job_goes_on_across_pages_without_pulling_the_user_away(open_page, study, slow):
    app = open_page("learn", study)
    button(app, "Learn").click().run()
    assert button(app.switch_page(page.path("constraints")).run(), "Cancel")
    slow.set()
    assert app.visitor.jobs[0].ended.wait(60)
    assert app.run().title[0].value == "Constraints"
    assert "done" in app.toast[0].value


def test_a_file_is_read_during_a_run_whose_result_is_then_out_of_date(open_page, study, slow):
    app = open_page("learn", study)
    button(app, "Learn").click().run()
    app.switch_page(page.path("data")).run()
    app.file_uploader[0].set_value(("new.csv", b"a,b\n1.5,2\n2.5,1\n4,7.5\n", "text/csv")).run()
    learning, reading = app.visitor.jobs
    assert reading.ended.wait(60)
    slow.set()
    assert learning.ended.wait(60)
    assert study.source == "new.csv"
    assert "Out of date" in app.run().sidebar.markdown[0].value


def test_a_failed_job_is_shown_until_dismissed(open_page, study, monkeypatch):
    def refuse(study, progress):
        raise InputError('No model fits "*x*".')

    monkeypatch.setattr(Study, "learn", refuse)
    app = open_page("learn", study)
    button(app, "Learn").click().run()
    assert 'No model fits `"*x*".`' in app.error[0].value
    assert not button(app, "Dismiss").click().run().error


def test_start_over_drops_everything(open_page, learned):
    app = open_page("learn", learned)
    button(app, "Drop everything").click().run()
    assert app.visitor.study.empty
    assert "No data are loaded" in app.info[0].value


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
    assert launch.server_flags(80, "0.0.0.0")[2:] == [
        "--server.allowedHosts=*",
        "--server.maxUploadSize=20",
    ]


def test_an_impossible_port_is_refused_plainly():
    with pytest.raises(InputError, match="--port"):
        launch.serve(port=70_000)
