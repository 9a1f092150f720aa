# SPDX-License-Identifier: MIT
"""Locks and the other objects for asyncio, each over that of `sync`.

A call that raises CancelledError has taken no hold; see _queued.py.
"""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from typing import Literal, TypeVar

from . import _libmea, sync
from ._counts import Awaited
from ._locks import ONE, LockableMember
from ._member import Key, pack_key
from ._queued import IN_LINE, OF_A_KEY, Clone, Wrapper, alone, line
from ._values import Computing

_T = TypeVar("_T")
_L = TypeVar("_L", bound=LockableMember)
_A = TypeVar("_A", bound=Awaited)
_C = TypeVar("_C", bound=Computing)


class Claim:
    """One way of acquiring an object, for `async with`."""

    def __init__(self, claim: sync.Claim) -> None:
        self._claim = claim

    async def acquire(self) -> Literal[True]:
        member, request = self._claim._member, self._claim._request
        share = (isinstance(member, sync.Admission)
                 and line(member, ("key", request[2]), OF_A_KEY))
        async with share or nullcontext(), line(member, None, IN_LINE):
            await alone(member,
                        lambda file, how: _libmea.acquire[file, request, how])
        self._note_holder(asyncio.current_task())
        return True

    def _note_holder(self, task: object) -> None:
        if holding := self._claim._holding:
            holding.task = task

    def release(self) -> None:
        self._note_holder(None)
        self._claim.release()

    async def __aenter__(self) -> None:
        await self.acquire()

    async def __aexit__(self, *exception: object) -> None:
        # As lockable_exit() does for a thread
        holding, task = self._claim._holding, asyncio.current_task()
        if holding and holding.task is not task and task in holding.quitters:
            return
        if not self._claim._member.closed:
            self.release()


class _Lockable(Wrapper[_L], Claim):
    def __init__(self, member: _L) -> None:
        if isinstance(member, sync.RLock):
            raise TypeError("an RLock belongs to a thread; tasks need a Lock")
        Wrapper.__init__(self, member)
        Claim.__init__(self, sync.Claim(member, member._request))


class Lock(_Lockable[sync.Lock]):
    @property
    def abandoned(self) -> bool:
        return self.sync.abandoned

    def abandon(self) -> None:
        self.sync.abandon()

    def locked(self) -> bool:
        return self.sync.locked()


class Semaphore(_Lockable[sync.Semaphore]):
    """For a Semaphore or a BoundedSemaphore."""

    def permits(self, n: int) -> Claim:
        return Claim(self.sync.permits(n))


class Admission(_Lockable[sync.Admission]):
    def key(self, key: Key) -> Claim:
        return Claim(self.sync.key(key))


class JobServer(_Lockable[sync.JobServer]):
    async def acquire(self) -> Literal[True]:
        # The module keeps no line for tokens, so this polls and competes.
        async with line(self.sync, None, 1):
            if _libmea.acquire[self.sync._file, ONE, 0] is None:
                with Clone(self.sync) as clone:
                    while _libmea.acquire[clone.file, ONE, 0] is None:
                        await clone.readable()
        return True


class RWLock(Wrapper[sync.RWLock]):
    @property
    def abandoned(self) -> bool:
        return self.sync.abandoned

    def abandon(self) -> None:
        self.sync.abandon()

    def read(self) -> Claim:
        return Claim(self.sync.read())

    def write(self) -> Claim:
        return Claim(self.sync.write())


