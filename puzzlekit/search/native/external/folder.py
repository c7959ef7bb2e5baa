"""The folder of a search on disk: a manifest, a lock and the runs.

A *run* is a file of sorted records. The *manifest* says whose search this is, how far it has come and which runs it
needs. It is a line of JSON and its SHA-256, and is replaced atomically. A run that it does not list is left over from a
search that was stopped, and is deleted.
"""

import errno
import json
import os
import re
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from secrets import token_hex
from time import perf_counter
from typing import Any

from filelock import FileLock, Timeout

from puzzlekit.search.native.external.progress import SavedProgress
from puzzlekit.search.native.external.runs import SUFFIX, damaged
from puzzlekit.support.errors import LimitReached, UsageError
from puzzlekit.support.text import brief
from puzzlekit.support.version import VERSION as RELEASE

FORMAT, VERSION = "puzzlekit search on disk", 2
MANIFEST = "puzzlekit-search"
_NEW_MANIFEST = "puzzlekit-search.new"
_LOCK = "puzzlekit-search.lock"
LEAST_SECONDS, MOST_SECONDS = 0.2, 3.0  # between saves, which grow rarer as a search goes on
_WORK_TO_LISTING = 10  # so that a long manifest takes about a tenth of the time at most
_RUN = re.compile(f"[0-9a-f]{{16}}{re.escape(SUFFIX)}")
# What file managers and file systems put in a folder, or at the root of a volume, without being asked.
_SYSTEM_FILE = re.compile(
    r"""
    \.DS_Store | \._.* | \.localized | Icon\r | \.AppleDouble | __MACOSX | \.VolumeIcon\.icns | \.apdisk
    | \.Spotlight-V100 | \.fseventsd | \.TemporaryItems | \.DocumentRevisions-V100 | \.metadata_never_index
    | (eh)?Thumbs\.db | desktop\.ini | \$RECYCLE\.BIN | System[ ]Volume[ ]Information
    | lost\+found | \.directory | \.Trash(es|-\d+)? | \.nfs[0-9a-f]+ | @eaDir
    """,
    re.IGNORECASE | re.VERBOSE,
)
_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def as_limit_or_refusal(path: Path) -> Iterator[None]:
    """Turn a full disk into a limit, and an OSError about the folder into a UsageError. Any other is the puzzle's."""
    try:
        yield
    except OSError as error:
        if error.errno in _FULL:
            raise LimitReached("disk") from None
        if error.errno != errno.EIO and not (error.filename and Path(error.filename).is_relative_to(path)):
            raise
        raise UsageError(f"Cannot keep a search in {path}: {error.strerror}.") from None


