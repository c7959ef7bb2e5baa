"""The schedule: one table that says which methods run for a question, and how they share the time.

The chosen rows take turns on one thread (see `race.py`), and the first to finish answers. Head starts are used up
first, in the table's order. After that each row gets its share of the time, so no preparation costs much more than the
search that it could have saved.

For a plain puzzle, `auto` does not share the time in this way: see `sides.py` and `pace.py`.

`--engine` and `--algorithm` only select rows. A registered method that has no row gets a default one, which runs only
when the method is named.
"""

from collections.abc import Callable
from functools import partial
from math import inf
from typing import Literal, TypeAlias

import attrs

from puzzlekit.model.finite_task import FiniteTask
from puzzlekit.model.rods.task import RodsTask
from puzzlekit.rules.problem import MOST_GOALS
from puzzlekit.search.analyses import goal_count, obstacle_to_backward_table, pieces_for, problem_for
from puzzlekit.search.hints.trust import can_trust_heuristic, can_trust_predecessors
from puzzlekit.search.job import Job
from puzzlekit.search.method import Method, Question
from puzzlekit.search.native.runtime import kernel_cache
from puzzlekit.search.portfolio import registry
from puzzlekit.support.errors import EngineDeclined

# What a row may wait for before it starts:
#   "memory":   a main row has run out of memory.
#   "no rules": tracing has failed, or every main row has declined the rules. A row that compiles the puzzle's
#               code also starts if tracing is slow.
#   "refusals": every row that waits for neither memory nor refusals has declined.
#   "long search": the search is long enough to repay compiling the kernels of cost partitioning, or they are cached.
Wait: TypeAlias = Literal["memory", "no rules", "refusals", "long search"]
Condition: TypeAlias = Callable[[Job, Question], bool]

# Head starts, in seconds. Each is about what the next, faster method would need to get going.
_BEFORE_TRACING = 0.05
_BEFORE_TRACING_FOR_TABLE = 0.125  # the memo is about as quick as rules in Python, so only the kernels would gain
_BEFORE_COMPILING = 0.15
_FOR_HINTS = 0.1
_LOADING_KERNELS, _STARTING_LOADED_KERNELS = 0.4, 0.1
_BEFORE_SIDE_SEARCHES = 0.3  # a further head start for a main row, as most of its searches are that short

# Shares of the time. The usual one is 1.
_COMPILING = 4  # compiling is soon over, and nearly always pays
_IF_IT_APPLIES = 100  # for a method that either declines at once, or nearly always answers first in a deep space
_BESIDE_HINTS = 0.5  # for a blind search, while an informed one runs
_LAGGING = 0.3  # for a row that has proved less than another, but may yet overtake it
_LONG_SHOT = 0.1
_EXPENDABLE = 0.05  # as a long shot, but the row may be stopped to free memory
_SUPERSEDED = 0.02  # for a row that has fallen behind a faster form of the same search

_LOADING_BYTES = 100 << 20  # with less room, LLVM and numpy would take most of the memory that Python could search in


def _always(job: Job, question: Question) -> bool:
    return True


@attrs.frozen
class Row:
    """One method, with the terms on which it runs.

    Attributes:
        name: unique in the table.
        reason: why `auto` runs it. In `--explain` it follows the method's name and "which".
        by_default: whether it runs when no algorithm is named.
        by_name: whether it runs when its algorithm is named.
        when: a further condition, which may be slow or need the rules. It is tested during the row's own turns.
        head_start: seconds.
        share: of the time, relative to the other rows' shares.
        share_behind: its share while another row has proved a higher lower bound.
        head_start_if_deep: its head start while the layers are many and narrow.
        share_if_deep: its least share while the layers are many and narrow.
        is_main: whether it is among the likeliest to answer. If it runs out of memory, the rows whose bounds are no
            higher are stopped too, as they would also run out.
        is_lean: whether it stores so few states that it goes on even then.
        is_informed: whether its bound comes from estimates. Blind searches get less time while they lag behind it.
        keeps_tables: whether its tables last between calls. It then goes first for a class that it answered last.
        needs_traced_rules: for a seeker, whether observed rules will not do.
    """

    name: str
    method: Method
    reason: str = "was asked for"
    by_default: bool = True
    by_name: bool = True
    when: Condition = _always
    waits_for: Wait | None = None
    head_start: float = 0
    share: float = 1
    share_behind: float = 1
    head_start_if_deep: float = 0
    share_if_deep: float = 0
    is_main: bool = False
    is_lean: bool = False
    is_informed: bool = False
    keeps_tables: bool = False
    needs_traced_rules: bool = False


