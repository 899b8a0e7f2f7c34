"""Reading dagitty's notation, `dag { A -> B <- { C D } }`."""

import re
from collections import deque
from itertools import product

from bnengine.errors import InputError
from bnengine.graph.network import Arc, Network

OPENING = re.compile(
    r"""\s*(?:[\w.]+\s*(?:<-|=)\s*)?(?:(?:dagitty::)?dagitty\s*\(\s*["']\s*)?"""
    r"""(?:p?dag|mag|pag)(?:\s+(?:[\w.]+|"[^"{]*"))?\s*\{"""
)
"""The start of a graph, bare or inside the R call that dagitty's web page offers for copying."""

_QUOTED = r'"(?:\\.|[^"\\])*"'
_TOKEN = re.compile(
    rf'{_QUOTED}|\[(?:{_QUOTED}|[^"\[\]])*\]|<->|[<@-]-[>@-]|->|<-|--|(?:[\w.]|-(?![->]))+|[^\s;,]',
    re.DOTALL,
)
_NAME = re.compile(rf"{_QUOTED}|(?:[\w.]|-(?![->]))+", re.DOTALL)
_EDGE = re.compile(r"[<@-]?-[>@-]?")
_MARKS = {"latent": "unmeasured", "unobserved": "unmeasured", "selected": "selected"}
_DEEPEST, _MOST_ARCS = 20, 200_000


def quoted(name: str) -> str:
    """A name as dagitty and Graphviz both quote it."""
    return '"' + re.sub(r'(["\\])', r"\\\1", name) + '"'


def read_dagitty(text: str) -> Network:
    """The marks of unmeasured and selection nodes are kept, and all others passed over."""
    tokens = deque(_TOKEN.findall(text, text.index("{") + 1))
    arcs: list[Arc] = []
    marked: dict[str, set[str]] = {"unmeasured": set(), "selected": set()}

    def take() -> str:
        if not tokens:
            raise InputError("The dagitty text ends before its closing }. Copy all of it.")
        return str(tokens.popleft())

    def operand(depth: int) -> list[str]:
        token = take()
        if token == "{" and depth < _DEEPEST:
            return block(depth + 1)
        if not _NAME.fullmatch(token):
            raise InputError(f"The dagitty text has {token[:40]} where a name should be.")
        return [re.sub(r'\\(["\\])', r"\1", token[1:-1]) if token[0] == '"' else token]

    def block(depth: int) -> list[str]:
        names: list[str] = []
        latest: list[str] = []
        declared: list[str] = []  # After an arc, the brackets are about the arc.
        while (token := take()) != "}":
            if token[0] == "[" and len(token) > 1:
                for mark in _MARKS.keys() & set(re.findall(r"\w+", re.sub(_QUOTED, "", token))):
                    marked[_MARKS[mark]].update(declared)
                continue
            if tokens and tokens[0] == "=":
                take(), take()
            elif token in ("->", "<-") and latest:
                earlier, latest, declared = latest, operand(depth), []
                if len(arcs) + len(earlier) * len(latest) > _MOST_ARCS:
                    raise InputError(f"The dagitty text has more than {_MOST_ARCS:,} arcs.")
                arcs.extend(product(earlier, latest) if token == "->" else product(latest, earlier))
                names += latest
            elif _EDGE.fullmatch(token) and latest:
                raise InputError(
                    f'The edge {token} after "{latest[-1]}" has no single direction. '
                    "Give it one with -> or <-, or remove it. A common cause that was not "
                    "measured is a node marked [latent]."
                )
            else:
                tokens.appendleft(token)
                latest = declared = operand(depth)
                names += latest
        return list(dict.fromkeys(names))

    return Network(block(0), arcs, **marked)
