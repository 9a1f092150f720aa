# SPDX-License-Identifier: MIT
"""Endpoints for asyncio, and from _aio_sync.py the locks and other objects.

A call that raises CancelledError has moved nothing: a message only ever moves
in a non-blocking attempt, with no await between that and the return. The one
exception, an offer, is dealt with in Sender._rendezvous().
"""

from __future__ import annotations

import asyncio
import os
import select
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from . import _endpoints as blocking
from ._aio_sync import (Admission, Barrier, Claim, Condition, Event, JobServer,
                        Latch, Lock, Once, RWLock, Semaphore, Shutdown,
                        SingleFlight, WaitGroup)
from ._records import Message
from ._waiting import WaitQueue
from .errors import Closed, EndOfChannel, WouldBlock

if TYPE_CHECKING:
    from _typeshed import FileDescriptorLike, ReadableBuffer

__all__ = [
    "Receiver", "Sender",
    "Admission", "Barrier", "Claim", "Condition", "Event", "JobServer",
    "Latch", "Lock", "Once", "RWLock", "Semaphore", "Shutdown", "SingleFlight",
    "WaitGroup",
]

# A channel that is always ready must not keep other tasks from running.
_CALLS_PER_TURN = 64

_T = TypeVar("_T")
_End = TypeVar("_End", blocking.Sender, blocking.Receiver)


class _Waiting(Generic[_End]):
    """Takes over an endpoint; `sync` is it, for what never waits."""

    def __init__(self, endpoint: _End) -> None:
        self.sync: _End = endpoint
        sends = isinstance(endpoint, blocking.Sender)
        self._waiters: WaitQueue = WaitQueue(
            endpoint._file, select.EPOLLOUT if sends else select.EPOLLIN)
        self._calls: int = 0
        endpoint._guard = weakref.WeakMethod(self._ending)

    @contextmanager
    def _ending(self) -> Iterator[None]:
        """Surround the end of the descriptor, in whichever thread."""
        try:
            yield
        finally:
            self._waiters.wake_from_any_thread()

    async def _retry(self, attempt: Callable[[], _T], first: bool = False,
                     ) -> _T:
        # attempt() takes no *args: such a call looks for signals on its
        # return, and a KeyboardInterrupt there would lose the message.
        self._calls += 1
        if self._calls % _CALLS_PER_TURN == 0:
            await asyncio.sleep(0)
        while True:
            try:
                return attempt()
            except WouldBlock:
                pass
            await self._waiters.wait(first)
            first = True  # If it is overtaken, it keeps its place.

    def close(self) -> None:
        """Close the endpoint. Tasks that wait on it get OSError(EBADF)."""
        self.sync.close()

    def __enter__(self: _T) -> _T:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self: _T) -> _T:
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.close()


def _cancel_later(task: asyncio.Task[Any], before: int) -> None:
    """Deliver a cancellation that was put off, unless it has been revoked."""
    if not task.done() and task.cancelling() > before:
        task.uncancel()
        task.cancel()


class Sender(_Waiting[blocking.Sender]):
    def __init__(self, endpoint: blocking.Sender) -> None:
        super().__init__(endpoint)
        self._turn = asyncio.Lock()
        # Guards the offer against close() in another thread or a handler.
        self._offer_lock = threading.RLock()
        # The pid, so that a forked child's close() leaves the offer alone
        self._offering: int | None = None
        self._taken: int | None = None

    async def send(self, data: ReadableBuffer, *,
                   fds: Iterable[FileDescriptorLike] = ()) -> int:
        """Send one message and return its sequence number."""
        attached = tuple(fds)
        if self.sync.config.capacity != "rendezvous":
            return await self._retry(
                lambda: self.sync.send(data, 0, fds=attached))
        if attached:
            raise ValueError("a rendezvous takes no attachments")
        async with self._turn:
            return await self._rendezvous(data)

    async def send_batch(self, messages: Sequence[ReadableBuffer]) -> int:
        """Send what fits, waiting only for the first; return how many."""
        if messages and self.sync.config.capacity == "rendezvous":
            await self.send(messages[0])
            return 1
        return await self._retry(lambda: self.sync.send_batch(messages, 0))

    async def call(self, data: ReadableBuffer, *,
                   fds: Iterable[FileDescriptorLike] = ()) -> Message:
        """Send a request and return its reply.

        If cancelled once the request is sent, the server may still act on it.
        """
        attached = tuple(fds)
        end = await self._retry(
            lambda: self.sync.call_start(data, 0, fds=attached))
        with Receiver(end) as reply:
            return await reply._retry(lambda: blocking.read_reply(end, 0))

    def _offer_end(self) -> int | None:
        with self._offer_lock:
            if self._offering == os.getpid():
                try:
                    self._taken = self.sync.offer_end()
                except Closed:
                    pass  # The next offer raises it.
                except OSError:
                    self._offering = None
                    raise
                self._offering = None  # Not after Ctrl-C: the offer may stand.
            return self._taken

    async def _rendezvous(self, data: ReadableBuffer) -> int:
        task = asyncio.current_task()
        assert task
        before = task.cancelling()
        while True:
            try:
                with self._offer_lock:
                    # No call follows the offer, so no signal's handler does.
                    self._taken, pid = None, os.getpid()
                    self.sync.offer(data)
                    self._offering = pid
                await self._waiters.wait()
            except OSError:
                if self._offer_end() is None:
                    raise
            except asyncio.CancelledError:
                if self._offer_end() is None:
                    raise
                # Too late: a receiver has it. Raising would invite sending it
                # again, so report it and cancel the task at its next await.
                task.get_loop().call_soon(_cancel_later, task, before)
            finally:
                taken = self._offer_end()
            if taken is not None:
                return taken

    @contextmanager
    def _ending(self) -> Iterator[None]:
        with super()._ending(), self._offer_lock:
            self._offer_end()
            yield


class Receiver(_Waiting[blocking.Receiver]):
    """Each call is that of the blocking Receiver, without the timeout."""

    async def recv(self) -> bytes:
        return await self._retry(lambda: self.sync.recv(0))

    async def recv_message(self) -> Message:
        return await self._retry(lambda: self.sync.recv_message(0))

    async def recv_batch(self, limit: int = 64) -> list[Message]:
        return await self._retry(lambda: self.sync.recv_batch(limit, 0))

    async def recv_request(self) -> blocking.Request:
        return await self._retry(lambda: self.sync.recv_request(0))

    async def peek(self) -> bytes:
        # It takes nothing, so it looks before any receive does.
        return await self._retry(lambda: self.sync.peek(0), first=True)

    def __aiter__(self) -> Receiver:
        return self

    async def __anext__(self) -> bytes:
        try:
            return await self.recv()
        except EndOfChannel:
            raise StopAsyncIteration from None
