"""Print the benchmarks as one Markdown table: `python -m benchmarks [module ...]`."""

import argparse
import os
import pkgutil
import platform
from importlib import import_module
from pathlib import Path

from bnengine.search.learn import warm_up
from bnengine.work import CORES


def main() -> None:
    found = pkgutil.walk_packages([str(Path(__file__).parent)], "benchmarks.")
    modules = {one.name.rpartition(".")[2]: import_module(one.name) for one in found}
    known = [name for name, module in modules.items() if hasattr(module, "rows")]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("module", nargs="*", help=f"any of {', '.join(known)}; all by default")
    chosen = parser.parse_args().module or known
    if unknown := set(chosen) - set(known):
        parser.error(f"no benchmark is called {', '.join(sorted(unknown))}")

    print(f"{CORES} cores, {platform.machine()}, Python {platform.python_version()}.")
    if os.environ.get("BNENGINE_CLOCK") == "cpu":
        print("Times in this process are processor time, summed over the cores.")
    if not os.environ.get("BNENGINE_REFERENCE"):
        print("BNENGINE_REFERENCE is not set, so the cases on reference data are left out.")
    if not os.environ.get("BNENGINE_TRIALS"):
        print("BNENGINE_TRIALS is not set, so the cases on simulated studies are left out.")
    print("\n| Case | Target | Measured |\n|---|---|---|")
    warm_up()
    for name in chosen:
        for row in modules[name].rows():
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
