"""An edit to anything that is compiled into a kernel must not leave a stale one on disk."""

import os
import subprocess
import sys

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
