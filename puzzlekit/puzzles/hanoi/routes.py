"""Parses Hanoi's `routes` into arcs: the ordered pairs of pegs between which a disk may move."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise, permutations
from typing import TypeAlias

from puzzlekit.authoring import UsageError, brief, suggestion

Arc: TypeAlias = tuple[str, str]

PEG = r"R\d+|[A-Z]"  # a peg's name: A to Z, then R27, R28 and so on
_SHAPES = ("any", "cyclic", "linear", "star")  # the named sets of routes; the hub of a star is peg B


def parse_routes(routes: str | Iterable[str | Sequence[str]], pegs: Sequence[str]) -> frozenset[Arc]:
    """From the name of a shape, or from arcs such as "AB+BC+CA"."""
    match routes.lower() if isinstance(routes, str) else None:
        case "any":
            return frozenset((a, b) for a, b in permutations(pegs, 2))
        case "cyclic":
            return frozenset(arc for arc in pairwise([*pegs, pegs[0]]) if arc[0] != arc[1])
        case "linear":
            return frozenset([*pairwise(pegs), *pairwise(pegs[::-1])])
        case "star":
            return frozenset((a, b) for a, b in permutations(pegs, 2) if "B" in (a, b))
    arcs = set()
    for arc in filter(None, routes.split("+")) if isinstance(routes, str) else routes:
        text = arc if isinstance(arc, str) else "".join(map(str, arc))
        if not (ends := re.fullmatch(f"({PEG})({PEG})", text.strip().upper())):
            raise UsageError(f"The routes {brief(text)} are no shape, nor arcs like AB+BC. {suggestion(text, _SHAPES)}")
        if ends[1] == ends[2] or not {ends[1], ends[2]} <= set(pegs):
            raise UsageError(f"The route {text} must join two different pegs from {pegs[0]} to {pegs[-1]}.")
        arcs.add((ends[1], ends[2]))
    return frozenset(arcs)


def joins_three_pegs(arcs: frozenset[Arc]) -> bool:
    """Whether each of A, B and C can be reached from the others."""
    return all((a, b) in arcs or {(a, c), (c, b)} <= arcs for a, b, c in permutations("ABC"))
