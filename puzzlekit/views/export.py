"""`export`, which writes a puzzle's state graph or its PDDL task for other tools."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any, Unpack

import attrs
import networkx as nx

from puzzlekit.api.bounded_graph import graph_within
from puzzlekit.api.options import PuzzleOptions, lists_options
from puzzlekit.api.results import Result
from puzzlekit.api.session import Session
from puzzlekit.api.verify import SECONDS_FOR_CONTEXT
from puzzlekit.experiments.row_writer import check_suffix
from puzzlekit.model.puzzle import Puzzle
from puzzlekit.rules.problem import Problem
from puzzlekit.rules.rule_set import RuleSet
from puzzlekit.search.graph import distances_in
from puzzlekit.support.errors import EngineDeclined, LimitReached, UsageError
from puzzlekit.support.files import check_writable, write_atomically
from puzzlekit.support.text import brief, plain, printable
from puzzlekit.views import pddl

MOST_STATES = 500_000
SUFFIXES = (".graphml", ".gexf", ".dot", ".gv", ".json", ".pddl")


@attrs.frozen(kw_only=True)
class Export(Result):
    """What `export` wrote."""

    file: str
    """The file with the graph, or with the PDDL domain."""
    problem: str | None = None
    """The file with the PDDL problem."""

    def __str__(self) -> str:
        return "\n".join(map(plain, filter(None, [self.file, self.problem, *self.notes])))


@lists_options
def export(puzzle: Puzzle, *, output: "str | os.PathLike[str]", **options: Unpack[PuzzleOptions]) -> Export:
    """Write the state graph as ".graphml", ".gexf", ".dot" or node-link ".json"; or the rules as ".pddl".

    Nodes are numbered from 0, the start. Each has `label`, `depth`, `goal`, and `distance` if it can reach a goal. Each
    edge has `move`, and `cost` where moves have costs. For `x.pddl`, the problem goes to `x-problem.pddl`. A planner's
    plan can be given to `verify` unedited.

    Args:
        output: the file, whose suffix picks the format.

    Returns:
        An `Export`, which names the files written.

    Raises:
        LimitReached: the graph does not fit the limits.
        UsageError: an option is wrong, the file cannot be written, or the graph has too many states to export.
        PuzzleError: the puzzle breaks the contract of its class.
    """
    suffix = check_suffix(output, SUFFIXES)
    session = Session(puzzle, **options)
    check_writable(output, puzzle)
    if suffix == ".pddl":
        return _export_pddl(session, Path(output))
    with session.limited():
        graph = _labelled(session.puzzle, _graph(session, MOST_STATES))
        notes = _large_integers_to_text(graph) if suffix in (".graphml", ".gexf") else ()
        content = _serialised(graph, suffix)
    write_atomically(output, content)
    return Export(
        file=os.fspath(output), states=len(graph), engine="graph", notes=notes, seconds=session.budget.seconds
    )


def _graph(session: Session, most: int, subject: str = "An export") -> "nx.DiGraph[Any]":
    graph = graph_within(session, most)
    if graph is None:
        raise UsageError(f"{subject} takes up to {most:,} states, and this puzzle has more. Make it smaller.")
    return graph


def _export_pddl(session: Session, path: Path) -> Export:
    problem = path.with_stem(f"{path.stem}-problem")
    check_writable(problem, session.puzzle)
    session.task.require_goal()
    with session.limited():
        task, notes = _planning_task(session)
        texts = pddl.texts(task)
    if task.needs_finish_action:
        notes.append("A plan ends with one pk-finish action, which is no move.")
    for file, text in zip((path, problem), texts, strict=True):
        write_atomically(file, text.encode())
    return Export(file=str(path), problem=str(problem), notes=tuple(notes), seconds=session.budget.seconds)


def _planning_task(session: Session) -> tuple[pddl.PddlTask, list[str]]:
    """The task, with notes for the user. It comes from the rules where possible, and else from the state graph."""
    with suppress(EngineDeclined):
        rules = session.job.rules()
        problem = Problem(rules, rules.encode(session.task.start), session.budget.tick)
        if task := pddl.from_rules(problem):
            return task, _notes_on_rules(session, problem.rules)
    graph = _graph(session, pddl.MOST_ACTIONS, "Its rules do not fit PDDL, and a list of its states")
    task = pddl.from_graph(session.puzzle, graph)
    notes = ["The task lists every state, as the rules do not trace or are too many."]
    return task, notes + _notes_on_overflow(pddl.greatest_path_cost(graph))


def _notes_on_overflow(total: int) -> list[str]:
    if total <= pddl.MOST_TOTAL_COST:
        return []
    return [
        f"Totals of cost reach {brief(total)}, and Fast Downward's 32-bit numbers may overflow past "
        f"{pddl.MOST_TOTAL_COST:,}. Scale the costs down, or use a planner with wider numbers."
    ]


def _notes_on_rules(session: Session, rules: RuleSet) -> list[str]:
    """Warnings of totals that may overflow, and of states in which the puzzle's code raises.

    A short search for the nearest goal decides on both. If it meets such a state, the puzzle's own error propagates.
    """
    if not rules.faults and not rules.has_costs:
        return []
    notes = []
    reached: float = 0  # a cost that a planner's search must reach
    try:
        with session.budget.at_most(min(SECONDS_FOR_CONTEXT, session.budget.seconds_left / 2)):
            if route := session.shortest(session.task.start, moves="unwanted"):
                reached = route.distance
    except LimitReached:
        if rules.faults:
            name = session.task.name
            notes.append(f"{name} raises in some states, which may be reachable. The task lacks the moves that raise.")
    if rules.has_costs:
        notes += _notes_on_overflow(int(reached) + int(max(rule.cost for rule in rules.rules)))
    return notes


def _large_integers_to_text(graph: "nx.DiGraph[int]") -> tuple[str, ...]:
    """Turns all distances, or all costs, into text if any does not fit in 64 bits. Returns notes that say so."""
    notes = []
    for name, items in ("distance", graph.nodes.values()), ("cost", graph.edges.values()):
        holders = [data for data in items if name in data]
        if any(isinstance(data[name], int) and data[name] >= 1 << 63 for data in holders):
            notes.append(f"Some {name}s do not fit the format's 64-bit integers, so all are written as text.")
            for data in holders:
                data[name] = str(printable(data[name]))
    return tuple(notes)


def _labelled(puzzle: Puzzle, graph: "nx.DiGraph[Any]") -> "nx.DiGraph[int]":
    """A copy of the state graph with numbered nodes, whose attributes are only text and numbers."""
    labelled: nx.DiGraph[int] = nx.DiGraph()
    numbers = {state: number for number, state in enumerate(graph)}
    distances = distances_in(graph)
    # GraphML and GEXF declare one type for each attribute.
    costs_are_integers = all(type(cost) is int for _, _, cost in graph.edges(data="cost", default=1))
    as_number: Callable[[Any], float] = int if costs_are_integers else float
    for state, data in graph.nodes(data=True):
        distance = {"distance": as_number(distances[state])} if state in distances else {}
        labelled.add_node(numbers[state], label=plain(puzzle.format_state(state)), **data, **distance)
    for state, after, edge in graph.edges(data=True):
        cost = {"cost": as_number(edge["cost"])} if "cost" in edge else {}
        labelled.add_edge(numbers[state], numbers[after], move=plain(puzzle.format_move(edge["move"])), **cost)
    return labelled


def _serialised(graph: "nx.DiGraph[int]", suffix: str) -> bytes:
    if suffix == ".json":
        return json.dumps(nx.node_link_data(graph, edges="edges")).encode()
    if suffix in (".dot", ".gv"):
        return _as_dot(graph).encode()
    out = BytesIO()
    write = nx.write_graphml if suffix == ".graphml" else nx.write_gexf
    write(graph, out)
    return out.getvalue()


def _as_dot(graph: "nx.DiGraph[int]") -> str:
    """The graph in DOT. networkx's writers need Graphviz, or leave `<...>` and backslashes to be read as markup."""

    def attributes(data: dict[str, Any]) -> str:
        texts = {key: str(value).lower() if type(value) is bool else str(value) for key, value in data.items()}
        escaped = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
        return ", ".join(f'{key}="{text.translate(escaped)}"' for key, text in texts.items())

    nodes = (f"  {node} [{attributes(data)}];" for node, data in graph.nodes(data=True))
    edges = (f"  {a} -> {b} [{attributes({'label': data['move'], **data})}];" for a, b, data in graph.edges(data=True))
    return "\n".join(["digraph states {", *nodes, *edges, "}\n"])
