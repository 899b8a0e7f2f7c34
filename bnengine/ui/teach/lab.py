"""The simulation lab: choose a truth, simulate from it, and see what is learned."""

from collections.abc import Callable
from typing import Any, NamedTuple

import streamlit as st

from bnengine.data.variables import Variables
from bnengine.errors import count
from bnengine.families import FAMILIES
from bnengine.graph.compare import compare
from bnengine.graph.constraints import Constraints
from bnengine.inference import recovery
from bnengine.inference.simulation.generator import Generator
from bnengine.inference.truth import PRESETS, preset_truth, random_truth
from bnengine.scores.titles import score_title
from bnengine.share.drawing import draw
from bnengine.study.analysis import Analysis
from bnengine.study.study import Study
from bnengine.ui import page
from bnengine.ui.server import jobs, visitor
from bnengine.ui.teach.pictures import overlay, ring
from bnengine.ui.widgets import canvas
from bnengine.ui.widgets.bound import remembered
from bnengine.work import Progress

RANDOM = "A random network"
SIZES = (20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 20_000)
_MOST_PARENTS = 4
_INTRODUCTION = (
    "With real data, nobody knows the right answer. Here you choose a true network, the program "
    "makes up a study from it, and the search tries to find the network again from those rows "
    "alone. Raise the sample size and watch it find the arcs that it missed, or try a score "
    "that is less strict."
)


class Choice(NamedTuple):
    """A true network as the user described it. Presets use only the name and the effect."""

    name: str
    effect: float
    nodes: int = 0
    density: float = 0.0
    families: tuple[str, ...] = ()
    seed: int = 0

    def truth(self) -> Generator:
        if self.name != RANDOM:
            return preset_truth(self.name, self.effect)
        return random_truth(
            self.nodes, self.density, self.families, self.effect, self.seed, _MOST_PARENTS
        )


def choose_truth(key: str, default: str) -> Choice:
    def ask(widget: Callable[..., Any], label: str, value: Any, **options: Any) -> Any:
        return remembered(widget, label, f"{key} {label}", value, **options)

    name = ask(st.selectbox, "True network", default, options=[*PRESETS, RANDOM])
    with st.popover("Change the truth", icon=":material/tune:"):
        effect = ask(
            st.slider,
            "Effect size",
            0.5,
            min_value=0.1,
            max_value=1.5,
            step=0.1,
            help="The typical change in a child's linear predictor (mean, log odds, log count or "
            "log hazard) for one standard deviation of a parent.",
        )
        if name != RANDOM:
            return Choice(name, effect)
        nodes = ask(st.slider, "Nodes", 10, min_value=3, max_value=20)
        percent = ask(
            st.slider,
            "Density",
            20,
            min_value=5,
            max_value=80,
            step=5,
            format="%d%%",
            help=f"The share of pairs that are joined, with up to {_MOST_PARENTS} parents a node.",
        )
        families = ask(
            st.multiselect,
            "Families",
            ["gaussian", "binomial", "poisson"],
            options=FAMILIES,
            format_func=lambda family: FAMILIES[family].title,
        )
        seed = ask(st.number_input, "Network number", 0, min_value=0, max_value=2**31 - 1)
    return Choice(name, effect, nodes, percent / 100, tuple(families), seed)


def show() -> None:
    scratch = visitor.scratch()
    st.markdown(_INTRODUCTION)
    controls, picture = st.columns([2, 5], gap="medium")
    with controls:
        choice = choose_truth("lab", next(iter(PRESETS)))
        rows = remembered(
            st.select_slider,
            "Sample size",
            "lab rows",
            200,
            options=SIZES,
            format_func="{:,}".format,
        )
        score = remembered(
            st.selectbox,
            "Score",
            "lab score",
            "auto",
            options=recovery.SCORES,
            format_func=score_title,
        )
        if st.button("Draw another sample", icon=":material/casino:"):
            scratch["lab seed"] = scratch.get("lab seed", 0) + 1
    seed = scratch.get("lab seed", 0)
    settings = choice, rows, score, seed
    with picture, page.refusals(stop=True):
        truth = choice.truth()
    families, rules = recovery.families_of(truth), recovery.roomy_constraints(truth)
    if score != "loglik":  # It would take every parent that there is.
        rules = Constraints()

    def learn(progress: Progress) -> None:
        data = recovery.simulated_data(truth, rows, seed, curves="auto")
        scratch["lab learned"] = settings, recovery.recover(data, score, rules, progress)

    learned_for, learned = scratch.get("lab learned", (None, None))
    # Asked once only, so that a job that is cancelled stays cancelled.
    if learned_for != settings and scratch.get("lab asked") != settings:
        scratch["lab asked"] = settings
        jobs.start("Learning from the simulated data", learn)

    with picture:
        layout = ring(truth.network.order())
        if learned_for == settings:
            scratch["lab asked"] = None
            found = compare(learned, truth.network)
            st.markdown(
                f"**{len(found.shared) + len(found.reversed)} of the "
                f"{count(len(truth.network.arcs), 'true arc')} found**, {len(found.reversed)} of "
                f"them reversed, and **{count(len(found.extra), 'false arc')}**."
            )
            drawing = overlay(learned, truth.network, families, layout)
        else:
            st.markdown("This is the truth. Nothing has been learned with these settings yet.")
            drawing = draw(truth.network, families, layout=layout)
        canvas.show(drawing, "lab", clicks=False)
        st.caption(
            "A reversed arc need not be a mistake: some directions cannot be told from data. See "
            "the lesson “Direction”."
        )

    tip = "They open as a study of their own." if not visitor.study().empty else None
    if controls.button("Analyse these data", type="primary", help=tip):
        variables = Variables(families=families, follow_up=recovery.follow_up_of(truth))
        analysis = Analysis(variables, rules, score, suggest_tiers=False)
        study = Study.of(truth.simulate(rows, seed), f"{choice.name} (simulated)", analysis)
        visitor.shelf().add(study, keep_rows=True)  # They are no one's, and are in no file.
        page.go("data")
