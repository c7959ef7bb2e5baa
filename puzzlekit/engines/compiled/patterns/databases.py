"""Pattern databases: a heuristic from the rules alone, kept on disk.

A file is `cache`'s seal, then one byte an entry. Its name holds the format's version and the abstraction's key.
"""

import os
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from time import perf_counter

import numpy as np

from puzzlekit.engines import cache, pattern_files
from puzzlekit.engines.budget import Budget
from puzzlekit.engines.compiled.guided import kernels
from puzzlekit.engines.compiled.packed_kernels import Heuristic
from puzzlekit.engines.compiled.packing import Packing
from puzzlekit.engines.compiled.ranked import search as ranked
from puzzlekit.engines.compiled.runtime.native import Array
from puzzlekit.engines.compiled.search import aligned, team, zeros
from puzzlekit.engines.job import Job
from puzzlekit.engines.structure.abstractions import Abstraction, entries_for, groups_for, plan
from puzzlekit.engines.structure.problem import Problem, problem_for
from puzzlekit.engines.structure.symmetry import Symmetry, identity, stabiliser
from puzzlekit.model.puzzle import State
from puzzlekit.model.rules import Code
from puzzlekit.model.text import counted

VERSION = 1
EFFORTS = {"thorough": 400_000_000, "hasty": 28_000_000, "slight": 2_500_000}  # successors made for one table
MOST_STATES, MOST_ENTRIES = 1 << 26, 1 << 25
_LONG = 10_000_000  # abstract states, from which the user is told
_MOST_MIRRORS = 4
_ROUND_SECONDS = 0.2  # that the threads build for, between looks at the budget


def databases_for(job: Job, start: State, effort: str) -> "Databases":
    return job.kept(
        f"{effort} databases", start, lambda: Databases(problem_for(job, start), job.budget, EFFORTS[effort])
    )


def are_stored(job: Job, start: State) -> bool:
    """Whether the large tables seem to be on the disk."""
    problem = problem_for(job, start)
    sizes = {one.size - cache.SEAL_BYTES for one in pattern_files.stored() if one.path.name.startswith(f"v{VERSION}-")}
    if problem.obstacle_to_shortcuts or not sizes:
        return False
    # A file's name depends on the abstract rules, which may take seconds to work out. Its size is known at once.
    groups = _groups(problem, _rounded_room(job.budget), EFFORTS["thorough"])
    if sizes.isdisjoint(entries_for(problem, group) for group in groups):
        return False
    paths = list(filter(None, databases_for(job, start, "thorough").paths))
    return bool(paths) and all(map(os.path.exists, paths))


def _rounded_room(budget: Budget) -> int:
    """So that the choice of tables rarely varies between runs."""
    return 1 << max(budget.room(), 2).bit_length() - 1


