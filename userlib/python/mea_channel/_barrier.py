# SPDX-License-Identifier: MIT
"""multiprocessing's Barrier, on the module's.

An action makes a round of two of the module's, and runs between them. A gate
with a permit for each party keeps further callers out of the second.

reset() breaks the barrier and mends it. A lock around those two steps holds
back the waits that it ended, so that their next one finds the barrier whole.

The gate and the lock are objects of their own, so a named barrier has neither.
"""

from __future__ import annotations

import errno
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from threading import BrokenBarrierError

from . import _libmea
from ._locks import ONE, Lock
from ._member import Member, pack_count
from ._names import Name
from ._permits import BoundedSemaphore
from .errors import from_object_errno


class Barrier(Member):
    """Keeps `parties` threads or processes in step.

    A timeout breaks it, and so does the death of a process that is waiting or
    has joined.
    """

    _KIND = "barrier"
    _COPIED = "_action", "_timeout", "_gate", "_resetting"
    _action: Callable[[], object] | None = None
    _timeout: float | None = None
    _gate: BoundedSemaphore | None = None
    _resetting: Lock | None = None

    def __init__(self, parties: int,
                 action: Callable[[], object] | None = None,
                 timeout: float | None = None, *, name: Name | None = None,
                 mode: int = 0o600) -> None:
        if action is not None and name is not None:
            raise ValueError("a named barrier takes no action")
        self._create(name, mode, pack_count("parties", parties, 1))
        if parties != self.parties:
            self.close()
            raise ValueError(f"{name} has {self.parties} parties")
        self._action, self._timeout = action, timeout
        if action is not None:
            self._gate = BoundedSemaphore(parties)
        if name is None:
            self._resetting = Lock()

    @property
    def parties(self) -> int:
        return self._count

    @property
    def n_waiting(self) -> int:
        return self._count - self._available()

    @property
    def broken(self) -> bool:
        return self._in_state(_libmea.OBJECT_STATE_BROKEN)

    def join(self) -> None:
        """Until leave(), the end of this process breaks the barrier."""
        _libmea.do[self._file, _libmea.IOC_BARRIER_JOIN, 0]

    def leave(self) -> None:
        _libmea.do[self._file, _libmea.IOC_BARRIER_LEAVE, 0]

    def abort(self) -> None:
        """Make every wait raise BrokenBarrierError, until reset()."""
        _libmea.do[self._file, _libmea.IOC_BARRIER_BREAK, 0]

    def reset(self) -> None:
        """Mend it. Those who are waiting get BrokenBarrierError."""
        if not self.stat().control:  # It would only be broken.
            raise from_object_errno(errno.EPERM)
        with self._resetting or nullcontext():
            self.abort()
            all_out = self._gate and self._gate.permits(self._count)
            with all_out or nullcontext():
                _libmea.do[self._file, _libmea.IOC_RESET, 0]

    @contextmanager
    def _seated(self) -> Iterator[None]:
        """Surround a wait, and raise BrokenBarrierError if it failed so."""
        self.join()
        try:
            yield
        except OSError as error:
            if error.errno != errno.EOWNERDEAD:
                raise
            raise BrokenBarrierError from None
        finally:
            if not self.closed:
                self.leave()

    @contextmanager
    def _in_step(self) -> Iterator[None]:
        """Surround both waits of a round. Leaving between them breaks it."""
        # Inside the gate, no wait of the module's ends without this party.
        halfway = self.stat().version + 1
        try:
            yield
        except BaseException:
            if not self.closed and self.stat().version == halfway:
                self.abort()
            raise

    def _act(self, arrival: int) -> None:
        if self._action is not None and arrival & _libmea.BARRIER_LEADER:
            self._action()

    def _time_out(self) -> BrokenBarrierError:
        self.abort()
        return BrokenBarrierError()

    def _arrive(self, timeout: float | None) -> int:
        arrival = _libmea.wait[self._file, _libmea.IOC_WAIT, timeout]
        if arrival is None:
            raise self._time_out()
        return arrival

    def _pass_gate(self, gate: BoundedSemaphore, timeout: float | None) -> int:
        start = time.monotonic()
        inside = None
        try:
            inside = _libmea.acquire[gate._file, ONE, timeout]
            if inside is None:
                raise self._time_out()
            with self._in_step():
                arrival = self._arrive(
                    timeout and timeout - (time.monotonic() - start))
                self._act(arrival)
                self._arrive(None)
            return arrival
        finally:
            if inside is not None:
                _libmea.do[gate._file, _libmea.IOC_RELEASE, 1]

    def wait(self, timeout: float | None = None) -> int:
        """Wait for the others; return the place in the order of arrival."""
        if timeout is None:
            timeout = self._timeout
        try:
            with self._seated():
                arrival = (self._pass_gate(self._gate, timeout) if self._gate
                           else self._arrive(timeout))
        except BrokenBarrierError:
            with self._resetting or nullcontext():
                raise
        return arrival & ~_libmea.BARRIER_LEADER

    def _describe(self) -> str:
        return ("broken" if self.broken
                else f"waiters={self.n_waiting}/{self.parties}")
