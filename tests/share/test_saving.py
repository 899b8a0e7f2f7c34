import os
import stat
import subprocess
import sys

import pandas as pd
import pytest

import bnengine as bn
from bnengine.study.project import writing

posix = pytest.mark.skipif(os.name == "nt", reason="Windows has no such permissions")


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_a_result_of_the_library_can_be_saved(plain, tmp_path):
    result = bn.learn(bn.Dataset(plain.table), bn.Constraints(no_parents=["age"]), "aic")
    support, steps = bn.bootstrap(result, replicates=3), {"age": bn.Step(5, "years")}
    fitted = bn.fit_network(result.problem.data, result.network, "firth")
    effects = bn.effects_table(fitted, steps=steps).assign(mine="left out")
    bn.save(result, tmp_path / "a.bnproject", support=support, effects=effects, title="Mine")
    study = bn.open_project(tmp_path / "a.bnproject")
    assert (study.title, study.analysis.score, study.table) == ("Mine", "aic", None)
    assert study.analysis.constraints.no_parents == ("age",)
    assert study.run.support.samples == study.analysis.stability.replicates == 3
    chosen = study.analysis.effects
    assert (chosen.estimator, chosen.steps["age"]) == ("firth", steps["age"])
    bn.save(result, tmp_path / "effects.csv")
    saved = pd.read_csv(tmp_path / "effects.csv")
    assert set(zip(saved["parent"], saved["node"], strict=True)) == set(result.network.arcs)


def test_a_failed_save_leaves_the_old_file_whole(plain, tmp_path, monkeypatch):
    def no_room(descriptor):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "a.bnproject").write_bytes(b"old")
    monkeypatch.setattr("os.fsync", no_room)
    with pytest.raises(bn.InputError, match="No space left"):
        bn.save(plain, path)
    assert [(one, one.read_bytes()) for one in tmp_path.iterdir()] == [(path, b"old")]


@posix
@pytest.mark.parametrize("nameless", [True, False])
def test_permissions_are_kept_and_rows_are_private(plain, tmp_path, monkeypatch, nameless):
    if not nameless:
        monkeypatch.setattr(writing, "_nameless", lambda folder, mode: None)
    bn.save(plain, path := tmp_path / "a.bnproject")
    for chosen in 0o600, 0o664:
        path.chmod(chosen)
        bn.save(plain, path)
        assert mode(path) == chosen
    bn.save(plain, path, rows=True)
    assert (mode(path), list(tmp_path.iterdir())) == (0o600, [path])


@pytest.mark.parametrize("nameless", [True, False])
def test_a_killed_save_leaves_no_draft_behind(tmp_path, nameless):
    code = (
        "import os, pathlib, runpy, sys\n"
        f"write = runpy.run_path({writing.__file__!r})['write_whole']\n"
        f"if not {nameless}: vars(os).pop('O_TMPFILE', None)\n"
        "os.fsync = lambda descriptor: os._exit(9)\n"
        "write(pathlib.Path('a'), b'rows')"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == 9
    assert len(list(tmp_path.iterdir())) == (0 if nameless and sys.platform == "linux" else 1)
    writing.write_whole(tmp_path / "b", b"next")
    assert list(tmp_path.iterdir()) == [tmp_path / "b"]


def test_a_data_file_is_not_replaced_unless_forced(plain, tmp_path):
    (path := tmp_path / "data.csv").write_text("a,b\n1,2\n")
    with pytest.raises(bn.InputError, match="force=True"):
        bn.save(plain, path)
    assert path.read_text() == "a,b\n1,2\n"
    bn.save(plain, path, force=True)
    bn.save(plain, path)
    assert "Total" in path.read_text("utf-8")
