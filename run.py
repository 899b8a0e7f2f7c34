"""Set up a private environment beside this file, then run `bnengine` or the tests in it."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin") / "python"


def install(target: str) -> None:
    """Install `target` unless it is there already, so that later starts work offline."""
    wanted = (ROOT / "requirements.txt").read_bytes() + (ROOT / "pyproject.toml").read_bytes()
    receipt = ENVIRONMENT / f"installed{target}"
    if receipt.exists() and receipt.read_bytes() == wanted:
        return
    print("Installing into .venv; this happens once and takes a minute or two.", flush=True)
    venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    if subprocess.call([PYTHON, "-m", "pip", "install", "--quiet", "-e", target], cwd=ROOT):
        sys.exit("The installation failed; pip gives the reason above.")
    receipt.write_bytes(wanted)
    print("Compiling for this computer; this too happens once, and takes a minute.", flush=True)
    subprocess.call([PYTHON, "-m", "bnengine.cli.compiling"], cwd=ROOT)  # Or else at first use.


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["test"]:
        install(".[dev]")
        return subprocess.call([PYTHON, "-m", "pytest", *arguments[1:]], cwd=ROOT)
    install(".")
    return subprocess.call([PYTHON, "-m", "bnengine", *arguments])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
