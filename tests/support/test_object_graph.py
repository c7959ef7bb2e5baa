"""The walker over an object's parts, and the three checks for changes that are built on it."""

import pytest

from puzzlekit.frontends.purity.watch import PurityWatch
from puzzlekit.frontends.tracer.snapshots import is_unchanged, snapshot
from puzzlekit.jit.runtime.mutation_guard import Snapshot, Unmodelled
from puzzlekit.support.object_graph import items_in, walk


def test_shared_and_cyclic_objects_are_expanded_once():
    shared = [1]
    root = [shared, shared]
    root.append(root)
    expanded = []
    walk([root], lambda value: expanded.append(id(value)) or items_in(value))
    assert expanded == [id(root), id(shared)]


def test_a_walk_does_not_enter_an_object_that_is_left_out():
    root = [{"hidden": []}]
    reached = walk([root], lambda value: None if isinstance(value, dict) else items_in(value))
    assert list(reached) == [id(root)]


def test_nesting_deeper_than_the_recursion_limit_is_walked():
    root = []
    for _ in range(5000):
        root = [root]
    assert len(walk([root], items_in)) == 5001


class Box:
    def __init__(self):
        self.rows = ({"row": [0, 1]},)
        self.count = 0


@pytest.mark.parametrize(
    "change",
    [
        lambda box: box.rows[0]["row"].append(2),
        lambda box: box.rows[0]["row"].reverse(),
        lambda box: box.rows[0].update(extra=0),
        lambda box: setattr(box, "count", False),
    ],
    ids=["append", "reorder", "new key", "equal value of another type"],
)
def test_every_check_notices_a_change_deep_inside_an_object(change):
    box = Box()
    watch = PurityWatch([lambda: (box.rows, box.count)], lambda: None)
    compilers = Snapshot([box])
    tracers = snapshot([box])
    assert watch.changed() is None
    assert is_unchanged([box], tracers)
    compilers.require_unchanged()

    change(box)

    assert watch.changed() is not None
    assert not is_unchanged([box], tracers)
    with pytest.raises(Unmodelled):
        compilers.require_unchanged()
    assert repr(vars(box)) == repr(vars(Box()))  # the compiler's check has undone the change
