"""The progress of a search."""

import attrs

MOST_LAYERS = 1_000_000  # whose sizes are listed


@attrs.define
class Statistics:
    """What a search has established so far. It stays true if the search is cut short."""

    states: int = 0
    layers: list[int] | None = attrs.Factory(list)  # the sizes of the finished layers
    radius: int = 0
    bound: float = 0  # no goal is nearer than this
    backward: bool = False  # `states` counts those that lead to a goal, not those that the start leads to
    expanded: int = 0  # states whose successors were made

    def add_layers(self, sizes: list[int], last_depth: int) -> None:
        """Layers that are complete, and hold no goal."""
        self.states += sum(sizes)
        self.radius, self.bound = last_depth, last_depth + 1
        if self.layers is not None and last_depth < MOST_LAYERS:
            self.layers += sizes
        else:
            self.layers = None
