"""Checks a theorem that is proved by recursion on the top letter, as the minimum of the Towers of Hanoi is.

A state is a word, made of a *top* letter and a shorter word, its *tail*. The *level* of a word is its length. The
letters above a word, while they stay unchanged, affect its moves only through the state in which they leave the
automaton of moves. That state is the *context*. A *problem* is to get from one word to another in some context.

Any path that solves a problem either never changes the top letter, or has a last move that does. After that move, the
path solves a problem of the level below, on the tails. So the problem's minimum is the least length among its *ways*:

    (a shortest path to some move of the top letter) + (that move) + (a shortest path between tails), or
    (a shortest path between tails), if the top letter is already right.

The evidence chooses one way for each problem. A problem with its chosen way is a *procedure*. The chosen ways are
legal, so their lengths are upper bounds. If no other way is shorter, then the lengths are also lower bounds, by
induction on the level and on the length of a path.

- `layers` checks the procedures of one level, and lists all the other ways.
- `minimum` checks that the layers repeat, and that at no level is another way shorter.
- `counts` derives the numbers of shortest solutions and of reachable states from the same layers.
- `solver` checks that a given solver is legal at every level, from layers of the same kind.
"""
