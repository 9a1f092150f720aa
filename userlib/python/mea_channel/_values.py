# SPDX-License-Identifier: MIT
"""Objects that hold values: once, singleflight and cell.

A timeout that passes raises Timeout, or WouldBlock if it was 0.
"""

from __future__ import annotations

import errno
import os
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from . import _libmea
from ._endpoints import _Closing
from ._member import Key, Member, pack_key
from ._names import Name
from ._records import in_range
from .errors import from_errno, from_release_errno

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


class _Storing(Member):
    def __init__(self, *, max_size: int | None = None,
                 max_bytes: int | None = None, name: Name | None = None,
                 mode: int = 0o600) -> None:
        self._create(name, mode, 0, max_size, max_bytes)


class Lead(_Closing):
    """The turn to compute a value. Closed unfinished, it goes to the next."""

    # It is made before the call that may grant it, and the result is stored
    # here at once, so that no KeyboardInterrupt can come in between.
    _outcome: bytes | int | None = None

    def __init__(self, member: Member) -> None:
        self._member = member
        self._pid = os.getpid()

    def _result(self) -> bytes | Lead:
        return self._outcome if isinstance(self._outcome, bytes) else self

    def _number(self) -> int:
        """The module's name for the lead, or 0 if this process has none."""
        if isinstance(self._outcome, int) and self._pid == os.getpid():
            return self._outcome
        return 0

    def finish(self, value: ReadableBuffer) -> None:
        """Give the value to those who wait. If it raises, this still leads."""
        if not (number := self._number()):
            raise from_release_errno(errno.EPERM)
        _libmea.finish[self._member._file, number, value]
        self._outcome = None

    def close(self) -> None:
        if (number := self._number()) and not self._member.closed:
            self._outcome = None
            _libmea.do[self._member._file, _libmea.IOC_ABORT, number]

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a Lead cannot be pickled or copied")


class _Epoch:
    """Stands for a key of an object, until this process forgets that key."""


_epochs: WeakValueDictionary[tuple[int, bytes], _Epoch] = WeakValueDictionary()


class Computing(_Storing):
    def _epoch(self, key: bytes) -> _Epoch:
        """Tasks share a wait only with those of the same epoch."""
        return _epochs.setdefault((self._id, key), _Epoch())

    def _lookup(self, request: int, key: Key,
                timeout: float | None) -> bytes | Lead:
        lead = Lead(self)
        lead._outcome = _libmea.lookup[self._file, request, pack_key(key),
                                       self._max_size, timeout]
        if lead._outcome is None:
            raise from_errno(errno.ETIMEDOUT if timeout else errno.EAGAIN)
        return lead._result()

    def begin(self, key: Key = b"",
              timeout: float | None = None) -> bytes | Lead:
        """Return the value, or a Lead if the caller is to compute it."""
        return self._lookup(_libmea.IOC_BEGIN, key, timeout)

    def compute(self, key: Key, function: Callable[[], bytes],
                timeout: float | None = None) -> bytes:
        """Return the value, which one caller gets from its function.

        If that one raises or dies, the next calls its own. The timeout is only
        for the waiting.
        """
        outcome = self.begin(key, timeout)
        if isinstance(outcome, bytes):
            return outcome
        with outcome:
            outcome.finish(value := function())
        return bytes(value)

    def wait(self, key: Key = b"", timeout: float | None = None) -> bytes:
        """Return the value once another has computed it."""
        value = self._lookup(_libmea.IOC_WAIT_VALUE, key, timeout)
        assert isinstance(value, bytes)
        return value

    def forget(self, key: Key = b"") -> bool:
        """Return whether the key had a value or a computation."""
        packed = pack_key(key)
        try:
            return bool(_libmea.forget[self._file, packed])
        finally:
            _epochs.pop((self._id, packed), None)

    def keys(self) -> Iterator[bytes]:
        """Those that have a value, a leader or a waiter."""
        key = None
        while (key := _libmea.next_key[self._file, key]) is not None:
            yield key


class Once(Computing):
    """Computes each key's value one time, and keeps it."""

    _KIND = "once"

    def get(self, key: Key = b"") -> bytes | None:
        """Return the value if there is one, without waiting."""
        value = _libmea.lookup[self._file, _libmea.IOC_GET, pack_key(key),
                               self._max_size, None]
        assert not isinstance(value, int)
        return value


class SingleFlight(Computing):
    """Shares a computation among those who ask meanwhile; keeps nothing."""

    _KIND = "singleflight"


class Cell(_Storing):
    """One value or None, and a version that each change raises."""

    _KIND = "cell"

    def load(self) -> bytes | None:
        return self.load_versioned()[0]

    def load_versioned(self) -> tuple[bytes | None, int]:
        return _libmea.load[self._file, self._max_size]

    def store(self, value: ReadableBuffer | None) -> None:
        _libmea.store[self._file, value]

    def swap(self, value: ReadableBuffer | None, *,
             if_version: int | None = None) -> bytes | None:
        """Return what was there. Raise Stale if it is at another version."""
        return _libmea.swap[
            self._file, value, self._max_size, if_version is not None,
            in_range("if_version", if_version or 0, 0, 2**64 - 1)]