class Folder:
    """A folder as its manifest describes it. Nothing is written until `claimed`.

    Attributes:
        searches: the progress of each search, by a name for its question. `verify` asks several questions.
        owner: the kind of question and the record of the puzzle. It is empty in a new folder.
        version: of the manifest that was read. `first_version` is the version in which the folder began.
        peak: the most bytes that the folder has been seen to hold.
    """

    def __init__(self, name: "str | os.PathLike[str]") -> None:
        self.path = Path(name).absolute()
        self.searches: dict[str, SavedProgress] = {}
        self.owner: dict[str, Any] = {}
        self.version = self.first_version = VERSION
        self.peak = 0
        self._listed: dict[str, int] = {}  # the sizes of the runs in the saved manifest, by name
        self._marker = ""
        self._began = perf_counter()
        self._due = 0.0  # the time of the next save
        self._read()

    def refusal(self, problem: str) -> UsageError:
        return UsageError(f"{self.path} {problem}. It was left as it is; name a new or empty folder.")

    def _read(self) -> None:
        names = set(os.listdir(self.path)) if self.path.exists() else set()
        if MANIFEST not in names:
            if any(map(_RUN.fullmatch, names)):
                raise damaged(self.path / MANIFEST, "is missing")
            for name in sorted(names - {_NEW_MANIFEST, _LOCK}):
                if not _SYSTEM_FILE.fullmatch(name):
                    raise self.refusal(f"holds other files, such as {brief(name)}")
            return
        line, _, digest = (self.path / MANIFEST).read_bytes().partition(b"\n")
        if digest != sha256(line).hexdigest().encode():
            raise damaged(self.path / MANIFEST)
        saved = json.loads(line)
        if saved["version"] > VERSION:
            raise self.refusal("is from a newer puzzlekit")
        self.owner = saved["owner"]
        self.version = saved["version"]
        self.first_version = saved.get("first_version", self.version)
        self.searches = {key: SavedProgress.from_json(progress) for key, progress in saved["searches"].items()}
        self._listed = self._sizes()

    def _sizes(self) -> dict[str, int]:
        return {run.name: run.size for progress in self.searches.values() for run in progress.runs()}

    @contextmanager
    def claimed(self, owner: dict[str, Any], *, afresh: bool) -> Iterator[None]:
        """Lock the folder, and make this its owner. `afresh` drops the searches that it holds."""
        busy = UsageError(f"Another search is using {self.path}. Wait for it, or name another folder.")
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / _LOCK).acquire(blocking=False)
        except Timeout:
            raise busy from None
        with lock:
            known_owner = self.owner
            self._read()  # another search may have gone on until just now
            if self.owner not in (known_owner, owner):
                raise busy
            self.owner = owner
            if afresh:
                self.searches = {}
            self._check_runs()
            try:
                self._sweep()  # first, as the disk may be full of what a killed search left
                self.save()
                yield
            finally:
                self._marker = ""
                self._sweep()

    def _check_runs(self) -> None:
        for name, size in self._sizes().items():
            file = self.path / name
            if not file.exists():
                raise damaged(file, "is missing")
            if file.stat().st_size != size:
                raise damaged(file)

    def marker(self) -> str:
        """Make an empty file, and return its name. By that file a worker can tell this very folder from a copy."""
        self._marker = token_hex(8) + SUFFIX
        (self.path / self._marker).touch()
        return self._marker

    def used(self) -> int:
        """The bytes that the folder holds."""
        used = 0
        with os.scandir(self.path) as entries:
            for entry in entries:
                with suppress(FileNotFoundError):
                    used += entry.stat().st_size
        self.peak = max(self.peak, used)
        return used

    @property
    def is_due(self) -> bool:
        """Whether it is time for a save."""
        return perf_counter() >= self._due

    def save(self) -> None:
        """Replace the manifest, and delete the runs that no search needs. No task may be running."""
        sizes = self._sizes()
        for name in sizes.keys() - self._listed.keys():
            with open(self.path / name, "ab") as file:
                os.fsync(file.fileno())
        began = perf_counter()
        manifest = {
            "format": FORMAT,
            "version": VERSION,
            "first_version": self.first_version,
            "release": RELEASE,
            "owner": self.owner,
            "searches": {key: progress.to_json() for key, progress in self.searches.items()},
        }
        line = json.dumps(manifest).encode()
        self.used()
        listing = perf_counter() - began
        with open(self.path / _NEW_MANIFEST, "wb") as file:
            file.write(line + b"\n" + sha256(line).hexdigest().encode())
            file.flush()
            os.fsync(file.fileno())
        self._listed |= sizes  # so that an interruption here sweeps away nothing that either manifest lists
        os.replace(self.path / _NEW_MANIFEST, self.path / MANIFEST)
        self._sync()
        self._listed = sizes
        self._sweep()
        pause = min(max((perf_counter() - self._began) / 2, LEAST_SECONDS), MOST_SECONDS)
        self._due = perf_counter() + max(pause, _WORK_TO_LISTING * listing)

    def tidy(self) -> None:
        """Delete the runs that neither the manifest nor a running search lists. No task may be running."""
        self.used()
        self._sweep(self._sizes())

    def _sync(self) -> None:
        """The new manifest must outlast a power cut before the old one's runs go. Windows cannot sync a folder."""
        if sys.platform != "win32":
            descriptor = os.open(self.path, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def _sweep(self, needed: Collection[str] = ()) -> None:
        """Delete the runs that are neither in the manifest nor `needed`."""
        for name in set(os.listdir(self.path)).difference(self._listed, needed, [self._marker]):
            if name == _NEW_MANIFEST or _RUN.fullmatch(name):
                (self.path / name).unlink(missing_ok=True)
