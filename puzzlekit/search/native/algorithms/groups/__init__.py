"""Methods for pieces whose moves make a group of permutations.

A *point* is a location of `rules/pieces/model.py`, and a permutation is an array with the image of each point. A *turn*
is a power of a move, and a *word* is a list of turns, which are made from left to right. A word *solves* a permutation
if the permutation, followed by the word, moves no point.

A *base* is a list of points that only the identity fixes. Its i-th *level* is the subgroup that fixes the points before
the i-th. A *stabiliser chain* has, for each level and each place to which that subgroup can take the level's point, one
permutation that does so: a coset representative, or *entry* for short. Each member of the group is a product of one
entry from each level, and *sifting* finds that product.
"""
