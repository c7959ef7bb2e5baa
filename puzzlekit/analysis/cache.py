"""`cache`: the pattern databases that are kept on the disk."""

import sys
from datetime import datetime
from typing import Any, Unpack

from puzzlekit.analysis.options import PuzzleOptions, lists_options
from puzzlekit.analysis.session import Session
from puzzlekit.engines import pattern_files
from puzzlekit.engines.budget import parse_bytes
from puzzlekit.model.errors import EngineDeclined, UsageError
from puzzlekit.model.puzzle import Puzzle
from puzzlekit.model.results import Cache
from puzzlekit.model.text import counted

_LIBRARY = "puzzlekit.engines.compiled.deepening.library"


@lists_options
def cache(
    puzzle: Puzzle | None = None,
    *,
    build: int | str | None = None,
    prune: int | str | None = None,
    **options: Unpack[PuzzleOptions],
) -> Cache:
    """Lists the stored pattern databases, after pruning them or building a puzzle's ahead of its searches.

    Args:
        puzzle: the one to build for. Its tables serve every start with the same goal.
        build: the most bytes that its tables may take, such as "1G".
        prune: the bytes to keep, or 0. Those that have gone unused for longest are deleted, and memory is freed.

    Returns:
        A `Cache`. If the tables were not stored, its `built` is None and its `notes` say why.

    Raises:
        UsageError: a size is wrong, or only one of `puzzle` and `build` is given.
        EngineDeclined: the puzzle's moves do not simply slide or turn pieces.
        LimitReached: the tables need more time or memory than is allowed.

    >>> cache(prune="100G").deleted
    []
    """
    if (puzzle is None) != (build is None):
        raise UsageError("To build tables, give both a puzzle and a size, as in: cache sliding n=4 --build 1G.")
    limit, deleted, fields = pattern_files.size_limit(), list[pattern_files.Stored](), dict[str, Any]()
    if prune is not None:
        deleted = pattern_files.prune(pattern_files.parse_size(prune, "The size to keep"))
        if _LIBRARY in sys.modules:
            sys.modules[_LIBRARY].forget()
    if puzzle is not None and build is not None:
        fields = _build(Session(puzzle, **options), parse_bytes(build, "The size to build"))
    return Cache(
        folder=str(pattern_files.folder()),
        files=list(map(_row, pattern_files.stored())),
        deleted=list(map(_row, deleted)),
        size_limit=limit,
        **fields,
    )


def _row(stored: pattern_files.Stored) -> dict[str, Any]:
    used = datetime.fromtimestamp(stored.used).isoformat(" ", "minutes")
    return {"name": stored.path.name, "bytes": stored.size, "used": used}


def _build(session: Session, most_bytes: int) -> dict[str, Any]:
    from puzzlekit.engines.compiled.deepening.library import library_for
    from puzzlekit.engines.compiled.deepening.table import Table
    from puzzlekit.engines.structure.pieces.reading import pieces_for

    with session.limited():
        try:
            pieces = pieces_for(session.job, session.start)
        except EngineDeclined as obstacle:
            raise EngineDeclined(f"No tables can be built ahead for {session.task.name}: {obstacle}.") from None
        if pieces is None or not pieces.goals:
            raise EngineDeclined(
                f"No tables can be built ahead for {session.task.name}: its moves do not simply slide or turn pieces."
            )
        library = library_for(pieces, session.budget)
        library.prepare(most_bytes, session.budget)
    readings = library.readings
    large = [table for table in readings.tables if table.entries >= pattern_files.LEAST_STORED]
    missing = [table for table in large if not Table.mapped(table.path, table.entries)]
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
    built = f"{readings} ({readings.size:,} bytes)" if large and not missing else None
    return {"built": built, **session.work(searched=False)}