class Condition(Claim):
    """Its lock does not recurse here, even if it is an RLock."""

    def __init__(self, condition: sync.Condition) -> None:
        super().__init__(sync.Claim(condition.lock, ONE))
        self.sync = condition
        # For each task that waits in the module, what is set as its wait ends
        self._ends: list[asyncio.Event] = []

    @property
    def abandoned(self) -> bool:
        return self.sync.abandoned

    def abandon(self) -> None:
        self.sync.lock._holding.abandon(self._claim)

    def close(self) -> None:
        self.sync.lock.close()

    def _held(self) -> bool:
        return _libmea.may_hold(self.sync.lock._file)

    def notify(self, n: int = 1) -> None:
        self.sync._notify(self._held(), n)

    def notify_all(self) -> None:
        self.sync._notify(self._held(), None)

    async def _lock_again(self) -> None:
        cancelled = None
        while True:
            try:
                await self.acquire()
                break
            except asyncio.CancelledError as error:
                cancelled = error
        if cancelled:
            raise cancelled

    async def _wait_in_line(self) -> None:
        with Clone(self.sync.lock) as clone:
            _libmea.queue_on_condition[clone.file, self.sync._number]
            self._ends.append(end := asyncio.Event())
            try:
                await clone.number()
                return
            except asyncio.CancelledError as error:
                cancelled = error
            finally:
                self._ends.remove(end)
                end.set()
        await self._lock_again()
        raise cancelled

    async def _wait_behind(self, end: asyncio.Event) -> None:
        self.release()
        try:
            await end.wait()
        except asyncio.CancelledError:
            await self._lock_again()
            raise
        await self._lock_again()

    async def wait(self) -> Literal[True]:
        """Wait with the lock released. Even if cancelled it ends holding it.

        When very many tasks wait, some wake along with another.
        """
        # asyncio.wait_for() may run this in another task than the holder.
        holder = self.sync.lock._holding.task
        try:
            if len(self._ends) < IN_LINE:
                await self._wait_in_line()
            else:
                await self._wait_behind(self._ends[-1])
        except asyncio.CancelledError:
            self._note_holder(holder)
            raise
        self._note_holder(holder)
        return True

    async def wait_for(self, predicate: Callable[[], _T]) -> _T:
        while not (result := predicate()):
            await self.wait()
        return result


class _Awaited(Wrapper[_A]):
    async def _wait(self, request: int) -> Literal[True]:
        await self._together(
            request, lambda file, how: _libmea.wait[file, request, how])
        return True

    async def wait(self) -> Literal[True]:
        return await self._wait(_libmea.IOC_WAIT)


class Event(_Awaited[sync.Event]):
    def is_set(self) -> bool:
        return self.sync.is_set()

    def set(self) -> None:
        self.sync.set()

    def clear(self) -> None:
        self.sync.clear()


class Latch(_Awaited[sync.Latch]):
    pass


class WaitGroup(_Awaited[sync.WaitGroup]):
    pass


class Shutdown(_Awaited[sync.Shutdown]):
    async def wait_done(self) -> Literal[True]:
        return await self._wait(_libmea.IOC_WAIT_DONE)


class Barrier(Wrapper[sync.Barrier]):
    async def _arrive(self) -> int:
        return await alone(self.sync, lambda file, how: _libmea.wait[
            file, _libmea.IOC_WAIT, how])

    async def _pass(self) -> int:
        barrier = self.sync
        gate = barrier._gate and Semaphore(barrier._gate)
        limit = asyncio.timeout(barrier._timeout)
        try:
            async with (limit, line(barrier, None, barrier.parties),
                        gate or nullcontext()):
                if not gate:
                    return await self._arrive()
                with barrier._in_step():
                    arrival = await self._arrive()
                    limit.reschedule(None)
                    barrier._act(arrival)
                    await self._arrive()
                return arrival
        except TimeoutError:
            if limit.expired():
                raise barrier._time_out() from None
            raise

    async def wait(self) -> int:
        """Cancelled, it is no arrival, unless the round was complete.

        With an action, that then breaks the barrier, as does the timeout that
        it was made with.
        """
        try:
            with self.sync._seated():
                return await self._pass() & ~_libmea.BARRIER_LEADER
        except sync.BrokenBarrierError:
            if self.sync._resetting:
                async with Lock(self.sync._resetting):
                    pass
            raise

    async def reset(self) -> None:
        # With an action it waits for the parties, which may be tasks.
        await asyncio.to_thread(self.sync.reset)


class _Computing(Wrapper[_C]):
    async def _lookup(self, request: int, key: Key) -> bytes | sync.Lead:
        packed, size = pack_key(key), self.sync._max_size
        outcome = await self._together(
            (request, self.sync._epoch(packed)),
            lambda file, how: _libmea.lookup[file, request, packed, size, how])
        assert outcome is not None
        return outcome

    async def begin(self, key: Key = b"") -> bytes | sync.Lead:
        return await self._lookup(_libmea.IOC_BEGIN, key)

    async def compute(self, key: Key,
                      function: Callable[[], Awaitable[bytes]]) -> bytes:
        """If the task that computes is cancelled, the next caller does."""
        outcome = await self.begin(key)
        if isinstance(outcome, bytes):
            return outcome
        with outcome:
            outcome.finish(value := await function())
        return bytes(value)

    async def wait(self, key: Key = b"") -> bytes:
        value = await self._lookup(_libmea.IOC_WAIT_VALUE, key)
        assert isinstance(value, bytes)
        return value


class Once(_Computing[sync.Once]):
    pass


class SingleFlight(_Computing[sync.SingleFlight]):
    pass
