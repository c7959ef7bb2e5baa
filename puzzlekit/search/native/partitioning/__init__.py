"""Estimates for any rules, by saturated cost partitioning (Seipp, Keller and Helmert, JAIR 2020).

A *projection* is the smaller puzzle that keeps only the variables of a *pattern*. A *partition* takes several
projections in some order. Each takes from every rule's cost only what its own distances need, and leaves the rest to
the next. So a partition's distances add up to a lower bound, and the estimate is the greatest of several such sums.

`projection.py` builds and searches one projection, `partition.py` improves one partition, `lookups.py` lays partitions
out for the search, and `estimator.py` decides which to make, and when.
"""
