"""The joining tracer: it extends the tracer so that the paths through ordinary code add up, and do not multiply.

It adds three things. `tracer/__init__.py` and `tracer/path.py` define the earlier terms.

- A *condition* is a set of codes, held as a decision diagram. A path assumes one, so a test on many variables, such
  as `s[:i] == "0" * i`, forks only in two. A value that depends on many variables is a list of *cases*.
- A *stand-in* is a string, list, set, dict, integer or record whose parts are unknown, or present only under some
  condition. Such an item with its condition is an *entry*, and is defined only where it is present (see
  `JoiningPath.where_present`). What a stand-in cannot do, it does by forking on all its variables, which is slow.
- The paths through one *turn* of a loop are *joined* when the turn ends. They are all run there and then, and what they
  changed is merged into values with cases. If it cannot be merged, tracing starts again without joining that loop.
"""
