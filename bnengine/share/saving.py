"""Writing an output to the path that names its format, without destroying anything else."""

import hashlib
import os
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd
from platformdirs import user_cache_path

from bnengine.data.variables import Variables
from bnengine.errors import InputError, require_type
from bnengine.graph.view import View
from bnengine.inference.stability.support import ArcSupport, problem_of
from bnengine.search.result import Result
from bnengine.share.outputs import OUTPUTS, Output
from bnengine.study.analysis import Analysis, Question, Stability
from bnengine.study.project.writing import write_whole
from bnengine.study.study import Study

# An output with one of these endings could take the place of somebody's data or manuscript.
_LIKE_DATA = ".csv", ".txt", ".xlsx", ".docx", ".zip"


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


def check_paths(paths: Sequence[Path], inputs: Sequence[Path], force: bool) -> None:
    """Refuse now what would fail once the work is done, or destroy a file that is no output."""
    for path in paths:
        kind_of(path)
        with _writing(path) as target:
            if target.exists() and any(one.exists() and target.samefile(one) for one in inputs):
                raise InputError(f'"{path}" is an input, and would be lost. Choose another name.')
            if not force:
                _refuse_unless_output(path, target, "--force")
            if not os.access(target.parent, os.W_OK):
                raise InputError(f'"{path}" cannot be written: its folder is read-only.')


def save(
    analysis: Result | Study,
    path: str | os.PathLike[str],
    *,
    support: ArcSupport | None = None,
    effects: pd.DataFrame | None = None,
    questions: Sequence[Question] = (),
    title: str | None = None,
    notes: str | None = None,
    rows: bool = False,
    greyscale: bool = False,
    view: View | None = None,
    masking: bool | None = None,
    force: bool = False,
) -> None:
    """Write a report, project, figure, table, network or script, as the suffix of `path` says.

    The file appears whole or not at all, and one that is replaced keeps its permissions.

    Args:
        analysis: a result of `learn`, or a study from `open_project`, which is not changed.
        support: from `bootstrap` or `arc_probabilities`.
        effects: from `effects_table`.
        questions: total effects to estimate and include, beside any that the study has.
        rows: put the data in a project, which is then readable by its owner alone.
        greyscale: draw a network figure without colour.
        view: the part of the network to draw. A study has its own, and `View()` is the whole.
        masking: False shows levels and counts of under 5 people. A study has its own setting.
        force: replace a CSV, text, Excel, Word or zip file that is no earlier output.

    Raises:
        InputError: if the format is not known, or the file cannot be made or written.
    """
    kind = kind_of(Path(path))
    study = analysis.copy() if isinstance(analysis, Study) else _study_of(analysis)
    study.describe(title or None, notes or None)
    if masking is not None:
        study.set_masking(masking)
    if view is not None:
        require_type(view, View, 'the view as in View("age", steps=2)')
        view.check(study.shown().result.network.nodes)
        study.set_view(view)
    if effects is not None:
        study.set_effects(study.attach(study.shown()), effects)
    if support is not None:
        if set(support.nodes) != set(study.shown().result.network.nodes):
            raise InputError("The support was measured on other nodes than this result has.")
        study.edit(stability=Stability.of(support))
        study.set_support(study.shown(), support, study.analysis.stability)
    require_type(questions, Sequence, 'the questions as [Question("smoker", "weight")]')
    for question in questions:
        require_type(question, Question, 'each question as Question("smoker", "weight")')
        study.ask(study.shown(), question)
    with _writing(Path(path)) as target:
        if not force and target.suffix.lower() in _LIKE_DATA:
            _refuse_unless_output(Path(path), target, "force=True")
        content = kind.render(study, rows, greyscale)
        write_whole(target, content, private=rows and kind.rows)
    with suppress(OSError):  # Replacing it will then take force.
        receipt = _receipt(hashlib.sha256(content).hexdigest())
        receipt.parent.mkdir(parents=True, exist_ok=True)
        receipt.touch()


def _study_of(result: Result) -> Study:
    problem = problem_of(result)
    variables, score, table = Variables.of(problem.data), problem.score, problem.data.table
    analysis = Analysis(
        variables, problem.constraints, score.name, score.options, problem.prior, result.search
    )
    analysis = replace(analysis, suggest_tiers=False)  # Any that applied are in the constraints.
    study = Study.of(table, table.attrs.get("name", ""), analysis)
    study.add(result)
    return study


def _receipt(digest: str) -> Path:
    """An empty file, named by the hash of an output. One that was edited since has none."""
    return user_cache_path("bnengine") / "outputs" / digest


def _refuse_unless_output(path: Path, target: Path, forcing: str) -> None:
    if not target.exists() or not target.stat().st_size:
        return
    with target.open("rb") as file:
        if _receipt(hashlib.file_digest(file, "sha256").hexdigest()).exists():
            return
        with suppress(zipfile.BadZipFile):
            if "project.json" in zipfile.ZipFile(file).namelist():
                return
    raise InputError(
        f'"{path}" exists, and is no earlier output of bnengine or has been edited since. '
        f"Choose another name, or replace it with {forcing}."
    )


@contextmanager
def _writing(path: Path) -> Iterator[Path]:
    """Where `path` leads. What the system refuses meanwhile is put in plain words."""
    try:
        target = path.expanduser().resolve()
        if target.exists() and not target.is_file():
            raise InputError(f'"{path}" is a folder or a device. Give the name of a file.')
        if not target.parent.is_dir():
            raise InputError(f'"{path}" cannot be written: there is no folder "{path.parent}".')
        yield target
    except OSError as error:
        raise InputError(f'"{path}" cannot be written: {error.strerror}.') from None
