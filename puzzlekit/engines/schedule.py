"""What `auto` tries, as one table.

The tries take turns, and the first to finish answers. Head starts are used up first, in the table's order. After that
each try gets its share of the time, so no preparation costs much more than the search that it could have saved.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal, TypeAlias

import attrs

from puzzlekit.engines import registry
from puzzlekit.engines.compiled.runtime import kernel_cache
from puzzlekit.engines.job import Job
from puzzlekit.engines.method import Kind, Method, Question
from puzzlekit.engines.structure.problem import problem_for
from puzzlekit.model.errors import EngineDeclined

# Until the main try runs out of memory; until all else declines; until tracing fails or drags on, or its tries decline.
Wait: TypeAlias = Literal["memory", "refusals", "tracing"]
Condition: TypeAlias = Callable[[Job, Question], object]


_LOADING_BYTES = 100 << 20  # with less room, LLVM and numpy would take most of what Python could search in
_COMPILING_SHARE = 4  # compiling is soon over, and nearly always pays


def _always(job: Job, question: Question) -> bool:
    return True


@attrs.frozen
class Row:
    method: Method
    reason: str
    when: Condition = _always  # asked in its first turns, when there are rules if it needs them
    head_start: float = 0  # seconds
    share: float = 1  # of the time, against the others' shares. One that forecasts its end gets more as that nears.
    behind: float = 1  # its share while another has proved a higher bound
    if_deep: float = 0  # its least share while the layers are many and narrow
    is_main: bool = False  # if it runs out of memory, so would those that it is ahead of
    is_lean: bool = False  # ...but not these, which keep far fewer states
    keeps_tables: bool = False  # between calls, so it goes first for a class that it answered last
    waits_for: Wait | None = None


def _has_estimates(job: Job) -> bool:
    return job.task.has_heuristic and "heuristic" not in job.failed_hints


def steps_back(job: Job) -> bool:
    """Whether a search from both ends may use the puzzle's `predecessors`."""
    task = job.task
    is_usable = task.overrides("predecessors") and not task.overrides("is_goal") and not task.has_costs
    return is_usable and "predecessors" not in job.failed_hints


def _hinted(job: Job, _: Question) -> bool:
    return _has_estimates(job) or steps_back(job)


def _reversible(job: Job, question: Question) -> bool:
    return not problem_for(job, question.start).obstacle_to_reversing


def _has_pieces(job: Job, question: Question) -> bool:
    from puzzlekit.engines.structure.pieces.reading import pieces_for

    return pieces_for(job, question.start) is not None


def _tree_like(job: Job, question: Question) -> bool:
    problem = problem_for(job, question.start)
    return not problem.obstacle_to_shortcuts and problem.probe.tree_like


def _slides(job: Job, question: Question) -> bool:
    return _tree_like(job, question) and problem_for(job, question.start).slides and not _has_pieces(job, question)


def _tables_stored(job: Job, question: Question) -> bool:
    from puzzlekit.engines.compiled.patterns.databases import are_stored

    return _tree_like(job, question) and are_stored(job, question.start)


def _suits_rule_tables(job: Job, question: Question) -> bool:
    """Pieces have better tables of their own, but those that are on the disk already are used too."""
    return not _has_pieces(job, question) or _tables_stored(job, question)


def _can_load(job: Job, _: Question) -> bool:
    return kernel_cache.is_loaded() or job.budget.room() > _LOADING_BYTES


def _lacks_rules(job: Job, _: Question) -> bool:
    return bool(job.obstacle) or not job.was_traced


def _unsaved(_: Job, question: Question) -> bool:
    return question.checkpoint is None


def _bound(kind: Kind, engine: str, algorithm: str) -> list[Method]:
    methods = [method.on(source) for method in registry.matching(kind, engine, algorithm) for source in method.sources]
    unused = [registry.PYTHON_BFS.on("rules"), registry.PYTHON_BIDIRECTIONAL.on("rules")]
    unused += [registry.ENUMERATION.on("rules")] if kind == "table" else []
    return sorted((method for method in methods if method not in unused), key=lambda method: method.compiles)


