"""Recognises the checkpoints of versions 1 and 2, and the folders of version 1.

These hold no rules. Once a puzzle is known to be the one that was saved, its rules are worded again as they were then.
The search goes on over those rules, and its next save is in the current format.
"""

from base64 import b64decode
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from puzzlekit.model.task import Task
from puzzlekit.rules.rule_set import RuleSet
from puzzlekit.storage.legacy.code_digests import old_digests
from puzzlekit.storage.legacy.fingerprints import OldFingerprint, OldPuzzle
from puzzlekit.storage.legacy.miscompiled import faulty_construct
from puzzlekit.storage.refusals import ANOTHER_PUZZLE, Mismatch, Unconfirmed, code_mismatch


class OldSearch(NamedTuple):
    """A saved search that is known to be the puzzle's own."""

    rules: RuleSet | None  # None if it began without rules
    faulty_construct: str | None = None  # in the puzzle's code, which the release that saved it could miscompile

    @property
    def can_go_on(self) -> bool:
        return self.faulty_construct is None

    def restart_note(self, place: Path, new_place: Path) -> str:
        return (
            f"An earlier puzzlekit saved {place}, and its compiler could get {self.faulty_construct} wrong. "
            f"That search was left as it is. This one starts again, and is saved in {new_place}."
        )


def recognise_checkpoint(
    file: Path, header: Mapping[str, Any], layout: bytes | None, task: Task, tick: Callable[[], None]
) -> OldSearch:
    """`layout` is that of a search over compiled code. Raises Mismatch or Unconfirmed."""
    puzzle = OldPuzzle(task, tick, "layers", edition=header.get("tracer", 1))
    found = puzzle.recognise(header["fingerprint"])
    if found is None and "python" in header:
        raise _mismatch(puzzle.as_traced, header["python"])
    if found is None:
        raise _doubt_about_first_release(file, header["fingerprint"], puzzle)
    # The releases before 0.3 did not record themselves.
    ran_compiled_code = layout is not None or (header["engine"] == "compiled" and found.rules is None)
    if ran_compiled_code and "release" not in header:
        return OldSearch(found.rules, faulty_construct(task, [layout] if layout else []))
    return OldSearch(found.rules)


def _doubt_about_first_release(file: Path, stored: str, puzzle: OldPuzzle) -> Exception:
    """The error for a checkpoint of release 0.1 that does not match. That release did not record its Python."""
    if puzzle.may_be_first(stored):
        return Unconfirmed(
            f"{file} is from an earlier puzzlekit, whose fingerprint cannot confirm this puzzle's code. "
            "It was left as it is. To keep checkpoints, name another folder."
        )
    if puzzle.as_traced.rests_on_code:
        return Mismatch(f"{ANOTHER_PUZZLE}, or from another version of Python")
    return Mismatch(ANOTHER_PUZZLE)


def _mismatch(expected: OldFingerprint, saved_python: str) -> Mismatch:
    return code_mismatch(saved_python) if expected.rests_on_code else Mismatch(ANOTHER_PUZZLE)


def recognise_folder(
    owner: Mapping[str, Any], plans: Iterable[Mapping[str, Any]], task: Task, tick: Callable[[], None]
) -> OldSearch | None:
    """`plans` are those of the folder's searches. None if its puzzle had no fingerprint. Raises Mismatch."""
    if owner["fingerprint"] is None:
        return None
    subject = "layers" if owner["kind"] == "layers" else "distance"
    puzzle = OldPuzzle(task, tick, subject, edition=owner.get("tracer", 2))
    found = puzzle.recognise(owner["fingerprint"])
    if found is None:
        raise _mismatch(puzzle.as_traced, owner["python"])
    # The releases before 0.3 did not record themselves.
    layouts = [b64decode(plan["layout"]) for plan in plans if plan.get("form") == "own code" and "release" not in plan]
    return OldSearch(found.rules, faulty_construct(task, layouts) if layouts else None)


def rename_searches(searches: dict[str, Any], start: Any, family: type, digest: str) -> None:
    """The name of a search over compiled code ends with the digest of its start. Replace old digests by this one."""
    for old_digest in old_digests(start, family):
        for name in [name for name in searches if name.endswith(old_digest)]:
            searches[name.removesuffix(old_digest) + digest] = searches.pop(name)
