"""The plain Python peers. Run: plain_python.py sliding ROWS COLS ALIKE, or plain_python.py stream DISKS.

The textbook searches take a puzzle's own methods. Each seeks the state `goal`, or uses `is_goal` if that is not None.
"""

import json
import sys
from collections import deque
from heapq import heappop, heappush
from itertools import count
from math import inf
from typing import Any, NamedTuple

NOBODY = object()  # the parent of the start


class Found(NamedTuple):
    distance: Any  # None if no goal is nearer than the limit
    path: list
    parents: dict


def path_to(state, parents):
    path = []
    while state is not NOBODY:
        path.append(state)
        state = parents[state]
    return path[::-1]


def textbook_bfs(successors, start, goal, is_goal, limit=inf):
    """The start must not be a goal."""
    parents, layer, depth = {start: NOBODY}, [start], 1
    while layer and depth < limit:
        previous, layer = layer, []
        for state in previous:
            for _, after in successors(state):
                if after not in parents:
                    parents[after] = state
                    layer.append(after)
                    if is_goal(after) if is_goal else after == goal:
                        return Found(depth, path_to(after, parents), parents)
        depth += 1
    return Found(None, [], parents)


def textbook_dijkstra(successors, cost, start, goal, is_goal, limit=inf):
    parents, best, order = {start: NOBODY}, {start: 0}, count()
    frontier = [(0, next(order), start)]
    while frontier:
        spent, _, state = heappop(frontier)
        if spent > best[state]:
            continue
        if is_goal(state) if is_goal else state == goal:
            return Found(spent, path_to(state, parents), parents)
        for move, after in successors(state):
            total = spent + cost(state, move)
            if total < best.get(after, limit):
                best[after], parents[after] = total, state
                heappush(frontier, (total, next(order), after))
    return Found(None, [], parents)


def textbook_astar(successors, cost, heuristic, start, goal, is_goal):
    """`cost` is None if every move costs 1. Ties go to the lowest estimate, and then to the newest state."""
    parents, best, order = {start: NOBODY}, {start: 0}, count(0, -1)
    frontier = [(0, 0, next(order), 0, start)]
    while frontier:
        _, _, _, spent, state = heappop(frontier)
        if spent > best[state]:
            continue
        if is_goal(state) if is_goal else state == goal:
            return Found(spent, path_to(state, parents), parents)
        for move, after in successors(state):
            total = spent + (cost(state, move) if cost else 1)
            if total < best.get(after, inf):
                best[after], parents[after] = total, state
                estimate = heuristic(after)
                heappush(frontier, (total + estimate, estimate, next(order), total, after))
    return Found(None, [], parents)


def slides(board):
    """The Rush Hour boards that are one slide away."""
    for car in set(board) - {"."}:
        first, last = board.index(car), board.rindex(car)
        along = 1 if last - first < 6 else 6
        for step in along, -along:
            cells, head, tail = list(board), (last if step > 0 else first), (first if step > 0 else last)
            while (
                0 <= head + step < 36 and (along == 6 or (head + step) // 6 == head // 6) and cells[head + step] == "."
            ):
                head += step
                cells[head], cells[tail] = car, "."
                tail += step
                yield "".join(cells)


def rush_hour(board):
    """A level designer's script for this one puzzle. Gives the number of states, and the hardest one's distance."""
    neighbours, pending = {}, [board]
    while pending:
        state = pending.pop()
        if state not in neighbours:
            neighbours[state] = list(slides(state))
            pending += neighbours[state]
    layer = [state for state in neighbours if state[17] == "A"]
    seen, depth = set(layer), -1
    while layer:
        depth += 1
        layer = [after for state in layer for after in neighbours[state] if after not in seen and not seen.add(after)]
    return len(neighbours), depth


def sliding(rows: int, cols: int, alike: int) -> None:
    """Breadth-first search with a set and a deque, written for this one puzzle."""
    cells = [divmod(cell, cols) for cell in range(rows * cols)]
    neighbours = [[b for b, (s, d) in enumerate(cells) if abs(r - s) + abs(c - d) == 1] for r, c in cells]
    start = tuple(min(cell, rows * cols - alike) for cell in range(rows * cols))
    seen, queue = {start}, deque([start])
    while queue:
        state = queue.popleft()
        blank = state.index(0)
        for tile in neighbours[blank]:
            board = list(state)
            board[blank], board[tile] = board[tile], 0
            after = tuple(board)
            if after not in seen:
                seen.add(after)
                queue.append(after)
    print(json.dumps({"states": len(seen)}))


def stream(n: int, source: str = "A", target: str = "C", spare: str = "B") -> None:
    """The textbook recursion."""
    if n:
        stream(n - 1, source, spare, target)
        print(f"Move disk {n} from {source} to {target}")
        stream(n - 1, spare, target, source)


if __name__ == "__main__":
    {"sliding": sliding, "stream": stream}[sys.argv[1]](*map(int, sys.argv[2:]))