def _method(engine: str, algorithm: str, kind: Kind = "route") -> Method:
    return _bound(kind, engine, algorithm)[0]


def _own_code(algorithm: str, kind: Kind = "route") -> Method:
    return next(method for method in _bound(kind, "compiled", algorithm) if method.compiles)


def _rule_idastars() -> list[Method]:
    return [registry.PIECE_IDASTAR, registry.NATIVE_IDASTAR.on("rules")]


def _trusting(job: Job) -> Method:
    return _method("python", "astar") if _has_estimates(job) else _method("python", "bidirectional")


def _table(job: Job, question: Question) -> Iterator[Row]:
    kind, task = question.kind, job.task
    plain = _method("python", "dijkstra" if task.has_costs and kind == "route" else "bfs", kind)
    hints = kind == "route" and _hinted(job, question)

    yield Row(
        plain,
        "needs no preparation",
        _unsaved,
        0.05 if job.may_have_rules else 0.15,
        behind=0.3 if hints else 0.02,
    )
    yield Row(plain, "is all that is left to save", lambda *_: question.checkpoint, waits_for="refusals")
    if job.may_have_rules:
        yield from _over_rules(question, plain, main_head_start=0 if hints or kind in ("listing", "graph") else 0.3)
    if hints:  # last, so that an answer which comes quickly rests on the rules alone
        yield Row(_trusting(job), "trusts the puzzle's own hints", head_start=0.1, behind=0.3, is_lean=True)
    yield from _over_own_code(job, _own_code(plain.algorithm, kind), hints=bool(hints))


def _over_own_code(job: Job, plain: Method, *, hints: bool) -> Iterator[Row]:
    has_rules = job.may_have_rules
    waits_for: Wait | None = "tracing" if has_rules else None
    row, share = partial(Row, when=_can_load, behind=0.3), 0.5 if hints else _COMPILING_SHARE
    yield row(plain, "runs its own code as machine code", share=share, is_main=not has_rules, waits_for=waits_for)
    if hints:
        trusting, share = _own_code(_trusting(job).algorithm), 1 if has_rules else _COMPILING_SHARE
        yield row(trusting, "trusts its hints, as machine code", share=share, is_lean=True)
    if hints and _has_estimates(job):
        yield row(_own_code("idastar"), "needs little memory", waits_for="memory", is_lean=True)


def _over_rules(question: Question, plain: Method, main_head_start: float) -> Iterator[Row]:
    kind, compiled = question.kind, _method("compiled", "bfs", question.kind)
    # Head starts are about what the next step costs, most of which is the first loading of the kernels.
    loading = 0.1 if kernel_cache.is_loaded() else 0.4
    if kind in ("route", "layers") and not kernel_cache.is_loaded():
        over_rules = registry.PYTHON_BFS.on("rules")
        yield Row(
            over_rules, "may finish on the rules before the kernels could load", _unsaved, loading / 4, behind=0.02
        )
    if question.horizon is None and registry.matching(kind, "symbolic"):
        diagrams = _method("symbolic", "saturation", kind)
        yield Row(
            diagrams,
            "is quick where the diagrams stay small",
            head_start=loading / 3,
            share=0.1,
            if_deep=1,
            is_lean=True,
        )
    if kind != "route":
        main = compiled.using(symmetric=True) if kind == "layers" else compiled
        yield Row(main, "visits the most states a second", head_start=loading + main_head_start, is_main=True)
    else:
        yield from _compiled_routes(loading + main_head_start, loading)
    if kind in ("route", "layers"):
        yield Row(compiled, "goes ahead while symmetries are sought", _unsaved, behind=0.02)


