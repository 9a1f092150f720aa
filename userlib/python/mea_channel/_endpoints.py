# SPDX-License-Identifier: MIT
"""Senders, receivers and handles, with calls that block.

A timeout is in seconds. None waits for ever, and 0 raises WouldBlock instead
of waiting.
"""

from __future__ import annotations

import errno
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeVar

from . import _libmea
from ._records import (Config, Message, Stat, in_range, read_stat,
                       unpack_config)
from .errors import EndOfChannel, NoReply

if TYPE_CHECKING:
    from _typeshed import FileDescriptorLike, ReadableBuffer

_BATCH_BYTES = 16 << 20
_Self = TypeVar("_Self")


class _Closing:
    """Closes at the end of a with block, or when it is no longer used."""

    def close(self) -> None:
        raise NotImplementedError

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __del__(self) -> None:
        self.close()


class _File(_Closing):
    """One open file of a channel: what senders, receivers and handles share.

    The constructor takes over a descriptor, after checking its role.
    """

    _ROLE: ClassVar[int]
    _fd = -1
    config: Config

    def __init__(self, fd: int) -> None:
        config, role, *_ = _libmea.stat(fd)
        if role != self._ROLE:
            raise OSError(errno.EBADF, f"not a {type(self).__name__.lower()}")
        self.config = unpack_config(config)
        self._fd = fd

    def fileno(self) -> int:
        if self._fd < 0:
            raise OSError(errno.EBADF, os.strerror(errno.EBADF))
        return self._fd

    def detach(self) -> int:
        """Give up the descriptor without closing it."""
        fd, self._fd = self.fileno(), -1
        return fd

    @property
    def closed(self) -> bool:
        return self._fd < 0

    def close(self) -> None:
        if not self.closed:
            os.close(self.detach())

    def stat(self) -> Stat:
        return read_stat(self._fd)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.config.kind}, fd={self._fd}>"

    def __reduce__(self) -> tuple[Any, ...]:
        # Imported here because most programs never need it, and it is large.
        from multiprocessing.reduction import DupFd
        return _inherit, (type(self), DupFd(self.fileno()))


def _inherit(role: type[_File], duplicate: Any) -> _File:
    fd = duplicate.detach()
    os.set_inheritable(fd, False)
    return role(fd)


class _Setting:
    def __init__(self, bit: int) -> None:
        self._bit = bit

    def __get__(self, end: Endpoint, owner: object = None) -> bool:
        if end is None:
            return self
        return bool(_libmea.settings(end.fileno(), 0, 0, 0)[0] & self._bit)

    def __set__(self, end: Endpoint, on: bool) -> None:
        _libmea.settings(end.fileno(), self._bit, self._bit if on else 0, 0)


class Endpoint(_File):
    """A sender or a receiver."""

    stream = _Setting(_libmea.SET_STREAM)
    watch_peers = _Setting(_libmea.SET_WATCH_PEERS)

    @property
    def spin_ns(self) -> int:
        """How long a call polls before it sleeps."""
        return _libmea.settings(self._fd, 0, 0, 0)[1]

    @spin_ns.setter
    def spin_ns(self, ns: int) -> None:
        _libmea.settings(self._fd, _libmea.SET_SPIN_NS, 0,
                         in_range("spin_ns", ns, 0, 2**32 - 1))

    def subscribe(self, *, from_oldest: bool = False) -> Receiver:
        """Return a new receiver of a broadcast, watch or disruptor."""
        flags = _libmea.OPEN_FROM_OLDEST if from_oldest else 0
        return Receiver(_libmea.derive(self._fd, _libmea.IOC_SUBSCRIBE, flags))


class Sender(Endpoint):
    _ROLE = _libmea.ROLE_SENDER

    def send(self, data: ReadableBuffer, timeout: float | None = None, *,
             fds: Iterable[FileDescriptorLike] = ()) -> int:
        """Send one message and return its sequence number."""
        return _libmea.send(self._fd, data, timeout, tuple(fds) if fds else ())

    def send_batch(self, messages: Sequence[ReadableBuffer],
                   timeout: float | None = None) -> int:
        """Send what fits, waiting only for the first; return how many."""
        batch = tuple(messages[:_libmea.MAX_BATCH])
        return _libmea.send_batch(self._fd, batch, timeout) if batch else 0

    def force_send(self, data: ReadableBuffer,
                   drop: Literal["oldest", "newest"] = "oldest",
                   ) -> bytes | None:
        """Send without waiting; return the message evicted for it, if any."""
        if drop not in ("oldest", "newest"):
            raise ValueError(f"drop must be oldest or newest, not {drop!r}")
        how = (_libmea.SEND_DROP_OLDEST if drop == "oldest"
               else _libmea.SEND_DROP_NEWEST)
        return _libmea.force_send(self._fd, data, how,
                                  self.config.max_size or 0)

    def offer(self, data: ReadableBuffer) -> None:
        """Park a message on a rendezvous until offer_end()."""
        _libmea.offer(self._fd, data)

    def offer_end(self) -> int | None:
        """Return the sequence number if it was taken, else withdraw it."""
        return _libmea.offer_end(self._fd)

    def call_start(self, data: ReadableBuffer, timeout: float | None = None,
                   *, fds: Iterable[FileDescriptorLike] = ()) -> Receiver:
        """Send a request and return the oneshot that its reply comes on."""
        return Receiver(
            _libmea.call_start(self._fd, data, timeout, tuple(fds)))

    def call(self, data: ReadableBuffer, timeout: float | None = None, *,
             fds: Iterable[FileDescriptorLike] = ()) -> Message:
        """Send a request and return its reply; the timeout covers both."""
        if timeout == 0:
            raise ValueError("a call has to wait; see call_start()")
        start = time.monotonic()
        with self.call_start(data, timeout, fds=fds) as reply:
            if timeout:
                timeout = max(start + timeout - time.monotonic(), 1e-9)
            return read_reply(reply, timeout)

    def clone(self, *, control: bool = True) -> Sender:
        """Return another sender; control=False drops the control right."""
        flags = 0 if control else _libmea.OPEN_NO_CONTROL
        return Sender(_libmea.derive(self._fd, _libmea.IOC_CLONE, flags))

    def shutdown(self) -> None:
        """End sending for every sender, for good."""
        _libmea.shutdown(self._fd)


