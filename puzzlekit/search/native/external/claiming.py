"""Checks that the folder of a search on disk is new or belongs to this puzzle, and locks it while the search runs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import attrs

from puzzlekit.model.code_digest import Opaque, source_digest
from puzzlekit.rules.rule_set import RuleSet
from puzzlekit.search.job import Job
from puzzlekit.search.native.external.folder import MANIFEST, VERSION, Folder
from puzzlekit.storage.fingerprint import Fingerprint
from puzzlekit.storage.owner import Claimant, Owner, SearchClaim
from puzzlekit.storage.refusals import ANOTHER_PUZZLE, Mismatch
from puzzlekit.support.errors import EngineDeclined

_RESTARTED = "restarted"  # the subfolder for a new search, if the folder's own is too old to resume
_COMMANDS = {"layers": "explore", "route": "distance, solve or verify"}


class FolderClaim:
    """A job's claim to the named folder, for a `kind` of "layers" or "route". Nothing is written until `held`.

    Raises UsageError if the folder holds anything but this puzzle's search.
    """

    def __init__(self, job: Job, kind: str, name: "str | os.PathLike[str]") -> None:
        self._job = job
        self._kind = kind
        restarted = Path(name, _RESTARTED).absolute()
        self._folder = Folder(restarted if (restarted / MANIFEST).exists() else name)
        self._fingerprint = Fingerprint(job.task, self._find_rules)
        self._claimant = Claimant(self._fingerprint, job.budget.tick, seeks_goal=kind == "route")
        try:
            claim = self._claim_saved_search()
        except Mismatch as mismatch:
            raise self._folder.refusal(str(mismatch)) from None
        self._begins_afresh = claim is None
        self._claim = claim or self._claimant.claim_over(self._fingerprint.rules)

    def _find_rules(self) -> RuleSet:
        """On disk, a search on rules counts moves. Only a search on the puzzle's own code adds up costs."""
        rules = self._job.rules_to_save()
        if self._kind == "route" and (self._job.rules().has_costs or rules.cost_type is not int):
            raise EngineDeclined("its moves have costs")
        return rules

    @contextmanager
    def held(self) -> Iterator[Folder]:
        """Lock the folder. Meanwhile the job uses the rules that the folder's search began with, if any."""
        owner = self._claim.owner
        with self._folder.claimed({"kind": self._kind, "puzzle": attrs.asdict(owner)}, afresh=self._begins_afresh):
            if not owner.is_known:
                self._job.note(f"If this search is stopped, it must begin again. {self._fingerprint.obstacle}")
            with self._job.using_rules(self._claim.rules):
                yield self._folder

    def _claim_saved_search(self) -> SearchClaim | None:
        """Return the claim to the folder's search, or None to begin afresh. Raises Mismatch if it is another's."""
        folder = self._folder
        if not folder.owner:
            return None
        if folder.owner["kind"] != self._kind:
            raise Mismatch(f"belongs to another search, by {_COMMANDS[folder.owner['kind']]}")
        claim = self._claim_current_format() if folder.version == VERSION else self._claim_old_format()
        # A search whose code could not be hashed cannot be resumed. Only a puzzle that has no hash either may be the
        # same puzzle, and so may overwrite it. A restart in the subfolder overwrites nothing.
        was_restarted = folder is not self._folder
        if claim is None and not was_restarted and self._fingerprint.code is not None:
            raise Mismatch(ANOTHER_PUZZLE)
        return claim

    def _claim_current_format(self) -> SearchClaim | None:
        owner = Owner(**self._folder.owner["puzzle"])
        return self._claimant.claim_from(owner, "codes") if owner.is_known else None

    def _claim_old_format(self) -> SearchClaim | None:
        from puzzlekit.storage.legacy.searches import recognise_folder

        job = self._job
        old_folder = self._folder
        plans = [progress.plan for progress in old_folder.searches.values()]
        old = recognise_folder(old_folder.owner, plans, job.task, job.budget.tick)
        if old is None:
            return None
        if old.can_go_on:
            return self._claimant.claim_over(old.rules)
        self._folder = Folder(old_folder.path / _RESTARTED)
        job.note(old.restart_note(old_folder.path, self._folder.path))
        return None


def name_of_start(folder: Folder, start: Any, family: type) -> str:
    """Return the text that identifies `start` in the name of a search over compiled code.

    `family` is the puzzle's class. Searches that an older format named differently are renamed in `folder.searches`.
    """
    try:
        digest = source_digest(start, family)
    except Opaque:
        return repr(start)
    if folder.first_version < VERSION:
        from puzzlekit.storage.legacy.searches import rename_searches

        rename_searches(folder.searches, start, family, digest)
    return digest
