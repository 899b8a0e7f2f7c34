"""How a network was questioned, for the methods text."""

from collections.abc import Callable, Iterator

from bnengine.errors import count, listing
from bnengine.independence.check import LEVEL
from bnengine.study.run import Run


def questioning(run: Run, cite: Callable[[str], str]) -> Iterator[str]:
    network, checks = run.result.network, run.checks
    if network.unmeasured:
        yield f"We assumed the unmeasured {listing(network.unmeasured)} in the causal diagram."
    if network.selected:
        yield f"The causal diagram had selection into the study on {listing(network.selected)}."
    if pattern := checks.pattern:
        method = (
            f"the FCI algorithm, which allows for unmeasured common causes{cite('fci')}"
            if pattern.hidden
            else f"the PC-stable algorithm{cite('pc')}"
        )
        yield (
            f"As a second method we ran {method}, under the same constraints, with "
            f"likelihood-ratio tests at the level {pattern.alpha:g}."
        )
    if (tests := checks.independences) and tests.tested:
        yield (
            f"We tested the {count(tests.tested, 'conditional independence')} that the network "
            f"implies by likelihood ratios, at {LEVEL:.0%} after Holm's correction{cite('holm')}."
        )
    if found := checks.validation:
        repeated = "the search and the fit" if run.result.method else "the fit"
        yield (
            f'Predictions of "{found.node}" were assessed by {found.folds}-fold cross-validation, '
            f"with {repeated} repeated in each fold, beside a regression on all other variables."
        )
