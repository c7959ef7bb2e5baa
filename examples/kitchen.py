"""Rods of your own objects: move crockery from the sink to the shelf, never a wider piece on a narrower.

It prints:
    Move cup from sink to shelf
    ...
    9 moves, optimal by ... search
"""

import attrs

import puzzlekit


@attrs.frozen
class Dish:
    name: str
    width: int

    def __str__(self) -> str:
        return self.name


PILE = [Dish("plate", 26), Dish("bowl", 15), Dish("bowl", 15), Dish("cup", 8)]


@attrs.frozen
class Kitchen(puzzlekit.Rods):
    @property
    def start(self) -> dict[str, list[Dish]]:
        return {"sink": PILE, "table": [], "shelf": []}

    @property
    def goal(self) -> dict[str, list[Dish]]:
        return {"shelf": PILE}

    def can_stack(self, upper: Dish, lower: Dish) -> bool:
        return upper.width <= lower.width


if __name__ == "__main__":
    print(puzzlekit.solve(Kitchen(), on_move=print))