def _cannot_reverse(job: Job, question: Question) -> bool:
    return problem_for(job, question.start).obstacle_to_reversing is not None


def _has_no_backward_table(job: Job, question: Question) -> bool:
    return job.rules().has_costs or obstacle_to_backward_table(job.rules()) is not None


def _has_many_goals_to_list(job: Job, question: Question) -> bool:
    return goal_count(job.rules()) > MOST_GOALS and not _has_no_backward_table(job, question)


def _has_pieces(job: Job, question: Question) -> bool:
    return pieces_for(job, question.start) is not None


def _may_be_unsolvable(job: Job, question: Question) -> bool:
    """Whether a stabiliser chain has anything to decide. Sliding pieces too many for IDA* still have tokens."""
    if question.known < inf or job.solution:
        return False
    return _has_pieces(job, question) or problem_for(job, question.start).tokens is not None


def _has_no_pieces(job: Job, question: Question) -> bool:
    return not _has_pieces(job, question)


def _estimates_come_first(job: Job, question: Question) -> bool:
    """Whether breadth-first search from both ends is unsuitable: moves have costs, or goals leave variables free."""
    problem = problem_for(job, question.start)
    rules = problem.rules
    if problem.obstacle_to_shortcuts:
        return False
    if rules.has_costs:
        return True
    return problem.goals is None if problem.tokens else goal_count(rules) > len(rules.goals or ())


def _estimates_come_later(job: Job, question: Question) -> bool:
    can_estimate = problem_for(job, question.start).obstacle_to_shortcuts is None
    return can_estimate and not _estimates_come_first(job, question) and not _has_pieces(job, question)


def _needs_bidirectional_dijkstra(job: Job, question: Question) -> bool:
    problem = problem_for(job, question.start)
    return problem.rules.has_costs or (problem.obstacle_to_shortcuts is None and problem.goals is None)


def _has_no_rules_yet(job: Job, question: Question) -> bool:
    return job.obstacle is not None or not job.was_traced


def has_room_for_kernels(job: Job, question: Question) -> bool:
    return kernel_cache.is_loaded() or job.budget.room() > _LOADING_BYTES


def _relies_on_rules(job: Job, question: Question, engine: str, algorithm: str) -> bool:
    """Whether the searches on rules come first. For a plain puzzle they do only if its code cannot serve as well."""
    if job.declares_rules:
        return True
    if question.checkpoint or question.disk:  # whether it runs on rules was settled when the search was claimed
        return job.was_traced and job.obstacle is None
    if question.kind == "listing":  # as when a decision diagram has answered, and its states are then wanted
        return job.was_traced and not job.obstacle_to_rules("listing", question.start) and job.rules().is_light
    if engine == "symbolic" or (question.kind == "route" and algorithm in ("bfhs", "saturation", "recursion")):
        return True
    if question.kind == "route" and algorithm in ("astar", "idastar"):
        return not job.task.has_heuristic and engine in ("auto", "compiled")
    return question.kind == "route" and algorithm == "bidirectional" and not job.task.overrides("predecessors")


def rules_run_beside_code(job: Job, question: Question, engine: str, algorithm: str) -> bool:
    """Whether a plain puzzle is traced while its own code is searched, as `sides.py` describes."""
    if job.declares_rules or question.checkpoint or question.disk:
        return False
    return engine in ("auto", "compiled") and algorithm == "auto" and question.kind in ("route", "layers", "table")


