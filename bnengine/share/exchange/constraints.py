"""Constraints as a CSV file, one rule a row."""

from collections.abc import Collection

import pandas as pd

from bnengine.errors import InputError, listing, require_choice
from bnengine.graph.constraints import Constraints
from bnengine.share.exchange.spreadsheet import read_cells, to_csv

HEADER = ["rule", "from", "to", "number"]
RULES = ("forbid", "require", "tier", "no_parents", "max_parents")
_ARC_LIST_HEADERS = (["from", "to"], ["parent", "child"])


class ArcListError(InputError):
    """The file lists arcs, as bnlearn's blacklists and whitelists do, and no rules."""


def write_constraints(rules: Constraints) -> bytes:
    rows = [
        *(("forbid", *arc, "") for arc in rules.blacklist),
        *(("require", *arc, "") for arc in rules.whitelist),
        *(("tier", "", name, str(n)) for n, tier in enumerate(rules.tiers, 1) for name in tier),
        *(("no_parents", "", name, "") for name in rules.no_parents),
        *(("max_parents", "", name, str(limit)) for name, limit in rules.node_limits.items()),
        *[("max_parents", "", "", str(rules.default_limit))] * (rules.default_limit is not None),
    ]
    return to_csv(pd.DataFrame(rows, columns=HEADER))


def read_constraints(text: str, nodes: Collection[str], arcs_are: str | None = None) -> Constraints:
    """Also reads a plain from/to list, if `arcs_are` says whether to "forbid" or "require" them."""
    header, *body = [[cell.strip() for cell in row] for row in read_cells(text)] or [[]]
    columns = [name.lower() for name in header]
    records = [dict(zip(columns, row, strict=False)) for row in body]
    if "rule" not in columns:
        pair = next((pair for pair in _ARC_LIST_HEADERS if set(pair) <= set(columns)), None)
        if pair is None:
            raise InputError(
                f"The first row should name the columns {listing(HEADER)}, or, for a list of "
                f"arcs, {listing(HEADER[1:3])}. Download the constraints to see an example."
            )
        if arcs_are is None:
            raise ArcListError("The file lists arcs. Say whether they are forbidden or required.")
        records = [
            {"rule": arcs_are, "from": record.get(pair[0], ""), "to": record.get(pair[1], "")}
            for record in records
        ]
    rules = _assemble(records)
    if unknown := rules.names() - set(nodes):
        raise InputError(
            f"The file names {listing(sorted(unknown))}, but the columns are {listing(nodes, 30)}."
        )
    return rules


def _assemble(records: list[dict[str, str]]) -> Constraints:
    arcs: dict[str, list[tuple[str, str]]] = {"forbid": [], "require": []}
    tiers: dict[int, list[str]] = {}
    no_parents: list[str] = []
    limits: dict[str, int] = {}
    for row, record in enumerate(records, 2):
        rule, parent, child, number = (record.get(column, "") for column in HEADER)
        rule = rule.lower()
        try:
            require_choice("rule", rule, RULES)
            if rule in arcs:
                if not parent or not child:
                    raise InputError('An arc needs a name under both "from" and "to".')
                arcs[rule].append((parent, child))
            elif parent or not (child or rule == "max_parents"):
                raise InputError(f'The rule "{rule}" takes one name, under "to".')
            elif rule == "no_parents":
                no_parents.append(child)
            elif not (number.isdecimal() and len(number) < 10):
                raise InputError(f'The rule "{rule}" needs a whole number, but has "{number}".')
            elif rule == "tier":
                tiers.setdefault(int(number), []).append(child)
            elif limits.setdefault(child, int(number)) != int(number):
                raise InputError("An earlier row gives another limit. Keep one of the two.")
        except InputError as error:
            raise InputError(f"Row {row}: {error}") from None
    limit = limits.pop("", None)
    ordered = [tiers[number] for number in sorted(tiers)]
    return Constraints(arcs["forbid"], arcs["require"], ordered, no_parents, limits or limit, limit)
