"""`cache`: lists and prunes the stored pattern databases and machine code, and builds a puzzle's databases ahead."""

import os
import sys
from datetime import datetime
from typing import Any, Unpack

from puzzlekit.api.options import PuzzleOptions, lists_options
from puzzlekit.api.results import Cache
from puzzlekit.api.session import Session
from puzzlekit.model.puzzle import Puzzle
from puzzlekit.storage import code_files, pattern_files
from puzzlekit.storage.cache import CachedFile
from puzzlekit.storage.cache import prune as prune_files
from puzzlekit.support.errors import EngineDeclined, UsageError
from puzzlekit.support.limits.budget import parse_bytes
from puzzlekit.support.text import counted

# The modules that keep things in memory for later calls. Each has a function `forget`.
_KEEPERS = (
    "puzzlekit.search.native.algorithms.piece_idastar.guidance",
    "puzzlekit.search.native.spaces.kept_code",
    "puzzlekit.frontends.kept_rules",
)


@lists_options
def cache(
    puzzle: Puzzle | None = None,
    *,
    build: int | str | None = None,
    prune: int | str | None = None,
    **options: Unpack[PuzzleOptions],
) -> Cache:
    """Lists the stored pattern databases and machine code, after pruning them or building a puzzle's databases.

    Args:
        puzzle: the puzzle to build for. Its tables serve every start with the same goal.
        build: the most bytes that its tables may take, such as "1G".
        prune: the most bytes to keep; 0 keeps none. The least recently used files go first. Those in memory are freed.

    Returns:
        A `Cache`. If the tables were not stored, its `built` is None and its `notes` say why.

    Raises:
        UsageError: a size is wrong, or only one of `puzzle` and `build` is given.
        EngineDeclined: the puzzle's moves do not simply slide pieces, like tiles, or turn them, like pancakes.
        LimitReached: the tables need more time or memory than is allowed.

    >>> cache(prune="100G").deleted
    []
    """
    if (puzzle is None) != (build is None):
        raise UsageError("To build tables, give both a puzzle and a size, as in: cache sliding n=4 --build 1G.")
    limit = pattern_files.size_limit()  # raises for a bad PUZZLEKIT_CACHE_LIMIT, before anything is deleted
    deleted = []
    if prune is not None:
        most_bytes = pattern_files.parse_size(prune, "The size to keep")
        deleted = prune_files(_stored_files(), most_bytes, [pattern_files.folder(), code_files.folder()])
        for keeper in _KEEPERS:
            if keeper in sys.modules:  # otherwise it keeps nothing, and the import would be slow
                sys.modules[keeper].forget()
    build_fields = {}
    if puzzle is not None and build is not None:
        build_fields = _build(Session(puzzle, **options), parse_bytes(build, "The size to build"))
    return Cache(
        folder=str(pattern_files.folder()),
        files=list(map(_row, _stored_files())),
        deleted=list(map(_row, deleted)),
        size_limit=limit,
        **build_fields,
    )


def _stored_files() -> list[CachedFile]:
    return sorted([*pattern_files.list_files(), *code_files.list_files()], reverse=True)


def _row(file: CachedFile) -> dict[str, Any]:
    used = datetime.fromtimestamp(file.last_used).isoformat(" ", "minutes")
    return {"name": os.path.relpath(file.path, pattern_files.folder()), "bytes": file.size, "used": used}


def _build(session: Session, most_bytes: int) -> dict[str, Any]:
    """Builds the tables, and returns the fields of the result that report on them."""
    from puzzlekit.search.analyses import pieces_for
    from puzzlekit.search.native.algorithms.piece_idastar.guidance import guidance_for

    with session.limited():
        try:
            pieces = pieces_for(session.job, session.start)
        except EngineDeclined as obstacle:
            raise EngineDeclined(f"No tables can be built ahead for {session.task.name}: {obstacle}.") from None
        if pieces is None or not pieces.goals:
            raise EngineDeclined(
                f"No tables can be built ahead for {session.task.name}: its moves do not simply slide or turn pieces."
            )
        guidance = guidance_for(pieces, session.budget)
        guidance.build_ahead(most_bytes, session.budget)
        lookups = guidance.lookups(session.budget)
    large = [database for database in lookups.databases if database.spec.is_stored]
    missing = [database for database in large if not database.is_on_disk]
    built = None
    if not large:
        session.job.note(
            f"Nothing was stored: no table within {most_bytes:,} bytes has {pattern_files.LEAST_STORED:,} entries, "
            "and a search builds smaller ones in an instant."
        )
    elif missing:
        session.job.note(
            f"{len(missing)} of {counted(len(large), 'table')} could not be stored in {pattern_files.folder()}. "
            "Check the disk, PUZZLEKIT_CACHE and PUZZLEKIT_CACHE_LIMIT."
        )
    else:
        built = f"{guidance.describe(lookups)} ({guidance.collection.current.entries:,} bytes)"
    return {"built": built, **session.work(searched=False)}
