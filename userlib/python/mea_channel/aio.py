# SPDX-License-Identifier: MIT
"""Endpoints for asyncio.

A call that raises CancelledError has moved nothing: a message only ever moves
in a non-blocking attempt, with no await between that and the return. The one
exception, an offer, is dealt with in Sender._rendezvous().
"""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from . import _endpoints as blocking
from ._records import Message
from .errors import Closed, EndOfChannel, WouldBlock

if TYPE_CHECKING:
    from _typeshed import FileDescriptorLike, ReadableBuffer

__all__ = ["Receiver", "Sender"]

# A channel that is always ready must not keep other tasks from running.
_CALLS_PER_TURN = 64

_T = TypeVar("_T")
_End = TypeVar("_End", blocking.Sender, blocking.Receiver)


class _Waiting(Generic[_End]):
    """Takes over an endpoint; `sync` is it, for what never waits."""

    def __init__(self, endpoint: _End) -> None:
        self.sync: _End = endpoint
        self._waiters: list[asyncio.Future[None]] = []
        self._unwatch: Callable[[], object] | None = None
        self._calls = 0

    def _watch(self, loop: asyncio.AbstractEventLoop) -> None:
        fd = self.sync.fileno()
        if isinstance(self.sync, blocking.Sender):
            loop.add_writer(fd, self._wake)
            self._unwatch = lambda: loop.remove_writer(fd)
        else:
            loop.add_reader(fd, self._wake)
            self._unwatch = lambda: loop.remove_reader(fd)

    def _wake(self) -> None:
        if self._unwatch:
            self._unwatch()
            self._unwatch = None
        for waiter in self._waiters:
            if not waiter.done():
                waiter.set_result(None)

    async def _ready(self) -> None:
        loop = asyncio.get_running_loop()
        if not self._unwatch:
            self._watch(loop)
        waiter = loop.create_future()
        self._waiters.append(waiter)
        try:
            await waiter
        finally:
            self._waiters.remove(waiter)
            if not self._waiters:
                self._wake()

    async def _retry(self, attempt: Callable[..., _T], *args: Any,
                     **keywords: Any) -> _T:
        self._calls += 1
        if self._calls % _CALLS_PER_TURN == 0:
            await asyncio.sleep(0)
        while True:
            try:
                return attempt(*args, **keywords)
            except WouldBlock:
                pass
            await self._ready()

    def close(self) -> None:
        """Close the endpoint. Tasks that wait on it get OSError(EBADF)."""
        self._wake()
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
        self._offering = False
        self._taken: int | None = None

    async def send(self, data: ReadableBuffer, *,
                   fds: Iterable[FileDescriptorLike] = ()) -> int:
        """Send one message and return its sequence number."""
        attached = tuple(fds)
        if self.sync.config.capacity != "rendezvous":
            return await self._retry(self.sync.send, data, 0, fds=attached)
        if attached:
            raise ValueError("a rendezvous takes no attachments")
        async with self._turn:
            return await self._rendezvous(data)

    async def send_batch(self, messages: Sequence[ReadableBuffer]) -> int:
        """Send what fits, waiting only for the first; return how many."""
        if messages and self.sync.config.capacity == "rendezvous":
            await self.send(messages[0])
            return 1
        return await self._retry(self.sync.send_batch, messages, 0)

    async def call(self, data: ReadableBuffer, *,
                   fds: Iterable[FileDescriptorLike] = ()) -> Message:
        """Send a request and return its reply.

        If cancelled once the request is sent, the server may still act on it.
        """
        end = await self._retry(self.sync.call_start, data, 0, fds=tuple(fds))
        with Receiver(end) as reply:
            return await reply._retry(blocking.read_reply, end, 0)

    def _offer_end(self) -> int | None:
        if self._offering:
            self._offering = False
            try:
                self._taken = self.sync.offer_end()
            except Closed:
                pass  # The next offer raises it.
        return self._taken

    async def _rendezvous(self, data: ReadableBuffer) -> int:
        task = asyncio.current_task()
        assert task
        before = task.cancelling()
        while True:
            self.sync.offer(data)
            self._offering, self._taken = True, None
            try:
                await self._ready()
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

    def close(self) -> None:
        self._offer_end()
        super().close()


class Receiver(_Waiting[blocking.Receiver]):
    """Each call is that of the blocking Receiver, without the timeout."""

    async def recv(self) -> bytes:
        return await self._retry(self.sync.recv, 0)

    async def recv_message(self) -> Message:
        return await self._retry(self.sync.recv_message, 0)

    async def recv_batch(self, limit: int = 64) -> list[Message]:
        return await self._retry(self.sync.recv_batch, limit, 0)

    async def recv_request(self) -> blocking.Request:
        return await self._retry(self.sync.recv_request, 0)

    async def peek(self) -> bytes:
        return await self._retry(self.sync.peek, 0)

    def __aiter__(self) -> Receiver:
        return self

    async def __anext__(self) -> bytes:
        try:
            return await self.recv()
        except EndOfChannel:
            raise StopAsyncIteration from None
