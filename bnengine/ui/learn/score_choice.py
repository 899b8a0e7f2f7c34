"""Choosing a score: a few that suit most studies first, the rest a click away."""

from collections import defaultdict
from functools import partial

import streamlit as st

from bnengine.data.dataset import Dataset
from bnengine.scores.base import Option, Score
from bnengine.scores.custom import CustomScore
from bnengine.scores.registry import all_scores
from bnengine.scores.titles import score_title
from bnengine.study.study import Study
from bnengine.ui.server import visitor
from bnengine.ui.widgets.bound import bound
from bnengine.ui.widgets.text import plain

USUAL = ("auto", "bic", "aic", "bayes")


def choose_score(study: Study, data: Dataset) -> None:
    scores, chosen = all_scores(), study.analysis.score
    refusals = {name: score.refusal(data) for name, score in scores.items()}
    applicable = [name for name in scores if not refusals[name]]
    recommended = "bic" if study.analysis.is_classic else "auto"
    own = [name for name in scores if isinstance(scores[name], CustomScore)]
    offered = [name for name in dict.fromkeys([*USUAL, *own]) if name in applicable]
    offered += [chosen] * (chosen not in offered)
    choose = partial(_choose, study)
    bound(
        st.radio,
        "Score",
        key="score",
        value=chosen,
        store=choose,
        options=offered,
        format_func=lambda name: (
            f"**{plain(score_title(name))}**" + " :green-badge[Recommended]" * (name == recommended)
        ),
        captions=[plain(scores[name].summary) if name in scores else "" for name in offered],
        label_visibility="collapsed",
    )
    if chosen in scores:
        _options(study, scores[chosen])
    others = [name for name in applicable if name not in offered]
    bound(
        st.selectbox,
        "Another score",
        key="another score",
        value=None,
        store=choose,
        options=others,
        format_func=score_title,
        placeholder=f"{len(others)} more scores apply to these data",
        filter_mode="contains",
        label_visibility="collapsed",
    )
    # Scores of one class, such as the four criteria on one model, are refused for one reason.
    kin = defaultdict(list)
    for name in filter(refusals.get, scores):
        kin[type(scores[name])].append(name)
    if kin:
        with st.expander("Scores that do not apply to these data", type="compact"):
            for names in kin.values():
                titles = ", ".join(map(score_title, names))
                st.caption(f"**{plain(titles)}**  \n{plain(refusals[names[0]])}")


def _choose(study: Study, name: str) -> None:
    """A formula that was typed is still there after a look at another score."""
    remembered = visitor.shelf().scratch.setdefault("score options", {})
    remembered[study.analysis.score] = study.analysis.score_options
    study.edit(score=name, score_options=remembered.get(name, {}))


def _options(study: Study, score: Score) -> None:
    def store(name: str, value: Option) -> None:
        options = {**study.analysis.score_options, name: value}
        if value in (None, "", score.options[name]):
            del options[name]
        study.edit(score_options=options)

    for name, default in score.options.items():
        value = study.analysis.score_options.get(name, default)
        label = plain(name.replace("_", " ").capitalize())
        field = partial(bound, label=label, key=f"{score.name} {name}", store=partial(store, name))
        if isinstance(default, bool):
            field(st.checkbox, value=value)
        elif isinstance(default, str):
            field(st.text_input, value=value)
        elif isinstance(default, int):
            field(st.number_input, value=value, step=1)
        elif isinstance(default, float) or default is None:
            field(
                st.number_input,
                value=value,
                format="%g",
                step=1.0,
                placeholder="Automatic",
                clearable=True,
            )
        else:
            st.caption(f"{label} is set in the file that defines this score.")