def _table(job: Job, question: Question, engine: str, algorithm: str) -> list[Row]:
    """Every row, for this puzzle and question."""
    # What the cells depend on
    is_named = algorithm != "auto"
    is_route = question.kind == "route"
    may_have_rules = _relies_on_rules(job, question, engine, algorithm)
    weighs_costs = is_route and job.task.has_costs
    has_heuristic = is_route and can_trust_heuristic(job)
    has_predecessors = is_route and not has_heuristic and can_trust_predecessors(job)
    has_hints = has_heuristic or has_predecessors
    hint_leads = engine == "auto" and not may_have_rules  # then the blind searches only wait for a hint to fail
    wants_blind_python = engine != "python" or not has_hints
    has_apply = isinstance(job.task, FiniteTask) and job.task.lists_moves
    remembers_moves = engine == "auto" and question.kind in ("table", "listing") and has_apply and may_have_rules
    has_rods = is_route and isinstance(job.task, RodsTask) and job.task.lists_moves
    has_rules_by_slot = has_rods and isinstance(job.task, RodsTask) and job.task.is_free_form
    is_saved = question.checkpoint is not None
    loading = _STARTING_LOADED_KERNELS if kernel_cache.is_loaded() else _LOADING_KERNELS
    has_rivals = has_hints or question.kind in ("listing", "graph")
    main_head_start = loading if has_rivals and not is_named else loading + _BEFORE_SIDE_SEARCHES
    # A named A* or IDA* runs on the puzzle's heuristic, or on pattern databases. The compiled engine tries both.
    tries_databases = engine == "compiled" or not job.task.has_heuristic
    has_only_databases = may_have_rules and not job.task.has_heuristic
    # A named bidirectional search trusts `predecessors` only where the rules will not do.
    predecessors_wait: Wait | None = "no rules" if is_named and may_have_rules else None

    # The terms that whole families of rows share
    in_python = partial(
        Row,
        reason="needs no preparation",
        waits_for="refusals" if is_saved else None,  # a checkpoint should hold the search that will get furthest
        head_start=_BEFORE_TRACING if may_have_rules else _BEFORE_COMPILING,
        share_behind=_LAGGING if has_hints and not is_named else _SUPERSEDED,
    )
    if job.task.is_interpreted and engine == "auto":  # it would only take time from the rules, unless there are none
        in_python = partial(in_python, head_start=0, share=_SUPERSEDED)
    with_hint_in_python = partial(
        Row,
        reason="trusts the puzzle's own hints",
        waits_for="refusals" if has_only_databases else None,
        head_start=_FOR_HINTS,
        share_behind=_SUPERSEDED if is_named else _LAGGING,
        is_lean=not is_named and not hint_leads,
    )
    on_rules = partial(Row, head_start=main_head_start, share_behind=_LAGGING if is_route else 1, is_main=True)
    if_kernels_fit = _always if is_named or engine == "compiled" else has_room_for_kernels
    on_code = partial(
        Row,
        reason="runs its own code as machine code",
        when=if_kernels_fit,
        waits_for="no rules" if may_have_rules else None,
        share=_BESIDE_HINTS if has_hints and not is_named else _COMPILING,
        share_behind=_LAGGING,
        is_main=not may_have_rules,
    )
    with_hint_on_code = partial(
        Row,
        reason="trusts its hints, as machine code",
        # A search with no estimates is no substitute for one with pattern databases, even if that declines.
        when=_has_no_rules_yet if has_only_databases else if_kernels_fit,
        waits_for="no rules" if has_only_databases else None,
        share=1 if may_have_rules and not is_named else _COMPILING,
        share_behind=_LAGGING,
        is_main=hint_leads or (is_named and not (may_have_rules and tries_databases)),
        is_lean=not is_named and not hint_leads,
    )
    growing_astar = registry.NATIVE_ASTAR.on("rules").using(starts_small=True)

    return [
        # The reference, which is too slow to run unless it is asked for
        Row(
            "graph bfs",
            registry.GRAPH_BFS,
            by_default=engine == "graph" and not weighs_costs,
            by_name=engine == "graph",
        ),
        Row(
            "graph dijkstra",
            registry.GRAPH_DIJKSTRA,
            by_default=engine == "graph" and weighs_costs,
            by_name=engine == "graph",
        ),
        Row("graph astar", registry.GRAPH_ASTAR, by_default=False, by_name=engine == "graph"),
        # Python, so that a small puzzle waits for no tracer and no compiler
        in_python(
            "python bfs",
            registry.PYTHON_BFS,
            by_default=wants_blind_python and not weighs_costs and not remembers_moves,
        ),
        in_python(
            "python table with a memo",
            registry.PYTHON_BFS.using(remembers_moves=True),
            by_default=remembers_moves,
            by_name=False,
            head_start=_BEFORE_TRACING_FOR_TABLE,
            head_start_if_deep=_BEFORE_TRACING_FOR_TABLE,
        ),
        in_python("python dijkstra", registry.PYTHON_DIJKSTRA, by_default=wants_blind_python and weighs_costs),
        Row(
            "python bfs on rules",
            registry.PYTHON_BFS.on("rules"),
            "may finish on the rules before the kernels could load",
            by_default=engine == "auto"
            and question.kind in ("route", "layers")
            and may_have_rules
            and not is_saved
            and not kernel_cache.is_loaded(),
            by_name=False,
            head_start=loading / 8 if job.task.is_interpreted else loading / 4,
            share_behind=_SUPERSEDED,
        ),
        in_python(
            "python bidirectional on rules",
            registry.PYTHON_BIDIRECTIONAL.on("rules"),
            by_default=False,
            is_main=engine == "python",
        ),
        # Rules
        on_rules(
            "astar first",
            growing_astar,
            "improves its estimates as it goes",
            by_name=False,
            when=_estimates_come_first,
            head_start_if_deep=loading / 2,
            is_informed=True,
        ),
        Row(
            "decision diagrams",
            registry.SATURATION,
            "is quick where the diagrams stay small",
            by_default=question.horizon is None or engine == "symbolic",
            head_start=loading / 3,
            share=_LONG_SHOT,
            share_if_deep=1,
            is_lean=True,
        ),
        Row(
            "recursion",
            registry.RECURSION.on("rules"),
            "suits pieces that move only while the smaller ones are out of the way",
            head_start=loading / 3,
            share_if_deep=_IF_IT_APPLIES,
            is_lean=True,
        ),
        Row(
            "recursion on rods",
            registry.RECURSION.on("code"),
            "needs no rules for items that stack by size",
            by_default=has_rods,
            by_name=has_rods,
            waits_for=None if has_rules_by_slot else "no rules",
            share_if_deep=_IF_IT_APPLIES,
            is_lean=True,
        ),
        Row(
            "idastar on pieces",
            registry.PIECE_IDASTAR,
            "has estimates for pieces that slide or turn",
            by_name=tries_databases,
            when=_has_pieces,
            head_start=main_head_start if is_named else max(main_head_start / 3, 2 * loading / 3),  # it loads kernels
            share_behind=_LAGGING,
            is_main=is_named,
            is_lean=True,
            is_informed=True,
            keeps_tables=True,
        ),
        Row(
            "stabilisers",
            registry.STABILISERS,
            "may show that the pieces cannot be solved",
            by_name=False,
            when=_may_be_unsolvable,
            is_lean=True,
        ),
        on_rules("bidirectional", registry.NATIVE_BIDIRECTIONAL.on("rules"), "needs only half the depth from each end"),
        on_rules(
            "bidirectional dijkstra",
            registry.BIDIRECTIONAL_DIJKSTRA,
            "needs only half the cost from each end",
            when=_needs_bidirectional_dijkstra,
        ),
        Row(
            "astar later",
            growing_astar,
            "may find estimates that help",
            by_name=False,
            when=_estimates_come_later,
            waits_for="long search",
            share_behind=_EXPENDABLE,
        ),
        on_rules(
            "symmetric bfs",
            registry.NATIVE_BFS.on("rules").using(symmetric=True),
            "cannot search back from the goals" if is_route else "visits the most states a second",
            by_name=False,
            when=_cannot_reverse if is_route else _always,
        ),
        on_rules("backward table", registry.BACKWARD_TABLE, "visits the most states a second"),
        on_rules(
            "enumeration",
            registry.ENUMERATION.on("rules"),
            "visits the most states a second",
            when=_has_no_backward_table if question.kind == "table" else _always,
        ),
        Row(
            "enumeration beside many goals",
            registry.ENUMERATION.on("rules"),
            "may reach far fewer states than lead to the goals",
            by_default=question.kind == "table",
            by_name=question.kind == "table",
            when=_has_many_goals_to_list,
            head_start=main_head_start,
            is_lean=True,
        ),
        Row(
            "bfhs after running out",
            registry.NATIVE_BFHS.using(only_if_strong=True),
            "prunes a search that ran out of memory",
            by_name=False,
            waits_for="memory",
            is_lean=True,
        ),
        Row(
            "bfs meanwhile",
            registry.NATIVE_BFS.on("rules"),
            "goes ahead while symmetries are sought",
            by_default=not is_saved,
            by_name=False,
            share_behind=_SUPERSEDED,
        ),
        on_rules("bfs", registry.NATIVE_BFS.on("rules"), by_default=False),
        on_rules("dijkstra", registry.NATIVE_DIJKSTRA.on("rules"), by_default=False),
        on_rules("astar", registry.NATIVE_ASTAR.on("rules"), by_default=False, by_name=tries_databases),
        on_rules(
            "idastar",
            registry.NATIVE_IDASTAR.on("rules"),
            by_default=False,
            by_name=tries_databases,
            when=_has_no_pieces,
        ),
        on_rules("bfhs", registry.NATIVE_BFHS, by_default=False),
        # Hints come after the rules, so that an answer which comes quickly rests on the rules alone
        with_hint_in_python("python astar", registry.PYTHON_ASTAR, by_default=has_heuristic),
        with_hint_in_python("python idastar", registry.PYTHON_IDASTAR, by_default=False),
        with_hint_in_python(
            "python bidirectional",
            registry.PYTHON_BIDIRECTIONAL,
            by_default=has_predecessors,
            waits_for=predecessors_wait,
        ),
        # The puzzle's own code, compiled
        on_code("bfs on code", registry.NATIVE_BFS, by_default=not weighs_costs),
        on_code("dijkstra on code", registry.NATIVE_DIJKSTRA, by_default=weighs_costs),
        on_code("enumeration on code", registry.ENUMERATION),
        with_hint_on_code(
            "bidirectional on code",
            registry.NATIVE_BIDIRECTIONAL,
            by_default=has_predecessors,
            when=if_kernels_fit,
            waits_for=predecessors_wait,
            is_main=hint_leads or (is_named and not may_have_rules),
        ),
        with_hint_on_code("astar on code", registry.NATIVE_ASTAR, by_default=has_heuristic),
        with_hint_on_code("idastar on code", registry.NATIVE_IDASTAR, by_default=False),
        on_code(
            "idastar after running out",
            registry.NATIVE_IDASTAR,
            reason="needs little memory",
            by_default=has_heuristic,
            by_name=False,
            waits_for="memory",
            share=1,
            is_main=False,
            is_lean=True,
        ),
        # On disk, only one search can hold the folder. Its saved state decides whether it runs on rules or on code.
        Row("search on disk", registry.DISK_BFS.using(algorithm="bfs" if is_named else "auto")),
        Row("bidirectional on disk", registry.DISK_BIDIRECTIONAL, by_default=False),
        Row("dijkstra on disk", registry.DISK_DIJKSTRA, by_default=False),
    ]


