# SPDX-License-Identifier: MIT
"""The cache that all checkouts share, safe against races and interruption."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from steps import say


def root() -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(base).resolve() / "mea-channel"


def digest(recipe: object) -> str:
    """Return a part for an entry's name that changes with its recipe."""
    return hashlib.sha256(repr(recipe).encode()).hexdigest()[:12]


@contextmanager
def locked(directory: Path) -> Iterator[None]:
    """Keep other runs from working in a directory."""
    directory.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{directory}.lock", "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"waiting for another run that is preparing {directory}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def entry(name: str, fill: Callable[[Path], None],
          resumable: bool = False) -> Path:
    """Return a directory of the cache, which fill() populates only once.

    It is filled in place, since a kernel build records its own path. What an
    interrupted fill() left is removed first, unless fill() can resume.
    """
    directory = root() / name
    stamp = directory / ".complete"
    if stamp.exists():
        return directory
    with locked(directory):
        if not stamp.exists():
            if directory.exists() and not resumable:
                shutil.rmtree(directory)
            directory.mkdir(exist_ok=True)
            fill(directory)
            stamp.touch()
    return directory
