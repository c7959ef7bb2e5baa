"""Asks a puzzle's `why_illegal` about the moves that a visitor may try.

An *attempt* is a move that is legal in some state, or a crew that the visitor could choose. `refusals.js` reads:

- `attempts`: for each attempt its label, the pairs of sprites that it has been seen to exchange, and its crew's actors.
- `reasons`: the distinct sentences.
- `refused`: for each of the first states, a flat list of its illegal attempts, each followed by its reason's index.
- Or, where the page applies rules, `cases`: for each attempt the cases of its reason's index, with their `masks`.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import combinations_with_replacement, islice
from typing import Any, NamedTuple, TypeAlias

from puzzlekit.api.session import Session
from puzzlekit.model.puzzle import Move, Puzzle, State
from puzzlekit.model.task import Task
from puzzlekit.rules.rule_set import RuleSet
from puzzlekit.search.graph import Graph
from puzzlekit.support.errors import wrong_guess_suppressed
from puzzlekit.support.text import plain, shorten
from puzzlekit.views.frames import Frames
from puzzlekit.views.player.code_samples import CodeSampler
from puzzlekit.views.player.conditions import Examples, GuardWriter, keys_that_apply
from puzzlekit.views.player.options import MoveLabels, Sample, options_in

Step: TypeAlias = tuple[State, Move, State]

_MOST_LEARNED = 100  # reasons of one attempt; more of them probably quote the state
_MOST_WATCHED = 10_000  # legal moves, whose effects on the picture are recorded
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
    if not _gives_reasons(task.puzzle):
        return None
    listed = set(states)
    edges = ((state, after, edge) for state in states for after, edge in graph[state].items() if after in listed)
    steps = ((state, move, after) for state, after, edge in edges for move in edge["moves"])
    attempts = _attempts(frames, labels, steps, states[0], vehicle)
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
    return {"attempts": _for_page(labels, attempts), "reasons": list(reasons), "refused": refused}


def learned_refusals(
    session: Session, rules: RuleSet, frames: Frames, labels: MoveLabels, sample: Sample, vehicle: int | None
) -> dict[str, Any] | None:
    """As `listed_refusals`. An attempt's reasons are learned from one sample, and kept if they are right in another."""
    task, tick = session.task, session.budget.tick
    if not _gives_reasons(task.puzzle) or not sample:
        return None
    sampler = CodeSampler(task, rules, list(map(rules.encode, sample)), tick)
    learning, checking = sampler.reachable(), sampler.reachable()
    states = {code: rules.decode(code) for code in learning + checking}
    options = {code: options_in(task, labels, state) for code, state in states.items()}
    legal = {code: {option.label for option in found} for code, found in options.items()}
    steps = ((states[code], option.move, option.after) for code in learning for option in options[code])
    attempts = _attempts(frames, labels, steps, next(iter(sample)), vehicle)
    attempts = dict(islice(attempts.items(), _MOST_ASKED // len(states)))
    examples, writer = Examples(learning), GuardWriter()
    reasons: dict[str, int] = {}
    all_cases = []
    for move in attempts:
        tick()
        label = labels.of(move)
        # For each code in which the move is illegal, a set with its reason, or an empty one.
        given = {
            code: set(filter(None, [reason_against(task.puzzle, state, move)]))
            for code, state in states.items()
            if label not in legal[code]
        }
        cases = None
        if len(set().union(*given.values())) <= _MOST_LEARNED:
            cases = examples.cases_for(((at, given[code]) for at, code in enumerate(learning) if code in given), tick)
        if cases is None or any(not keys_that_apply(cases, code) <= given[code] for code in checking if code in given):
            cases = {}
        numbered = {reasons.setdefault(reason, len(reasons)): guards for reason, guards in cases.items()}
        all_cases.append(writer.cases(numbered))
    return {
        "attempts": _for_page(labels, attempts),
        "reasons": list(reasons),
        "cases": all_cases,
        "masks": writer.masks(),
    }


def _gives_reasons(puzzle: Puzzle) -> bool:
    return getattr(puzzle.why_illegal, "__func__", None) is not Puzzle.why_illegal


def _for_page(labels: MoveLabels, attempts: dict[Move, _Attempt]) -> list[Any]:
    return [(labels.of(move), sorted(changes), crew) for move, (changes, crew) in attempts.items()]


def _attempts(
    frames: Frames, labels: MoveLabels, steps: Iterable[Step], start: State, vehicle: int | None
) -> dict[Move, _Attempt]:
    attempts = _attempts_seen(frames, steps, vehicle)
    if vehicle is not None:
        attempts = _other_crews(frames, start, attempts) | attempts
    # Where several moves print alike, as the sliding tiles' do, the reason may be about another than the visitor meant.
    label_counts = Counter(map(labels.of, attempts))
    return {move: attempt for move, attempt in attempts.items() if label_counts[labels.of(move)] == 1}


def _attempts_seen(frames: Frames, steps: Iterable[Step], vehicle: int | None) -> dict[Move, _Attempt]:
    attempts: dict[Move, _Attempt] = {}
    for state, move, after in islice(steps, _MOST_WATCHED):
        before, scene = frames.scene(state), frames.scene(after)
        changes = frames.matched(before, scene)
        crew: tuple[int, ...] = ()
        if vehicle is not None:
            sprites = [frames.sprites[old] for old, _ in changes]
            crew = tuple(sprite.actor for sprite in sprites if sprite.actor != vehicle)
        # A letter of a text board may only vanish or appear. It is paired with itself, as its place is what counts.
        unpaired = (before ^ scene).difference(*changes)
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
