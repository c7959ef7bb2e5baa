"""Use a Grader as the reward of a training loop. A policy that learns which moves to write stands in for a model.

With a real trainer, such as TRL's GRPO, pass `reward` as it is: the columns of the data set come as keywords.

It prints:
    3 instances, each with one shortest solution of 2 moves
    mean reward in the first round: 0...
    mean reward in the last round: 1.00
"""

from collections import defaultdict
from random import Random
from statistics import mean

import puzzlekit
from puzzlekit.puzzles import London

grader = puzzlekit.Grader("london")
MOVES = [f"{source} -> {target}" for source in "ABC" for target in "ABC" if source != target]


def reward(completions: list[str], params: list[dict], **_: object) -> list[float]:
    return [grader.score(completion, params=instance) for completion, instance in zip(completions, params, strict=True)]


class Policy:
    """For each prompt and each step, a weight for every move."""

    def __init__(self) -> None:
        self.weights: dict[tuple[str, int], dict[str, float]] = defaultdict(lambda: dict.fromkeys(MOVES, 1.0))
        self.random = Random(0)

    def draw(self, prompt: str) -> list[str]:
        return [self.random.choices(MOVES, list(self.weights[prompt, step].values()))[0] for step in range(2)]

    def reinforce(self, prompt: str, moves: list[str], score: float) -> None:
        for step, move in enumerate(moves):
            self.weights[prompt, step][move] *= 1 + score


if __name__ == "__main__":
    rows = puzzlekit.sample(London(), distance=2, count=3, unique=True, prompt=True).instances
    print(len(rows), "instances, each with one shortest solution of 2 moves")
    policy = Policy()
    batch = rows * 16  # several completions for each prompt
    means = []
    for _ in range(20):
        drawn = [policy.draw(row["prompt"]) for row in batch]
        completions = [f"<answer>{', '.join(moves)}</answer>" for moves in drawn]
        scores = reward(completions, params=[row["params"] for row in batch])
        for row, moves, score in zip(batch, drawn, scores, strict=True):
            policy.reinforce(row["prompt"], moves, score)
        means.append(mean(scores))
    print(f"mean reward in the first round: {means[0]:.2f}")
    print(f"mean reward in the last round: {means[-1]:.2f}")
