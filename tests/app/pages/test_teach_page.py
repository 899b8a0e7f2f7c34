import pytest

from bnengine.teaching import LESSONS
from tests.app.controls import click


def text(app):
    return " ".join(element.value for element in app.markdown)


def open_part(open_page, part, **settings):
    app = open_page("teach")
    app.visitor.scratch.update({"teach part": part} | settings)
    return open_page("teach", like=app)


def test_the_lab_follows_the_sample_size_and_hands_its_data_on(open_page):
    app = open_page("teach")
    assert "8 true arcs found" in text(app)
    app.select_slider(key="lab rows").set_value(5000).run()
    assert "**8 of the 8 true arcs found**" in text(app)
    assert "**0 false arcs**" in text(app)
    click(app, "Analyse these data")
    study = app.visitor.study
    assert study.dataset().n_rows == 5000
    assert len(study.learn().result.network.arcs) == 8


def test_the_lab_hands_on_a_time_to_event(open_page):
    settings = {"lab True network": "Liver disease", "lab rows": 5000}
    app = open_part(open_page, "Simulation lab", **settings)
    assert "**7 of the 7 true arcs found**" in text(app)
    click(app, "Analyse these data")
    data = app.visitor.study.dataset()
    assert data.follow_up == {"died": ("died_time",)}
    assert {"lognormal", "two_part", "ordinal"} < set(data.families.values())


def test_a_random_truth_needs_a_family(open_page):
    settings = {"lab True network": "A random network", "lab Families": []}
    assert (
        "at least one family" in open_part(open_page, "Simulation lab", **settings).error[0].value
    )


@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_answers_its_control(open_page, name):
    app = open_part(open_page, "Lessons", lesson=name)
    before, lesson = text(app), LESSONS[name]
    assert lesson.moral in app.info[0].value
    other = lesson.settings[-1 if name == "Direction" else 0]
    control = app.select_slider if len(lesson.settings) > 4 else app.radio
    control(key=f"lesson {name}").set_value(other).run()
    assert not app.exception
    assert text(app) != before


@pytest.mark.parametrize(
    ("part", "settings", "charts"),
    [
        ("Compare scores", {"scores datasets": 1, "scores Nodes": 4}, 6),
        ("Compare estimators", {"estimators networks": 1}, 2),
    ],
)
def test_an_experiment_is_charted_until_its_settings_change(open_page, part, settings, charts):
    app = open_part(open_page, part, **settings)
    click(app, "Run the experiment")
    assert len(app.get("vega_lite_chart")) == charts
    assert "Conclusion" in app.info[0].value
    app.number_input(key=next(iter(settings))).set_value(2).run()
    assert not app.get("vega_lite_chart")
