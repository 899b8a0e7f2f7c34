"""Writing an output to the path that names its format, whole or not at all."""

import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pandas as pd

from bnengine.data.variables import Variables
from bnengine.errors import InputError
from bnengine.inference.stability.support import ArcSupport, problem_of
from bnengine.search.result import Result
from bnengine.share.outputs import OUTPUTS, Output
from bnengine.study.analysis import Analysis
from bnengine.study.study import Run, Study


def kind_of(path: Path) -> Output:
    """The longest suffix decides; `effects.csv` counts as ending in `.effects.csv`."""
    name = f".{path.name}".lower()
    matches = [suffix for suffix in OUTPUTS if name.endswith(suffix.lower())]
    if not matches or not path.suffix:
        raise InputError(
            f'The format of "{path}" is not known from its name. '
            f"End it in one of {', '.join(OUTPUTS)}."
        )
    return OUTPUTS[max(matches, key=len)]


def check_paths(paths: Sequence[Path], inputs: Sequence[Path]) -> None:
    """Refuse now what would fail, or destroy an input, once the work is done."""
    for path in paths:
        kind_of(path)
        with _draft(path) as (target, draft):
            if target.exists() and any(one.exists() and target.samefile(one) for one in inputs):
                raise InputError(f'"{path}" is an input, and would be lost. Choose another name.')
            draft.touch()


def save(
    analysis: Result | Study,
    path: str | os.PathLike[str],
    *,
    support: ArcSupport | None = None,
    effects: pd.DataFrame | None = None,
    title: str | None = None,
    notes: str | None = None,
    rows: bool = False,
    greyscale: bool = False,
) -> None:
    """Write a report, project, figure, table, network or script, as the suffix of `path` says.

    `support` and `effects` come from `bootstrap` or `arc_probabilities`, and `effects_table`.
    Only a project can hold the data, and only with `rows`. The file appears whole or not at all.
    """
    kind = kind_of(Path(path))
    study = replace(analysis) if isinstance(analysis, Study) else _study_of(analysis)
    study.title, study.notes = title or study.title, notes or study.notes
    if support is not None or effects is not None:
        old = study.shown()
        if support is not None and set(support.nodes) != set(old.result.network.nodes):
            raise InputError("The support was measured on other nodes than this result has.")
        new = replace(old, support=support or old.support)
        new.effects = old.effects if effects is None else effects
        study.runs, study.run = [new if run is old else run for run in study.runs], new
    with _draft(Path(path)) as (target, draft):
        with draft.open("xb") as file:
            file.write(kind.render(study, rows, greyscale))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)


def _study_of(result: Result) -> Study:
    problem = problem_of(result)
    variables, score = Variables.of(problem.data), problem.score
    analysis = Analysis(
        variables, problem.constraints, score.name, score.options, problem.prior, result.search
    )
    study = Study()
    study.load(problem.data.table, problem.data.table.attrs.get("name", ""), analysis)
    study.keep(Run(study.next_label(), analysis, study.fingerprint, result))
    return study


@contextmanager
def _draft(path: Path) -> Iterator[tuple[Path, Path]]:
    """Where `path` leads, and an unused name beside it that is cleared away afterwards."""
    try:
        target = path.expanduser().resolve()
        if target.exists() and not target.is_file():
            raise InputError(f'"{path}" is a folder or a device. Give the name of a file.')
        if not target.parent.is_dir():
            raise InputError(f'"{path}" cannot be written: there is no folder "{path.parent}".')
        draft = target.with_name(f".bnengine-{secrets.token_hex(8)}")
        try:
            yield target, draft
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f'"{path}" cannot be written: {error.strerror}.') from None
