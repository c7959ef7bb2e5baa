"""The quantities that a theorem can be about, each with the phrase that describes it in a report."""

MEASURES = {
    "distance": "the minimum number of moves",
    "optimal_solutions": "the number of shortest solutions",
    "states": "the number of reachable states",
    "radius": "the greatest distance from the start",
    "mean_distance": "the mean distance to a goal",
}
MEASURES_WITHOUT_GOAL = ("states", "radius")  # these ignore costs too
