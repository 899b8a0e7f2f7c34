"""An edit to anything that is compiled into a kernel must not leave a stale one on disk."""

import os
import subprocess
import sys

import pytest

KERNEL = "from bnengine.compiled import kernel\n{}\n@kernel\ndef {}():\n    return {}\n"


def test_an_edit_at_any_depth_reaches_the_kernels_that_use_it(tmp_path):
    folder = tmp_path / "outer" / "inner"
    folder.mkdir(parents=True)
    imports = "from outer.inner import low\nfrom outer.numbers import SHIFT"
    (tmp_path / "top.py").write_text(KERNEL.format(imports, "top", "low.low() + SHIFT"))

    def answer(low, shift):
        (folder / "low.py").write_text(KERNEL.format("", "low", low))
        (folder.parent / "numbers.py").write_text(f"SHIFT = {shift}")
        command = [sys.executable, "-B", "-c", "import top; print(top.top())"]
        environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")}
        return int(subprocess.check_output(command, cwd=tmp_path, env=environment))

    assert [answer(1, 10), answer(2, 10), answer(2, 20)] == [11, 12, 22]


@pytest.mark.parametrize("fault", ["*.nbi", "*.nbc", "full disk"])
def test_an_emptied_cache_file_or_a_full_disk_costs_only_time(tmp_path, fault):
    (tmp_path / "one.py").write_text(KERNEL.format("", "one", 1))

    def answer(before=""):
        code = f"{before}\nimport one; print(one.one(), one.one.stats.cache_hits.total())"
        environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")}
        output = subprocess.check_output(
            [sys.executable, "-c", code], cwd=tmp_path, env=environment
        )
        return list(map(int, output.split()))

    if fault == "full disk":
        limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))"
        assert answer(f"import sys; sys.dont_write_bytecode = True; {limit}") == [1, 0]
    else:
        answer()
        for path in (tmp_path / "cache").rglob(fault):
            path.write_bytes(b"")
    assert [answer(), answer()] == [[1, 0], [1, 1]]
