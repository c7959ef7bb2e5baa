"""Makes sure that a checkpoint is the puzzle's own, and finds the rules over which its search goes on."""

import attrs

from puzzlekit.rules.rule_set import RuleSet
from puzzlekit.search.job import Job
from puzzlekit.storage.checkpoint import OWN_CODE, VERSION, Checkpoint
from puzzlekit.storage.fingerprint import Fingerprint
from puzzlekit.storage.owner import Claimant, Owner, SavedContents, SearchClaim
from puzzlekit.storage.refusals import Mismatch, Unconfirmed

_CONTENTS: dict[str | None, SavedContents] = {"python": "states", OWN_CODE: "states", "complete": "counts"}


def claim_checkpoint(job: Job, checkpoint: Checkpoint) -> RuleSet | None:
    """Make the job's puzzle the checkpoint's owner. Returns the rules to search over, or None for the puzzle's code.

    Raises:
        UsageError: the saved search is another puzzle's.
        Unconfirmed: there is no way to tell, either now or when the search is resumed.
    """
    fingerprint = Fingerprint(job.task, job.rules_to_save)
    if fingerprint.code is None and fingerprint.rules is None:
        raise Unconfirmed(f"{fingerprint.obstacle} To keep checkpoints, give it that data as a field or a global.")
    claimant = Claimant(fingerprint, job.budget.tick, seeks_goal=False)
    try:
        claim = _claim_saved_search(job, checkpoint, claimant) or claimant.claim_over(fingerprint.rules)
    except Mismatch as mismatch:
        raise checkpoint.refusal(str(mismatch)) from None
    checkpoint.owner = attrs.asdict(claim.owner)
    return None if checkpoint.form in _CONTENTS else claim.rules


def _claim_saved_search(job: Job, checkpoint: Checkpoint, claimant: Claimant) -> SearchClaim | None:
    """None if there is no search to go on with."""
    header = checkpoint.header
    if not header:
        return None
    if header["version"] == VERSION:
        return claimant.claim_from(Owner(**header["owner"]), _CONTENTS.get(checkpoint.form, "codes"))
    from puzzlekit.storage.legacy.searches import recognise_checkpoint

    old_file = checkpoint.file
    old = recognise_checkpoint(old_file, header, checkpoint.layout_bytes(), job.task, job.budget.tick)
    if old.can_go_on:
        return claimant.claim_over(old.rules)
    checkpoint.set_aside()
    job.note(old.restart_note(old_file, checkpoint.file))
    return None
