"""Pattern databases: tables of the distances in a smaller puzzle, which never exceed the real distances.

There is one `PatternDatabase` class, and one `PatternCollection` that decides how large a search's databases are. A
`PatternGenerator` chooses the smaller puzzles and fills their tables. One generator works on pieces that slide or turn,
and the other on projections of any rules.
"""