def _compiled_routes(head_start: float, loading: float) -> Iterator[Row]:
    on_pieces, idastar = _rule_idastars()
    main = partial(Row, head_start=head_start, behind=0.3, is_main=True)
    forward, small = _method("compiled", "bfs").using(symmetric=True), idastar
    pruned = _method("compiled", "bfhs").using(only_if_strong=True)

    def needs_tables(job: Job, question: Question) -> bool:
        return _tree_like(job, question) and not _has_pieces(job, question) and not _tables_stored(job, question)

    yield Row(idastar, "has its tables on the disk", _tables_stored, head_start, behind=0.3)
    yield Row(
        on_pieces,
        "has estimates for pieces that slide or turn",
        _has_pieces,
        max(head_start / 3, 2 * loading / 3),  # it is the first to load kernels
        behind=0.1,
        is_lean=True,
        keeps_tables=True,
    )
    yield main(_method("compiled", "bidirectional"), "needs only half the depth from each end", _reversible)
    yield main(forward, "cannot search back from the goals", lambda job, question: not _reversible(job, question))
    yield Row(
        small, "has small tables that add up, as each move shifts one token", _slides, 1.0, behind=0.5, is_lean=True
    )
    yield Row(idastar, "builds large tables, as few states recur", needs_tables, behind=0.1)
    yield Row(pruned, "prunes a search that ran out of memory", waits_for="memory", is_lean=True)


def rows_for(job: Job, question: Question, engine: str, algorithm: str) -> list[Row]:
    """The table, cut down to the engine and algorithm that were asked for."""
    methods = _bound(question.kind, engine, algorithm)
    if not methods and question.kind != "route":  # which have one algorithm for each engine
        return rows_for(job, question, engine, "auto")
    if not methods:
        offer = ", ".join(method.algorithm for method in registry.matching("route", engine))
        raise EngineDeclined(f"The {engine} engine does not run {algorithm}. It has {offer}.")
    if engine == algorithm == "auto":
        return list(_table(job, question))
    if algorithm != "auto":
        return _by_algorithm(job, question, methods)
    if engine == "compiled":
        rows = [row for row in _table(job, question) if row.method.engine == engine]
        return [attrs.evolve(row, when=_always) if row.when is _can_load else row for row in rows]
    return [Row(_likeliest(job, question, methods), "was asked for")]


def _likeliest(job: Job, question: Question, methods: list[Method]) -> Method:
    """Of a named engine: the first that takes the puzzle, unless the Python engine can use its hints."""
    if methods[0].engine == "python" and question.kind == "route" and _hinted(job, question):
        return _trusting(job)
    plain = [method for method in methods if not method.hint]
    return next((method for method in plain if not method.reason_to_decline(job, question)), methods[0])


def _when_asked_for(method: Method) -> Condition:
    on_pieces, on_rules = _rule_idastars()
    return _has_pieces if method == on_pieces else _suits_rule_tables if method == on_rules else _always


def _by_algorithm(job: Job, question: Question, methods: list[Method]) -> list[Row]:
    """Python starts, and machine code takes over. Estimates come from the puzzle if it has them, else from tables."""
    methods = [method for method in methods if method.engine != "graph"] or methods  # that is the slow reference
    task, has_python = job.task, any(method.engine == "python" for method in methods)
    if task.has_heuristic and has_python:
        methods = [method for method in methods if method.hint == "heuristic"] or methods
    if not job.may_have_rules:
        methods = [method for method in methods if not method.needs_rules] or methods
    has_rules, rows = any(method.needs_rules for method in methods), []
    waits_for: Wait | None
    for method in methods:
        if method.needs_rules:
            rows.append(Row(method, "was asked for", _when_asked_for(method), head_start=0.7, is_main=True))
        elif method.compiles:
            stands_in = has_rules and not (task.has_heuristic and method.hint == "heuristic")
            row = Row(method, "was asked for", share=_COMPILING_SHARE, is_main=not has_rules)
            if stands_in:  # a search with no estimates is no stand-in for one with pattern databases
                row = attrs.evolve(
                    row, waits_for="tracing", when=_lacks_rules if method.hint == "heuristic" else row.when
                )
            rows.append(row)
        else:
            waits_for = "refusals" if (method.hint == "heuristic" and has_rules) or question.checkpoint else None
            rows.append(
                Row(method, "was asked for", head_start=0.05 if has_rules else 0.15, behind=0.02, waits_for=waits_for)
            )
    return rows
