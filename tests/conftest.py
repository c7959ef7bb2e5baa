import gc
import sys

import pytest
from hypothesis import HealthCheck, settings

from puzzlekit.support.errors import Untraceable

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=36, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("thorough", settings.get_profile("seeded"), derandomize=False, max_examples=600)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """No test reads or leaves pattern databases in the user's folders. The kernels are too slow to compile afresh."""
    from puzzlekit.search.native.runtime import kernel_cache

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NUMBA_CACHE_DIR", str(kernel_cache.folder()))
        patch.setenv("PUZZLEKIT_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="module", autouse=True)
def frozen_heap():
    """Hides what is already there from the collector, which would spend a fifth of the tests' time on scanning it."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def usual_collection():
    """The command line makes the collector lazy, which would let the garbage of all later tests pile up."""
    gc.set_threshold(5000)


@pytest.fixture(autouse=True)
def nothing_kept():
    """Tests alter the tracer and the compiler, so none may inherit the rules or the machine code of another."""
    from puzzlekit.frontends import kept_rules
    from puzzlekit.search.native.spaces import kept_code

    kept_rules.forget()
    kept_code.forget()


@pytest.fixture(params=["graph", "python", "dense", "sparse", "symbolic", "auto"])
def engine(request):
    """The name of each engine in turn, with the compiled one pinned to each of its forms."""
    from helpers import pinned

    with pinned(request.param) as name:
        yield name


@pytest.fixture
def without_pieces(monkeypatch):
    """Tiles and pancakes then stand for puzzles that have only their rules to go by."""
    monkeypatch.setattr("puzzlekit.rules.pieces.detection.pieces_of", lambda problem, **_: None)


@pytest.fixture
def without_lifting(monkeypatch):
    """A plain class then gets no rules, so that the searches on its own code are the ones that are tested."""

    def decline(*_):
        raise Untraceable("this test says so")

    monkeypatch.setattr("puzzlekit.frontends.shapes.lifting.lift", decline)


@pytest.fixture
def cli(capsys, monkeypatch):
    """The command line, in this process: `cli("solve hanoi n=3", more, words)`."""
    from puzzlekit.cli import main

    from helpers import Outcome

    monkeypatch.delenv("PUZZLEKIT_DEBUG", raising=False)
    digits = sys.get_int_max_str_digits()

    def call(line, *words):
        status = main([*line.split(), *map(str, words)])
        return Outcome(status, *capsys.readouterr())

    yield call
    sys.set_int_max_str_digits(digits)
