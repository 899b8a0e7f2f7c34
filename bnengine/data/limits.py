"""The sizes past which data are refused."""

from collections.abc import Mapping

from bnengine.errors import InputError

FILE_BYTES = 500 * 2**20
ROWS = 5_000_000
COLUMNS = 10_000
# As many as the largest text file can hold; a compressed format could pack in far more.
CELLS = FILE_BYTES // 2
# A sheet is held as a full grid, from its first cell to its last.
SHEET_CELLS = 50_000_000
NODES = 500
LEVELS = 50


def check_bytes(size: int) -> None:
    if size > FILE_BYTES:
        raise InputError(
            f"The file holds more than {FILE_BYTES // 2**20} MB, which is the limit, also once "
            "decompressed. Save only the columns and rows that you need."
        )


def check_shape(rows: int, columns: int, cells: int | None = None) -> None:
    cells = min(cells or CELLS, CELLS)  # Looked up now, since a shared server lowers it.
    sizes = ("rows", rows, ROWS), ("columns", columns, COLUMNS), ("cells", rows * columns, cells)
    for unit, size, limit in sizes:
        if size > limit:
            raise InputError(
                f"The table has more than {limit:,} {unit}, which is the limit. "
                "Save only the columns and rows that you need."
            )


def check_nodes(rows: int, nodes: int, set_aside: Mapping[str, str]) -> None:
    if rows < 2:
        raise InputError("The table has fewer than two rows, which is too few to learn from.")
    if not nodes:
        reasons = "; ".join(f'"{name}": {why}' for name, why in list(set_aside.items())[:8])
        aside = f" Set aside are {reasons}." if reasons else ""
        raise InputError(f"No column is left to be a node.{aside} Include at least one.")
    if nodes > NODES:
        raise InputError(
            f"{nodes:,} columns would be nodes, and the limit is {NODES}. Leave some out."
        )
