"""Chooses the world in which a visitor plays, and gathers all that the page needs for it.

A puzzle with few states gets a listing of them all. A larger one gets its rules. If that fails, it gets a listing of
the states nearest to a solution. `game.js` reads these keys:

- `world`, from `listing.py` or `applied_rules.py`, and `gestures`, from `gestures.py`.
- `rods`, from `rods.py`, or else `refusals`, from `refusals.py`. Either may be None.
- `goal`: the `scene` and the `texts` that show the goal, and the `count` of goal states if that is known. Unless the
  puzzle `hasOwnText`, the texts are only Python's, which a picture makes needless.
- `isUnsolvable`: whether the search has shown that there is no solution.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, NamedTuple

from puzzlekit.api.bounded_graph import graph_within
from puzzlekit.api.playback import Playback
from puzzlekit.api.session import Session
from puzzlekit.api.solve import solve
from puzzlekit.model.puzzle import State
from puzzlekit.model.rods.task import RodsTask
from puzzlekit.model.task import Task
from puzzlekit.search.graph import Graph, goals_in
from puzzlekit.support.errors import EngineDeclined, LimitReached, PuzzleError
from puzzlekit.support.text import plain, shorten
from puzzlekit.views.frames import MOST_DRAWN, Frames, Scene
from puzzlekit.views.player.applied_rules import rule_set_guide, rule_set_world, rules_for_page, with_known_goals
from puzzlekit.views.player.gestures import gestures_for
from puzzlekit.views.player.listing import is_whole, listed_states, listed_world, neighbourhood
from puzzlekit.views.player.options import MoveLabels, Sample, sample_of
from puzzlekit.views.player.refusals import learned_refusals, listed_refusals
from puzzlekit.views.player.rods import rod_data, rods_drawn_as_usual

MOST_MOVES = 100_000  # in the film, and in the solution that hints lead to
_MOST_STATES = 100_000
_MOST_EDGES = 3_000_000
_STAGE_SECONDS = 60  # for each way to make a world
_SEEKING_SECONDS = 5
_GOALS_LISTED = 4
_LONGEST_DETAIL = 300  # letters


class Game(NamedTuple):
    data: dict[str, Any] | None  # None if the page cannot be played
    note: str | None = None  # a sentence on why it cannot, or on how far it can
    detail: str = ""  # for the puzzle's author alone, as it may name a file


class _Solution(NamedTuple):
    states: list[State]  # empty if none is known
    is_optimal: bool = False


class GameMaker:
    """Prepares a game in two steps, as the picture of a text depends on the `sample` and on whether there is a `graph`.

    Attributes:
        graph: of all reachable states, or None if they are too many.
    """

    def __init__(self, session: Session, played: Playback, labels: MoveLabels, *, has_guide: bool) -> None:
        self._session = session
        self._task = session.task
        self._played = played
        self._labels = labels
        self._has_guide = has_guide
        self.sample: Sample = {}
        self.graph: Graph | None = None
        self._why_unlisted = ""
        self._status_ys: list[float] = []
        try:
            with self._stage():
                origins = played.states if played.solved and not played.skipped else [played.start]
                self.sample = sample_of(self._task, labels, origins, session.budget.tick)
                self.graph = graph_within(session, _MOST_STATES, [played.start])
        except EngineDeclined as obstacle:
            self._why_unlisted = str(obstacle)
        if self.graph is None:
            self._why_unlisted = self._why_unlisted or f"it has over {_MOST_STATES:,} states"
        elif self.graph.number_of_edges() > _MOST_EDGES:
            self.graph, self._why_unlisted = None, f"it has over {_MOST_EDGES:,} moves between its states"

    def game(self, frames: Frames, status_ys: list[float]) -> Game:
        """`status_ys` is as for a `TextBoard`."""
        self._status_ys = status_ys
        if self.graph is not None:
            try:
                with frames.tentatively(), self._stage():
                    return Game(self._listed(frames, self.graph))
            except EngineDeclined as obstacle:
                self._why_unlisted = str(obstacle)
        try:
            with frames.tentatively(), self._stage():
                return self._on_rule_set(frames)
        except EngineDeclined as obstacle:
            obstacles = ", and ".join(dict.fromkeys([self._why_unlisted, str(obstacle)])).rstrip(".")
            detail = shorten(str(obstacle.__cause__ or ""), _LONGEST_DETAIL)
        try:
            with frames.tentatively(), self._stage():
                states = self._solution.states or [self._played.start]
                graph = neighbourhood(self._task, frames, states, self._session.budget.tick)
                data = self._listed(frames, graph)
        except EngineDeclined as obstacle:
            return Game(None, plain(f"This page cannot be played, as {obstacle}."))
        if is_whole(graph):
            return Game(data)
        near = (
            f"{len(listed_states(graph)):,} states nearest to {'a solution' if self._solution.states else 'the start'}"
        )
        return Game(data, plain(f"This page can be played only in the {near}, as {obstacles}."), plain(detail))

    @contextmanager
    def _stage(self) -> Iterator[None]:
        """Gives a block up to half of the time that is left. A limit ends it with EngineDeclined."""
        budget = self._session.budget
        is_hurried = budget.seconds_left / 2 < _STAGE_SECONDS
        try:
            with budget.at_most(min(_STAGE_SECONDS, budget.seconds_left / 2)), self._session.limited():
                yield
        except LimitReached as stop:
            if stop.limit == "memory":
                raise EngineDeclined("preparing it needs more than --max-memory") from None
            limit = "--max-seconds leaves for it" if is_hurried else f"{_STAGE_SECONDS} seconds"
            raise EngineDeclined(f"preparing it takes longer than {limit}") from None

    @cached_property
    def _solution(self) -> _Solution:
        """The film's solution, or else one from a short search."""
        played, session = self._played, self._session
        if played.solved and not played.skipped:
            return _Solution(played.states, played.is_optimal)
        if played.outcome == "unsolvable" or played.length > MOST_MOVES:
            return _Solution([])
        seconds = min(_SEEKING_SECONDS, session.budget.seconds_left / 3)
        found = solve(session.puzzle, quick=True, max_seconds=seconds, max_memory=session.budget.max_memory)
        if found.length is None or found.length > MOST_MOVES:
            return _Solution([])
        states = list(map(self._task.as_state, found.path))
        return _Solution(states, bool(found.optimal)) if states[0] == played.start else _Solution([])

    def _listed(self, frames: Frames, graph: Graph) -> dict[str, Any]:
        task, states = self._task, listed_states(graph)
        if len(states) * len(frames.scene(states[0])) > MOST_DRAWN:
            raise EngineDeclined(f"its states take over {MOST_DRAWN:,} shapes to draw")
        optimal_path: list[State] = []  # a whole graph has all its distances without one
        if not is_whole(graph):
            optimal_path = self._solution.states if self._solution.is_optimal else []
            listed = (state for state in self.sample if state in graph)
            self.sample = {
                state: [option for option in self.sample[state] if option.after in graph] for state in listed
            }
        world = listed_world(task, frames, self._labels, graph, optimal_path)
        if not self._has_guide:
            world["guide"] = None
            world["labels"] = [(text, cost, None) for text, cost, _ in world["labels"]]
        data = self._game_data(world, frames, goals_in(graph), states, are_all=is_whole(graph))
        if not data["rods"]:
            data["refusals"] = listed_refusals(task, frames, self._labels, graph, states, _crew_vehicle(data))
        return data

    def _on_rule_set(self, frames: Frames) -> Game:
        rules = rules_for_page(self._session)
        solution = self._solution
        states = solution.states or [self._played.start]
        note = None
        if rules.goals is None:
            rules = with_known_goals(self._task, rules, solution.states)
            note = (
                f"This page recognises {len(rules.goals or ()):,} of the goal states, and there may be others, "
                "as the puzzle's is_goal cannot be traced."
            )
        try:
            world = rule_set_world(self._session, rules, frames, self._labels, states)
        except (EngineDeclined, LimitReached, MemoryError):
            raise
        except Exception as error:  # the sampled states need not all arise in play
            raise EngineDeclined("its code fails in a sampled state") from error
        world["guide"] = None
        if self._has_guide:
            world["guide"] = rule_set_guide(
                self._session, rules, solution.states, is_optimal=solution.is_optimal, has_all_goals=note is None
            )
        data = self._game_data(world, frames, solution.states[-1:], list(self.sample), are_all=False)
        if not data["rods"]:
            data["refusals"] = learned_refusals(
                self._session, rules, frames, self._labels, self.sample, _crew_vehicle(data)
            )
        return Game(data, note)

    def _game_data(
        self, world: dict[str, Any], frames: Frames, goals: list[State], states: list[State], *, are_all: bool
    ) -> dict[str, Any]:
        """The game's data for a world. `goals` and `states` are reachable, and may be all that are."""
        gestures = gestures_for(frames, self.sample, self._status_ys)
        goal = _goal(frames, self._task, goals, are_all=are_all)
        rods = rods_drawn_as_usual(self._task, frames, self.sample)
        return {
            "world": world,
            "gestures": gestures,
            "goal": goal,
            "rods": rods and rod_data(rods, frames, states, self._session.budget.tick, are_all=are_all),
            "refusals": None,
            "isUnsolvable": self._played.outcome == "unsolvable",
        }


