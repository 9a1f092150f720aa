# SPDX-License-Identifier: MIT
"""How asyncio tasks wait for an object.

A member has one queued wait, so each wait is made on a clone. Cancelling
closes the clone with the result uncollected. The module then gives a grant to
the next in line, and a lock that was abandoned stays so.

Clones are descriptors, and tasks may be many more than those. So tasks that
wait for the same news share a clone, and only the first few of those that
compete for a hold have one.
"""

from __future__ import annotations

import asyncio
import select
from collections.abc import Callable, Hashable
from types import EllipsisType
from typing import Any, Generic, Self, TypeVar
from weakref import WeakValueDictionary

from . import _libmea
from ._libmea import File
from ._member import Member
from ._values import Lead
from ._waiting import WaitQueue

# How many of a loop's tasks stand in the module's line for the same thing
IN_LINE = 64
# How many of those may have one key, so that the module sees other keys too
OF_A_KEY = 8

_T = TypeVar("_T")
_M = TypeVar("_M", bound=Member)

# Makes a call on a file: 0 tries it, and ... queues it. None is "not yet".
Call = Callable[[File, int | EllipsisType], _T | None]


class Clone:
    """A member for one wait, which closing the original interrupts."""

    def __init__(self, member: Member) -> None:
        self._member = member
        self.file = File(_libmea.object_clone(member._file, 0))
        self._queue = WaitQueue(self.file, select.EPOLLIN)
        member._waits.add(self._interrupt)
        if member.closed:
            self.close()

    def _interrupt(self) -> None:
        self.file.close()
        self._queue.wake_from_any_thread()

    def close(self) -> None:
        self.file.close()
        self._member._waits.discard(self._interrupt)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def is_settled(self) -> bool:
        return bool(_libmea.glance(self.file)[1] & _libmea.MEMBER_SETTLED)

    async def readable(self) -> None:
        await self._queue.wait()

    async def settled(self) -> None:
        while not self.is_settled():
            await self.readable()

    async def number(self) -> int:
        """Collect the result of a queued wait that has no value."""
        await self.settled()
        result = _libmea.end[self.file, 0]
        assert isinstance(result, int)
        return result


_lines: WeakValueDictionary[Hashable, asyncio.Semaphore] = (
    WeakValueDictionary())


def line(member: Member, key: Hashable, length: int) -> asyncio.Semaphore:
    """What lets `length` tasks through at a time, while anyone uses it."""
    key = asyncio.get_running_loop(), member._id, key
    return _lines.get(key) or _lines.setdefault(key, asyncio.Semaphore(length))


async def alone(member: Member, call: Call[int]) -> int:
    """Make a call whose result is for this task only."""
    result = call(member._file, 0)
    if result is not None:
        return result
    with Clone(member) as clone:
        result = call(clone.file, ...)
        return await clone.number() if result is None else result


def _news(slot: Lead) -> bytes | Lead | None:
    """A value, a lead, or None from a wait that has only ended."""
    result = slot._result()
    return None if result is slot and not slot._number() else result


class _SharedWait:
    """One queued wait for many tasks. All get its result, unless it is a lead.

    The task whose turn it is waits for the clone, and leaves the result here.
    """

    def __init__(self, member: Member, call: Call[Any]) -> None:
        self._member, self._call = member, call
        self._turn = asyncio.Lock()
        self._tasks = 0
        self._error: OSError | None = None
        self._clone = Clone(member)
        self._queue()

    def _queue(self) -> None:
        self._slot = Lead(self._member)
        try:
            self._slot._outcome = self._call(self._clone.file, ...)
        except OSError as error:
            self._error = error

    def _is_over(self) -> bool:
        return bool(self._error) or self._slot._outcome is not None

    def is_pending(self) -> bool:
        """Whether a newcomer may join, and get no news from before it came."""
        return bool(self._tasks and not self._is_over()
                    and not self._clone.is_settled())

    async def _collect(self) -> None:
        await self._clone.settled()
        try:
            self._slot._outcome = _libmea.end[self._clone.file,
                                              self._member._max_size]
        except OSError as error:
            self._error = error

    async def result(self) -> bytes | Lead | None:
        self._tasks += 1
        try:
            async with self._turn:
                if not self._is_over():
                    await self._collect()
                if self._error:
                    raise self._error.with_traceback(None)
                result = _news(self._slot)
                if result is self._slot:
                    # The others are in line again before this one can finish.
                    self._slot = Lead(self._member)
                    if self._tasks > 1:
                        self._queue()
                return result
        finally:
            self._tasks -= 1
            if not self._tasks:
                self._clone.close()
                self._slot.close()


class Wrapper(Generic[_M]):
    """Takes over an object; `sync` is it, for what never waits."""

    def __init__(self, member: _M) -> None:
        self.sync = member
        self._shared: WeakValueDictionary[Hashable, _SharedWait] = (
            WeakValueDictionary())

    def close(self) -> None:
        """Close the object. Tasks that wait on it get OSError(EBADF)."""
        self.sync.close()

    async def _together(self, key: Hashable,
                        call: Call[Any]) -> bytes | Lead | None:
        """Make a call for all the tasks that give the same key."""
        slot = Lead(self.sync)
        slot._outcome = call(self.sync._file, 0)
        if slot._outcome is not None:
            return _news(slot)
        key = asyncio.get_running_loop(), key
        wait = self._shared.get(key)
        if not wait or not wait.is_pending():
            wait = self._shared[key] = _SharedWait(self.sync, call)
        return await wait.result()
