"""The panel of a node that was clicked: its model, its effects and its runners-up."""

from contextlib import suppress

import pandas as pd
import streamlit as st

from bnengine.errors import InputError, count
from bnengine.graph.causal import descendants
from bnengine.graph.equivalence import markov_blanket
from bnengine.graph.network import Network
from bnengine.inference.effects import INTERVAL, effects_table, paper_table
from bnengine.inference.fit import fit_network
from bnengine.scores.cache.inspection import runners_up
from bnengine.scores.cache.score_cache import ScoreCache
from bnengine.search.result import Problem
from bnengine.study.analysis import Effects
from bnengine.study.run import Run
from bnengine.study.study import Study
from bnengine.ui import page
from bnengine.ui.fits import idle_problem
from bnengine.ui.network import focus, model
from bnengine.ui.server import jobs
from bnengine.ui.widgets.bound import action
from bnengine.ui.widgets.text import plain, signed
from bnengine.work import Progress, part, silent

# Rows times parameters. A larger model is fitted in a job, which can be cancelled.
_QUICK = 30_000


def show(study: Study, run: Run, node: str) -> None:
    result = run.result
    row = result.node_table.to_dict("index")[node]
    st.code(model.formula(run, node), language=None, wrap_lines=True)
    st.caption(
        f"{model.name(run, node)}. {count(row['df'], 'parameter')}, score {row['score']:,.2f}."
    )
    if focus.is_large(result.network) and focus.current(study).focus != (node,):
        icon = ":material/filter_center_focus:"
        action("Focus on it", focus.on, study, [node], key="focus on node", icon=icon)
    problem, obstacle, settings = None, "", study.analysis.effects
    saved = None if run.result.problem and study.lacks_effects(run) else run.effects
    try:
        problem = _ready(run, node, row["df"], settings if saved is None else None)
    except InputError as refusal:
        obstacle = str(refusal)
    if result.network.parents(node):
        with page.refusals():
            if saved is not None:
                _show_effects(saved[saved["node"] == node])
            elif problem:
                _show_effects(_effects(problem, result.network, node, settings))

    blanket = markov_blanket(result.network, node)
    st.markdown(
        f"**Markov blanket:** {plain(', '.join(sorted(blanket))) or 'empty'}",
        help="Its parents, its children and their other parents. Once these are known, the other "
        "variables say nothing more about it.",
    )
    st.markdown(
        "**Runner-up parent sets**",
        help="The best sets that add (+), drop (−) or swap one parent, and the change in score. "
        "Those that would close a cycle are left out.",
    )
    if problem is None:
        st.caption(plain(obstacle))
        return
    with page.refusals():
        _show_runners_up(_runners_up(problem, result.network, node), result.network, node)


def _ready(run: Run, node: str, parameters: float, effects: Effects | None) -> Problem:
    """The problem, once its data hold the fits that would keep the page waiting."""
    problem, network = idle_problem(run.result), run.result.network
    question = _ready, node, network, repr((run.analysis, effects)), run.fingerprint
    if problem.data.n_stored * parameters < _QUICK or question in problem.data.memo:
        return problem

    def work(progress: Progress) -> None:
        with suppress(InputError):  # The page meets the same refusal, and shows it.
            _runners_up(problem, network, node, part(progress, 0, 0.3))
            if effects:
                _effects(problem, network, node, effects, part(progress, 0.3, 1))
        problem.data.memo[question] = True

    # After Cancel it waits to be asked again.
    if st.session_state.get("node asked") != question or st.button("Work out its details"):
        st.session_state["node asked"] = question
        jobs.start("Looking at the node", work)
    raise InputError("They have not been worked out.")


def _effects(
    problem: Problem, network: Network, node: str, settings: Effects, progress: Progress = silent
) -> pd.DataFrame:
    """As on the Effects page, but with only this node's model fitted."""
    own = Network(network.nodes, [(parent, node) for parent in network.parents(node)])
    data, score = problem.data, problem.score
    fitted = fit_network(data, own, settings.estimator, score=score, progress=progress)
    return effects_table(fitted, steps=settings.steps_among(own.nodes), progress=progress)


def _runners_up(
    problem: Problem, network: Network, node: str, progress: Progress = silent
) -> pd.DataFrame:
    cache = ScoreCache(problem.data, problem.score, problem.prior)
    space = cache.space(problem.constraints)
    later = descendants(network, node)
    space = space._replace(allowed=space.allowed & [name not in later for name in cache.nodes])
    return runners_up(cache, space, node, network.parents(node), progress=progress)


def _show_effects(effects: pd.DataFrame) -> None:
    table = paper_table(effects)
    for (outcome, measure), rows in table.groupby(["Outcome", "Measure"], sort=False):
        lines = [f":gray[{str(measure).capitalize()} ({INTERVAL}) for] {plain(outcome)}"]
        for row in rows.to_dict("records"):
            effect = row[f"Effect ({INTERVAL})"].replace(
                " to ", "\N{NO-BREAK SPACE}to\N{NO-BREAK SPACE}"
            )
            note = f" :gray[{row['Note']}]" if row.get("Note") else ""
            lines.append(
                f"- **{plain(row['Parent'])}**, {plain(row['Comparison'])}: {effect}{note}"
            )
        st.markdown("\n".join(lines))


def _show_runners_up(best: pd.DataFrame, network: Network, node: str) -> None:
    parents = network.parents(node)

    def difference(others: tuple[str, ...]) -> str:
        dropped = [f"− {name}" for name in parents if name not in others]
        added = [f"+ {name}" for name in others if name not in parents]
        return "  \n".join(map(plain, dropped + added))

    if best.empty:
        st.caption("Any other set would break a constraint or close a cycle.")
        return
    table = {
        "Parents": list(map(difference, best["parents"])),
        "Score": list(map(signed, best["change"])),
    }
    st.table(pd.DataFrame(table), border="horizontal", hide_index=True)
