"""Makes sure that a folder is the puzzle's own, and holds it while the puzzle's search runs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import attrs

from puzzlekit.model.code_digest import Opaque, source_digest
from puzzlekit.search.job import Job
from puzzlekit.search.native.external.folder import MANIFEST, VERSION, Folder
from puzzlekit.storage.fingerprint import Fingerprint
from puzzlekit.storage.owner import Claimant, Owner, SearchClaim
from puzzlekit.storage.refusals import ANOTHER_PUZZLE, Mismatch

_RESTARTED = "restarted"  # the subfolder that takes the place of a folder that has been set aside
_COMMANDS = {"layers": "explore", "route": "distance, solve or verify"}


class FolderClaim:
    """A job's claim to the named folder, for a question of this kind. Nothing is written until `held`.

    Raises UsageError if the folder holds anything but this puzzle's search.
    """

    def __init__(self, job: Job, kind: str, name: "str | os.PathLike[str]") -> None:
        self._job = job
        self._kind = kind
        restarted = Path(name, _RESTARTED).absolute()
        self._folder = Folder(restarted if (restarted / MANIFEST).exists() else name)
        self._fingerprint = Fingerprint(job.task, job.rules)
        self._claimant = Claimant(self._fingerprint, job.budget.tick, seeks_goal=kind == "route")
        try:
            claim = self._claim_saved_search()
        except Mismatch as mismatch:
            raise self._folder.refusal(str(mismatch)) from None
        self._begins_afresh = claim is None
        self._claim = claim or self._claimant.claim_over(self._fingerprint.rules)

    @contextmanager
    def held(self) -> Iterator[Folder]:
        """Lock the folder. Meanwhile the job has the rules of the folder's search, or no rules if that has none."""
        owner = self._claim.owner
        with self._folder.claimed({"kind": self._kind, "puzzle": attrs.asdict(owner)}, afresh=self._begins_afresh):
            if not owner.is_known:
                self._job.note(f"If this search is stopped, it must begin again. {self._fingerprint.obstacle}")
            with self._job.using_rules(self._claim.rules):
                yield self._folder

    def _claim_saved_search(self) -> SearchClaim | None:
        """None if there is no search to go on with."""
        folder = self._folder
        if not folder.owner:
            return None
        if folder.owner["kind"] != self._kind:
            raise Mismatch(f"belongs to another search, by {_COMMANDS[folder.owner['kind']]}")
        claim = self._claim_current_format() if folder.version == VERSION else self._claim_old_format()
        # A search whose code was opaque can never be resumed. It may be replaced by what could be the same puzzle's.
        if claim is None and folder is self._folder and self._fingerprint.code is not None:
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
    """The text with which the names of the folder's searches end, for searches over compiled code from this state."""
    try:
        digest = source_digest(start, family)
    except Opaque:
        return repr(start)
    if folder.first_version < VERSION:
        from puzzlekit.storage.legacy.searches import rename_searches

        rename_searches(folder.searches, start, family, digest)
    return digest
