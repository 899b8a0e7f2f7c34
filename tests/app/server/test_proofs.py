"""The proof that goes on after the answer is shown."""

import threading

import pytest

from bnengine.search import running, unlimited
from bnengine.search.result import Search
from bnengine.ui.server import jobs, proofs
from bnengine.ui.server.queue import Job


@pytest.fixture
def learn_unproved(study, monkeypatch):
    def learn(search_nothing=False):
        with monkeypatch.context() as patch:
            patch.setattr(unlimited, "affordable_limit", lambda *_, **__: None)
            if search_nothing:
                patch.setattr(running, "improvements", lambda *_: [])
            run = study.learn()
        assert not run.result.optimal
        return run

    return learn


@pytest.fixture
def busy_server(open_page, monkeypatch):
    monkeypatch.setattr(proofs, "PATIENCE", 0.1)
    released = threading.Event()
    jobs.queue.submit(Job("Other work", lambda _: released.wait(), "someone else"))
    yield released
    released.set()


def words(app):
    return " ".join(text.value for text in app.markdown)


def test_the_run_on_show_gets_its_proof_and_keeps_all_else(open_page, study, learn_unproved):
    first = study.estimate_effects(learn_unproved())
    assert "Proved best" in words(open_page("network", study))
    assert [run.result.network for run in study.runs] == [first.result.network]
    assert study.run.effects is first.effects
    assert study.run.result.problem is first.result.problem
    assert study.is_current(study.run)


def test_a_better_network_is_offered_and_not_swapped_in(open_page, study, learn_unproved):
    first = learn_unproved(search_nothing=True)
    app = open_page("network", study)
    assert study.run is first
    assert "Best found" in words(app)
    next(button for button in app.button if button.label.startswith("Show one that")).click().run()
    assert "Proved best" in words(app)
    assert study.is_current(study.run)
    assert study.run.result.score > first.result.score + 10
    assert study.run.result.network == study.learn().result.network
    assert len(study.runs) == 2


def test_a_proof_waits_for_other_work_and_can_be_stopped(
    open_page, study, learn_unproved, busy_server
):
    first = learn_unproved()
    app = open_page("network", study)
    job = proofs.under_way(study)
    app.button(key="stop proof").click().run()
    busy_server.set()
    assert job.ended.wait(60)
    assert proofs.under_way(study) is None
    assert study.run is first


def test_a_proof_is_dropped_when_another_run_is_shown(study, learn_unproved, busy_server):
    first = learn_unproved()
    job = proofs.under_way(study)
    study.edit(search=Search("hill-climbing"))
    study.learn()
    assert job.ended.wait(60)
    assert proofs.under_way(study) is None

    study.show(first)
    job = proofs.under_way(study)
    busy_server.set()
    assert job.ended.wait(60)
    assert study.run.result.optimal
