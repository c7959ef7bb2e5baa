"""The progress of a search."""

import attrs

FAR = 1 << 62  # a depth that no search reaches, and that kernels can hold
MOST_LAYERS = 1_000_000  # a deeper search does not list the sizes of its layers


@attrs.define
class Statistics:
    """What a search has established so far. It stays true if the search is cut short.

    Attributes:
        states: how many the search has met.
        layers: the number of states at each depth that is finished, or None if there are too many depths to list.
        radius: the last finished depth.
        bound: a lower bound on the cost of a solution.
        backward: whether `states` counts the states that lead to a goal, and not those that the start leads to.
        expanded: the number of states whose successors were generated.
        generated: the number of those successors, with duplicates. None if the search does not count them.
        reopened: how often a cheaper path put an expanded state back in the queue.
    """

    states: int = 0
    layers: list[int] | None = attrs.Factory(list)
    radius: int = 0
    bound: float = 0
    backward: bool = False
    expanded: int = 0
    generated: int | None = None
    reopened: int = 0

    def add_generated(self, count: int) -> None:
        self.generated = (self.generated or 0) + count

    def add_layers(self, sizes: list[int], last_depth: int) -> None:
        """Record layers that are complete and hold no goal."""
        self.states += sum(sizes)
        self.radius = last_depth
        self.bound = last_depth + 1
        if self.layers is not None and last_depth < MOST_LAYERS:
            self.layers += sizes
        else:
            self.layers = None