def _groups(problem: Problem, room: int, effort: int) -> list[list[int]]:
    width = Packing(problem.rules.sizes).width
    most = min(MOST_STATES, room // (12 * width), effort >> int(problem.probe.branching).bit_length())
    return groups_for(problem, most, min(MOST_ENTRIES, room // 16))


class Databases:
    def __init__(self, problem: Problem, budget: Budget, effort: int = EFFORTS["thorough"]) -> None:
        self._problem, self._budget, self._packing = problem, budget, Packing(problem.rules.sizes)
        room = _rounded_room(budget)
        chosen, self.additive = plan(problem, _groups(problem, room, effort))
        chosen = [one for one in chosen if one.counts is None or ranked.can_rank(one.counts)]
        ends = accumulate(one.entries for one in chosen)
        self._abstractions = [one for one, end in zip(chosen, ends, strict=True) if end <= room // 4]
        self.paths = [self._path(one) for one in self._abstractions]
        self.description = ""
        self._heuristic: Heuristic | None = None

    def _path(self, abstraction: Abstraction) -> Path | None:
        if abstraction.states < pattern_files.LEAST_STORED:
            return None
        return pattern_files.folder() / f"v{VERSION}-{abstraction.key(self._problem.rules)}"

    def load(self) -> Heuristic:
        """Read the tables, and make those that are missing or damaged."""
        if self._heuristic:
            return self._heuristic
        abstractions = self._abstractions
        *firsts, size = accumulate((one.entries for one in abstractions), initial=0)
        whole = zeros(size, np.uint8)
        tables = [whole[first : first + one.entries] for first, one in zip(firsts, abstractions, strict=True)]
        missing = [k for k, path in enumerate(self.paths) if not (path and cache.read_into(path, tables[k].data))]
        for path in filter(None, self.paths):
            pattern_files.note_use(path)
        self._fill(missing, tables)

        mirrors, lanes = self._mirrors(), []
        for mirror in mirrors:
            for first, one in zip(firsts, abstractions, strict=True):
                lanes.append([[one.terms[v][x] for x in values] for v, values in zip(*mirror, strict=True)])
                lanes[-1][0] = [first + term for term in lanes[-1][0]]
        run = max(len(abstractions), 1) if self.additive else 1
        kind = "tokens" if self._problem.tokens else "variables"
        self.description = (
            f"{counted(len(abstractions), 'pattern database')}"
            f" over {' + '.join(str(len(one.kept)) for one in abstractions) or 'no'} {kind},"
            f" {'added up' if self.additive else 'of which the greatest counts'}"
            f"{f' and read under {len(mirrors)} symmetries' * (len(mirrors) > 1)}"
            f" ({size:,} bytes; {len(abstractions) - len(missing)} from the disk)"
        )
        self._heuristic = Heuristic(
            self._packing.sums(lanes), aligned(range(run, len(lanes) + 1, run), np.int64), whole
        )
        return self._heuristic

    def estimate(self, code: Code) -> int:
        worker = self._packing.worker(0, self.load().entries.lanes)
        return kernels.estimate_of(self.load(), worker, aligned(self._packing.pack(code)))

    def _mirrors(self) -> Sequence[Symmetry]:
        """Symmetries that keep the goal give a state further estimates."""
        problem = self._problem
        if not problem.goals or len(problem.goals) > 1:
            return [identity(problem.rules.sizes)]
        group = stabiliser(problem.rules, problem.goals[0], problem.tick)
        if problem.tokens:  # a map that treats places differently could change which tokens there are
            return [symmetry for symmetry in group if len(set(symmetry.values)) == 1][:_MOST_MIRRORS]
        in_place = group[0].variables  # renaming values alone changes no projection's distances
        return [group[0], *(symmetry for symmetry in group if symmetry.variables != in_place)][:_MOST_MIRRORS]

    def _fill(self, missing: list[int], tables: list[Array]) -> None:
        if not missing:
            return
        largest = max(ranked.bytes_to_fill(self._abstractions[k]) for k in missing)
        threads = max(1, min(self._budget.threads, len(missing), self._budget.room() // largest))
        waiting, total = iter(missing), sum(self._abstractions[k].states for k in missing)

        def steps() -> Iterator[int]:
            for k in waiting:
                yield from ranked.fill(tables[k], self._abstractions[k])
                if path := self.paths[k]:
                    pattern_files.write(path, cache.seal(path, tables[k].data), tables[k].data)

        def work(member: int) -> int | None:
            """The states that it went through in one round; None if nothing was left."""
            round_ends, counts = perf_counter() + _ROUND_SECONDS, []
            while perf_counter() < round_ends and (count := next(builders[member], None)) is not None:
                counts.append(count)
            return sum(counts) if counts else None

        builders, done, seconds, told = [steps() for _ in range(threads)], 1, 0.0, total <= _LONG
        with team(threads) as together:
            while True:
                began = perf_counter()
                if not (counts := [count for count in together(work) if count is not None]):
                    return
                done, seconds = done + sum(counts), seconds + perf_counter() - began
                if not told and seconds > 1:
                    told = True
                    self._budget.say(
                        f"Building pattern databases. They are kept in {cache.folder()} for the next time."
                    )
                self._budget.forecast(seconds * max(total - done, 0) / done)
                self._budget.tick()
