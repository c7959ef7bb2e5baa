"""Asks a puzzle's `why_illegal` about the moves that a visitor may try in the listed states.

An *attempt* is a move that is legal in some state, or a crew that the visitor could choose. `refusals.js` reads:

- `attempts`: for each attempt its label, the pairs of sprites that it has been seen to exchange, and its crew's actors.
- `reasons`: the distinct sentences.
- `refused`: for each of the first states, a flat list of its illegal attempts, each followed by its reason's index.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import combinations_with_replacement, islice
from typing import Any, NamedTuple

from puzzlekit.model.puzzle import Move, Puzzle, State
from puzzlekit.model.task import Task
from puzzlekit.search.graph import Graph
from puzzlekit.support.errors import wrong_guess_suppressed
from puzzlekit.support.text import plain, shorten
from puzzlekit.views.frames import Frames
from puzzlekit.views.player.gestures import changes_between
from puzzlekit.views.player.options import MoveLabels

_MOST_WATCHED = 30_000  # legal moves, whose effects on the picture are recorded
_MOST_ASKED = 300_000  # calls of `why_illegal`
_MOST_LETTERS = 1_000_000  # in all distinct reasons
_MOST_CREWS = 3000  # illegal crews, smallest first
_LONGEST_REASON = 200  # letters


class _Attempt(NamedTuple):
    changes: set[tuple[int, int]]
    crew: tuple[int, ...]  # the actors that it carries, besides the vehicle


def reason_against(puzzle: Puzzle, state: State, move: Move) -> str | None:
    """The puzzle's sentence on why a move is illegal. The puzzle need not expect this move in this state."""
    with wrong_guess_suppressed():
        reason = puzzle.why_illegal(state, move)
        return plain(shorten(reason, _LONGEST_REASON)) if reason else None
    return None


def listed_refusals(
    task: Task, frames: Frames, labels: MoveLabels, graph: Graph, states: Sequence[State], vehicle: int | None
) -> dict[str, Any] | None:
    """The refusals' data, or None if the puzzle gives no reasons. `vehicle` is given if moves have crews."""
    if getattr(task.puzzle.why_illegal, "__func__", None) is Puzzle.why_illegal:
        return None
    attempts = _attempts_seen(frames, graph, states, vehicle)
    if vehicle is not None:
        attempts = _other_crews(frames, states[0], attempts) | attempts
    # Where several moves print alike, as the sliding tiles' do, the reason may be about another than the visitor meant.
    label_counts = Counter(map(labels.of, attempts))
    attempts = {move: attempt for move, attempt in attempts.items() if label_counts[labels.of(move)] == 1}
    reasons: dict[str, int] = {}
    letters = 0
    refused: list[list[int]] = []
    for state in states[: _MOST_ASKED // max(len(attempts), 1)]:
        legal = [move for edge in graph[state].values() for move in edge["moves"]]
        refused.append([])
        for number, move in enumerate(attempts):
            reason = None if move in legal else reason_against(task.puzzle, state, move)
            if reason:
                letters += 0 if reason in reasons else len(reason)
                refused[-1] += number, reasons.setdefault(reason, len(reasons))
        if letters > _MOST_LETTERS:
            break
    return {
        "attempts": [(labels.of(move), sorted(changes), crew) for move, (changes, crew) in attempts.items()],
        "reasons": list(reasons),
        "refused": refused,
    }


def _attempts_seen(frames: Frames, graph: Graph, states: Sequence[State], vehicle: int | None) -> dict[Move, _Attempt]:
    listed = set(states)
    edges = ((state, after, edge) for state in states for after, edge in graph[state].items() if after in listed)
    attempts: dict[Move, _Attempt] = {}
    for state, after, edge in islice(edges, _MOST_WATCHED):
        before, scene = frames.scene(state), frames.scene(after)
        changes = changes_between(frames, before, scene)
        crew: tuple[int, ...] = ()
        if vehicle is not None:
            sprites = [frames.sprites[old] for old, _ in changes]
            crew = tuple(sprite.actor for sprite in sprites if sprite.actor != vehicle)
        # A letter of a text board may only vanish or appear. It is paired with itself, as its place is what counts.
        unpaired = (before ^ scene).difference(*changes)
        for move in edge["moves"]:
            with wrong_guess_suppressed():  # a move need not be hashable
                attempt = attempts.setdefault(move, _Attempt(set(), crew))
                attempt.changes.update(changes, ((number, number) for number in unpaired))
    return attempts


def _other_crews(frames: Frames, start: State, seen: dict[Move, _Attempt]) -> dict[Move, _Attempt]:
    """Moves for all crews of up to one more than the largest legal one, if a move is simply its crew's ids."""
    ids = frames.shape_ids()
    for container in tuple, frozenset:
        with wrong_guess_suppressed():  # the ids need not be ordered
            if seen and all(move == container(_sorted_ids(ids, attempt.crew)) for move, attempt in seen.items()):
                travellers = {actor for attempt in seen.values() for actor in attempt.crew}
                people = Counter(sprite.actor for sprite in frames.still(frames.scene(start)))
                counts = {actor: people[actor] for actor in sorted(travellers)}
                largest = max(len(attempt.crew) for attempt in seen.values()) + 1
                crews = islice((crew for size in range(largest + 1) for crew in _crews(counts, size)), _MOST_CREWS)
                return {container(_sorted_ids(ids, crew)): _Attempt(set(), crew) for crew in crews}
    return {}


def _sorted_ids(ids: Sequence[Hashable], actors: Iterable[int]) -> list[Any]:
    chosen: list[Any] = [ids[actor] for actor in actors]
    return sorted(chosen)


def _crews(counts: dict[int, int], size: int) -> Iterator[tuple[int, ...]]:
    """Each crew of this size, once. `counts` says how many pieces each actor has."""
    for crew in combinations_with_replacement(counts, size):
        if all(crew.count(actor) <= counts[actor] for actor in crew):
            yield crew