def _crew_vehicle(data: dict[str, Any]) -> int | None:
    vehicle: int | None = data["gestures"]["vehicle"]
    return vehicle if data["gestures"]["hasCrews"] else None


def _goal(frames: Frames, task: Task, goals: list[State], *, are_all: bool) -> dict[str, Any] | None:
    """The first goal's scene, and the texts of a few goals. If none was reached, the puzzle's `goal` is shown."""
    shown = goals[:_GOALS_LISTED]
    scene: Scene = frozenset()
    if shown:
        scene = frames.scene(shown[0])
    else:
        with suppress(PuzzleError):
            if task.goal is not None and task.is_goal(task.goal):
                shown = [task.goal]
                scene = frames.scene(task.as_state(task.goal))  # a goal that breaks the rules gets only its text
    if not shown:
        return None
    count = len(goals) if are_all or task.has_goal_state else None
    has_own_text = isinstance(task, RodsTask) or task.overrides("format_state") or not task.overrides("draw")
    texts = [_in_words(task, goal) for goal in shown]
    return {"scene": sorted(scene), "texts": texts, "hasOwnText": has_own_text, "count": count}


def _in_words(task: Task, state: State) -> str:
    if isinstance(task, RodsTask):
        piles = [
            f"{task.puzzle.rod_word} {name}: {', '.join(map(task.puzzle.describe, stack))}"
            for name, stack in zip(state.names, state, strict=True)
            if stack
        ]
        order = " (bottom first)" if any(len(stack) > 1 for stack in state) else ""
        return plain(shorten("; ".join(piles), 300)) + order
    return "\n".join(map(plain, shorten(task.puzzle.format_state(state), 2000).expandtabs().splitlines()))
