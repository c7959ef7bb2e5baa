"""Guesses theorems and solvers that hold for every size n of a family of puzzles.

Nothing here is trusted. A guess becomes a theorem only when the checker in `checks` accepts its evidence.

The approach is that of regular model checking, and these terms are used throughout:

- A *word* is a state, written with one *letter* for each size of piece. In Hanoi, a letter is the peg of one disk.
  Letters are small integers. The *top* letter is read first, and usually stands for the largest piece.
- A word's *level* is its length. Its *tail* is the word without its top letter, one level lower.
- A *rule pattern* is three finite automata that describe the puzzle at every size at once. They accept the start, the
  goals and the moves. The automaton of the moves reads pairs of letters: before the move, and after it.
  This has nothing to do with pattern databases.
- A *measure* is what a theorem is about, such as the minimum number of moves or the number of states.
- A *claim* is a linear recurrence for a measure, with its first values. *Evidence* is the data that lets the checker
  prove a claim by induction.
- A *slack* is the amount by which an inequality of the proof holds, as a sequence over the levels. The proof must show
  that no slack is ever negative.
"""
