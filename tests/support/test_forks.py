"""A copy of the process gives a result or nothing, and leaves no trace."""

import copy
import io
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from functools import partial

import psutil
import pytest

from puzzlekit.support.forks import Fork, can_fork
from puzzlekit.support.limits.budget import Budget

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


def result_of(work):
    fork = Fork(work)
    deadline = time.monotonic() + 60
    while not fork.has_ended():
        assert time.monotonic() < deadline
        time.sleep(0.002)
    return fork.result


def test_a_result_may_be_larger_than_the_pipe():
    assert result_of(lambda: list(range(300_000))) == list(range(300_000))


@pytest.mark.parametrize(
    "work", [lambda: 1 / 0, sys.exit, lambda: signal.raise_signal(signal.SIGINT), lambda: iter(sys)]
)
def test_a_copy_that_fails_gives_nothing(work):
    assert result_of(work) is None


def test_a_copy_gives_up_rather_than_have_an_effect(tmp_path, capfd):
    def careless(effect):
        def work():
            try:
                effect()
            except Exception:
                return "went on"
            return "done"

        return work

    (tmp_path / "kept").write_text("kept")
    effects = [
        lambda: print("twice"),
        lambda: (tmp_path / "new").write_text("new"),
        (tmp_path / "kept").unlink,
        lambda: subprocess.run([sys.executable, "-c", "pass"]),
        socket.socket,
        lambda: shutil.copy(tmp_path / "kept", tmp_path / "copy"),
        lambda: io.FileIO(tmp_path / "kept", "w"),
        partial(os.remove, tmp_path / "kept"),
    ]
    assert [result_of(careless(effect)) for effect in effects] == [None] * len(effects)
    assert result_of((tmp_path / "kept").read_text) == "kept"
    assert (os.listdir(tmp_path), capfd.readouterr().out) == (["kept"], "")


def test_deepcopy_in_a_copy_still_shares_what_its_memo_names():
    def work():
        shared, twice = [1], [2]
        copied = copy.deepcopy([shared, twice, twice], {id(shared): shared})
        return copied[0] is shared, copied[1] is twice, copied[1] is copied[2]

    assert result_of(work) == (True, False, True)


def test_a_copy_cannot_use_the_files_that_are_open(tmp_path):
    with open(tmp_path / "log", "wb", buffering=0) as log:
        assert result_of(lambda: log.write(b"twice")) is None
    assert (tmp_path / "log").read_bytes() == b""


def test_closing_ends_the_copy():
    before = psutil.Process().children()
    fork = Fork(lambda: time.sleep(60))
    assert not fork.has_ended()
    fork.close()
    assert psutil.Process().children() == before


def test_a_copy_ends_when_its_parent_is_killed():
    code = (
        "import time; from puzzlekit.support.forks import Fork\n"
        "Fork(lambda: time.sleep(90)); print(flush=True); time.sleep(90)"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        (copy,) = psutil.Process(parent.pid).children()
        parent.kill()
    deadline = time.monotonic() + 30
    with pytest.raises(psutil.NoSuchProcess):
        while copy.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.02)
        raise psutil.ZombieProcess(copy.pid)


def test_there_is_no_copy_beside_another_thread_or_on_one_core():
    assert not can_fork(Budget(threads=1))
    done = threading.Event()
    other = threading.Thread(target=done.wait)
    other.start()
    try:
        assert not can_fork(Budget(threads=2))
    finally:
        done.set()
        other.join()
