"""External-memory search: the layers are stored on disk, in sorted and compressed files.

A *record* holds one state, or a block of states, under a *key*. A *run* is a file of records, sorted by key. A *side*
is the search from the start, or the search from the goals. Work proceeds in *rounds* of independent *tasks*, each of
which covers one *span* of keys. `search` has the algorithm.
"""
