"""Build a balanced Tower of London problem set: at each length, as many with one best solution as with several.

It prints:
    4 moves, unique : ...
    4 moves, unique : ...
    4 moves, several: ...
    ...
    12 problems, from 1260
"""

from random import Random

import puzzlekit
from puzzlekit.puzzles import London

if __name__ == "__main__":
    pairs = puzzlekit.explore(London(), all_pairs=True).pairs or []
    random = Random(1)
    chosen = []
    for moves in 4, 5, 6:
        for unique in True, False:
            of_this_length = [pair for pair in pairs if pair["distance"] == moves]
            candidates = [pair for pair in of_this_length if (pair["optimal_solutions"] == 1) == unique]
            for pair in random.sample(candidates, 2):
                chosen.append(pair)
                print(f"{moves} moves, {'unique ' if unique else 'several'}: {pair['start']} to {pair['goal']}")
    print(f"{len(chosen)} problems, from {len(pairs)}")
