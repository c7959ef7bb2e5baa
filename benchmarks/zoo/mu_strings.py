"""Hofstadter's MIU system: strings without bound, and a regular expression in the rules."""

import re
from dataclasses import dataclass

import puzzlekit


@dataclass(frozen=True)
class MIU(puzzlekit.Puzzle):
    goal: str = "MUIIU"
    start: str = "MI"

    def successors(self, s):
        if s.endswith("I"):
            yield "add U", s + "U"
        yield "double", s + s[1:]
        for old, new in ("III", "U"), ("UU", ""):
            for m in re.finditer(f"(?={old})", s):
                yield f"{old} at {m.start()}", s[: m.start()] + new + s[m.start() + len(old) :]
