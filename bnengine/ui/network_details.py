"""The panel beside the picture: the run as a whole, or the node or arc that was clicked."""

import pandas as pd
import streamlit as st

from bnengine.errors import InputError, count
from bnengine.families import FAMILIES
from bnengine.graph.equivalence import markov_blanket
from bnengine.graph.network import Arc, Network
from bnengine.inference.effects import INTERVAL, effects_table, paper_table
from bnengine.inference.fit import fit_network
from bnengine.scores.cache import ScoreCache
from bnengine.scores.inspection import runners_up
from bnengine.search.result import Problem, Result
from bnengine.study import Run, Study
from bnengine.ui import network_edits, page, visitor
from bnengine.ui.fits import NEEDS_DATA, idle_problem
from bnengine.ui.text import plain

_RULES = {
    "forbid": "Rule out this direction. The search may then use the opposite one.",
    "require": "Keep this arc in every network.",
    "release": "Stop requiring this arc.",
    "reverse": "Require the opposite direction.",
    "forbid both ways": "Rule out any arc between these two variables.",
}


def show(study: Study, run: Run, key: str) -> None:
    """`key` is where the picture keeps its selection, which the menu here shares."""
    # Beside a tall picture the panel stays in sight.
    column = f"[data-testid=stColumn]:has(.st-key-{key})"
    st.html(f"<style>{column} {{ position: sticky; top: 3rem; align-self: flex-start; }}</style>")
    network = run.result.network
    choices: list[str | Arc] = [*sorted(network.nodes, key=str.casefold), *network.arcs]
    if st.session_state.get(key) not in choices:
        st.session_state[key] = None
    chosen = st.selectbox(
        "Node or arc",
        choices,
        index=None,
        key=key,
        format_func=lambda choice: choice if isinstance(choice, str) else " → ".join(choice),
        placeholder="Click a node or an arc",
        label_visibility="collapsed",
    )
    if chosen is None:
        _run(run)
    elif isinstance(chosen, str):
        _node(run, chosen)
    else:
        _arc(study, run, chosen)


def _run(run: Run) -> None:
    result, steps = run.result, network_edits.history(run)
    change = result.score - steps[-1].before.result.score if steps else None
    st.metric(
        f"Score ({plain(run.analysis.score)})",
        f"{result.score:,.2f}",
        None if change is None else f"{change:+,.2f}",
        help="The sum over the nodes. Higher is better.",
    )
    if steps:
        st.caption(plain(f"Last change: {steps[-1].title}"))
    st.markdown(_standing(result))
    sizes = len(result.network.nodes), len(result.network.arcs), result.n_rows
    st.markdown(", ".join(map(count, sizes, ("node", "arc", "row"))))
    if result.method and result.network.arcs and not run.analysis.constraints.names():
        st.caption(
            "Without constraints, the data alone chose the directions, and an arc may point "
            "against time. Say what came first under **Constraints**."
        )
    st.caption(
        "Click a node to see its model, or an arc to forbid, require or reverse it. "
        "Drag the nodes to arrange them."
    )


def _standing(result: Result) -> str:
    if result.optimal:
        return ":green-badge[Proved best]  \nNo network that keeps the constraints scores higher."
    if not result.method:
        return ":gray-badge[Not from a search]  \nThis network was edited, imported or adopted."
    bound = "A better network may exist."
    if result.gap is not None:
        bound = f"No network scores more than {result.gap:,.2f} higher."
    return f":orange-badge[Best found]  \nBy {plain(result.method)}. {bound}"