def read_reply(reply: Receiver, timeout: float | None) -> Message:
    try:
        return reply.recv_message(timeout)
    except EndOfChannel:
        raise NoReply(0, "the server dropped the request or died") from None


class Receiver(Endpoint):
    _ROLE = _libmea.ROLE_RECEIVER

    skip_lag = _Setting(_libmea.SET_SKIP_LAG)

    def recv(self, timeout: float | None = None) -> bytes:
        """Return the next message, as read(2) would.

        Lag raises Lagged once, a message of an ack queue is acknowledged at
        once, and attachments are closed.
        """
        if self.config.ack:
            message = self.recv_message(timeout)
            self.ack(message)
            return message.data
        return _libmea.recv(self._fd, timeout, False)

    def recv_message(self, timeout: float | None = None) -> Message:
        """Return the next message in full. On an ack queue, see ack()."""
        return Message(*_libmea.recv_message(self._fd, timeout))

    def recv_batch(self, limit: int = 64,
                   timeout: float | None = None) -> list[Message]:
        """Return up to `limit` messages, waiting only for the first."""
        size = self.config.max_size or 1
        count = min(in_range("limit", limit, 1, 2**63), _libmea.MAX_BATCH,
                    _BATCH_BYTES // size)
        return [Message(*fields) for fields
                in _libmea.recv_batch(self._fd, timeout, count, size)]

    def recv_request(self, timeout: float | None = None) -> Request:
        """Return the next message that Sender.call() sent."""
        return Request(self.recv_message(timeout))

    def peek(self, timeout: float | None = None) -> bytes:
        """Return the next message, or a watch's value, and leave it there."""
        return _libmea.recv(self._fd, timeout, True)

    def ack(self, message: Message) -> None:
        """Settle a message in flight."""
        _libmea.settle(self._fd, message.seq, True)

    def nack(self, message: Message) -> None:
        """Hand a message in flight back to the front of the queue."""
        _libmea.settle(self._fd, message.seq, False)

    def clone(self) -> Receiver:
        """Return another receiver; on a multicast, at the same position."""
        return Receiver(_libmea.derive(self._fd, _libmea.IOC_CLONE, 0))

    def follow(self, *others: Receiver) -> Receiver:
        """Return a new receiver that trails this one and the others.

        Only for a disruptor. It gets a message once all of them have, and
        raises LeaderGone after the last that one passed before it ended.
        """
        return Receiver(_libmea.follow(self, *others))

    def __iter__(self) -> Iterator[bytes]:
        return self

    def __next__(self) -> bytes:
        try:
            return self.recv()
        except EndOfChannel:
            raise StopIteration from None


class Request(_Closing):
    """A call to answer. Closing it unanswered gives the caller NoReply.

    `message.fds` are the caller's further attachments, which stay open.
    """

    _reply = -errno.ENOMSG

    def __init__(self, message: Message) -> None:
        if message.fds:
            self._reply = message.fds[0]
        self.message = replace(message, fds=message.fds[1:])
        self.data = message.data

    def reply(self, data: ReadableBuffer, *,
              fds: Iterable[FileDescriptorLike] = ()) -> None:
        """Answer, never waiting. Raises Closed if the caller has gone."""
        if self._reply < 0:
            raise OSError(-self._reply, "the request takes no reply: "
                          + os.strerror(-self._reply))
        _libmea.send(self._reply, data, 0, tuple(fds))
        self.close()

    def close(self) -> None:
        fd, self._reply = self._reply, -errno.EBADF
        if fd >= 0:
            os.close(fd)

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a Request cannot be pickled or copied")


class Handle(_File):
    """A named channel, without being either of its ends."""

    _ROLE = _libmea.ROLE_HANDLE

    def sender(self, *, control: bool = True) -> Sender:
        flags = _libmea.OPEN_SENDER
        flags |= 0 if control else _libmea.OPEN_NO_CONTROL
        return Sender(_libmea.derive(self._fd, _libmea.IOC_OPEN, flags))

    def receiver(self) -> Receiver:
        flags = _libmea.OPEN_RECEIVER
        return Receiver(_libmea.derive(self._fd, _libmea.IOC_OPEN, flags))

    def shutdown(self) -> None:
        """End sending for every sender, for good."""
        _libmea.shutdown(self._fd)
