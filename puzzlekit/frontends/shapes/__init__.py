"""Gets the rules of a plain `Puzzle`, whose class declares no variables.

A *shape* says how a state is written as variables: one for each cell of a tuple, say, or for each possible member of a
set. It is guessed from sampled states. The joining tracer then runs `successors` on a stand-in for every state of that
shape. Where a move leads out of the shape, the shape is *widened* and the trace is repeated. Once no move does, the
shape is *closed*, and so covers every reachable state. Samples only suggest, and the trace proves.

Certificates state rules over these variables. So the choice of a shape, and the order of its variables and values, must
depend on nothing but the puzzle, and must stay the same in later releases.
"""