def rows_for(job: Job, question: Question, engine: str, algorithm: str) -> list[Row]:
    """The rows of the table that answer this question with this engine and algorithm, either of which may be "auto"."""
    methods = registry.matching(question.kind, engine, algorithm, on_disk=question.disk is not None)
    if not methods and question.kind != "route" and algorithm != "auto":  # there, an engine has only one algorithm
        return rows_for(job, question, engine, "auto")
    if registry.is_seeker(algorithm):
        raise EngineDeclined(f"The algorithm {algorithm} proves no minimum. Use it with solve, distance or sweep.")
    if not methods:
        offer = ", ".join(dict.fromkeys(method.algorithm for method in registry.exact_methods(engine)))
        raise EngineDeclined(f"The {engine} engine does not run {algorithm}. It has {offer}.")
    is_named = algorithm != "auto"
    table = _table(job, question, engine, algorithm)
    rows = []
    for row in table:
        if any(map(row.method.is_form_of, methods)) and (row.by_name if is_named else row.by_default):
            rows.append(attrs.evolve(row, reason="was asked for") if is_named else row)
    if is_named:
        unlisted = [method for method in methods if not any(row.method.is_form_of(method) for row in table)]
        rows += [Row(f"{method.engine} {method.algorithm}", method) for method in unlisted]
    if _relies_on_rules(job, question, engine, algorithm):
        return rows
    if rules_run_beside_code(job, question, engine, algorithm):
        # The code's tables can also answer for states that are unlike the start, so only a diagram is worth having.
        unwanted = [row for row in rows if row.method.needs_rules and row.method is not registry.SATURATION]
        return [row for row in rows if question.kind != "table" or row not in unwanted]
    # A row on rules stays only where it must explain why the request fails.
    return [row for row in rows if not row.method.needs_rules] or rows