def _node(run: Run, node: str) -> None:
    result, variables = run.result, run.analysis.variables
    row = result.node_table.to_dict("index")[node]
    terms = [*result.network.parents(node), *variables.adjust]
    if node in variables.person_time:
        terms.append(f"offset(log({variables.person_time[node]}))")
    if variables.group:
        terms.append(f"(1 | {variables.group})")
    st.code(f"{node} ~ {' + '.join(terms) or 1}", language=None, wrap_lines=True)
    family = FAMILIES[row["family"]].title
    st.markdown(f"{family}, {count(row['df'], 'parameter')}, score {row['score']:,.2f}")
    if result.network.parents(node):
        with page.refusals():
            _effects(run, node)

    blanket = markov_blanket(result.network, node)
    st.markdown(
        f"**Markov blanket:** {plain(', '.join(sorted(blanket))) or 'empty'}",
        help="Its parents, its children and their other parents. Once these are known, the other "
        "variables say nothing more about it.",
    )
    st.markdown(
        "**Runner-up parent sets**",
        help="The best sets that add (+), drop (−) or swap one parent, and the change in score. "
        "Those marked (cycle) would close a cycle with the other arcs.",
    )
    try:
        _runners_up(idle_problem(result), result.network, node)
    except InputError as refusal:
        st.caption(plain(refusal))


def _effects(run: Run, node: str) -> None:
    """As on the Effects page; if that has not been opened, only this node's model is fitted."""
    effects, problem, network = run.effects, run.result.problem, run.result.network
    if effects is None:
        if problem is None or visitor.current().busy:
            return  # The runners-up say why.
        own = Network(network.nodes, [(parent, node) for parent in network.parents(node)])
        with st.spinner("Fitting"):
            effects = effects_table(fit_network(problem.data, own))
    table = paper_table(effects[effects["node"] == node])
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


def _runners_up(problem: Problem, network: Network, node: str) -> None:
    parents = network.parents(node)

    def difference(others: tuple[str, ...]) -> str:
        dropped = [f"− {name}" for name in parents if name not in others]
        added = [f"+ {name}" for name in others if name not in parents]
        return "  \n".join(map(plain, dropped + added))

    def change(others: tuple[str, ...], amount: float) -> str:
        try:
            network.changed(add=[(parent, node) for parent in others])
        except InputError:
            return f"{_signed(amount)} :gray[(cycle)]"
        return _signed(amount)

    with st.spinner("Scoring"):
        cache = ScoreCache(problem.data, problem.score, problem.prior)
        best = runners_up(cache, cache.space(problem.constraints), node, parents)
        table = {
            "Parents": list(map(difference, best["parents"])),
            "Score": list(map(change, best["parents"], best["change"])),
        }
        if len(best):
            st.table(pd.DataFrame(table), border="horizontal", hide_index=True)
        else:
            st.caption("The constraints leave no other choice.")


def _arc(study: Study, run: Run, arc: Arc) -> None:
    result = run.result
    row = result.arc_table.set_index(["parent", "child"]).to_dict("index")[arc]
    st.markdown(
        "**The direction is undecided:** a network with the same independences reverses it."
        if row["undecided"]
        else "The direction follows from the other arcs or from the constraints."
    )
    st.markdown(
        f"Score if removed: **{_signed(row['on_removal'])}**  \n"
        f"Score if reversed: **{_signed(row['on_reversal'])}**"
    )
    if result.problem is None:
        st.caption(NEEDS_DATA)
        return
    st.caption("Add a constraint and learn again")
    needless = "require" if arc in study.analysis.constraints.whitelist else "release"
    rules = st.container(horizontal=True, gap="xsmall")
    for name, tip in _RULES.items():
        if name != needless and rules.button(name.capitalize(), key=f"rule {name}", help=tip):
            with page.refusals():
                network_edits.rule(study, run, name, arc)
    st.caption("Or edit by hand, without a search")
    moves = st.container(horizontal=True, gap="xsmall")
    for move in ("remove", "reverse"):
        if moves.button(network_edits.MOVES[move], key=f"arc {move}"):
            with page.refusals():
                network_edits.edit(study, run, move, arc)


def _signed(change: float) -> str:
    return "not allowed" if pd.isna(change) else f"{change:+z,.2f}".replace("-", "−")
