# SPDX-License-Identifier: MIT
"""Senders, receivers and handles, with calls that block.

A timeout is in seconds. None waits for ever, and 0 raises WouldBlock instead
of waiting.

A method that moves a message ends with `return _libmea.operation[...]`, or
with a plain call of a method that does. Anything after that would give a
KeyboardInterrupt the chance to discard the result; see extension/operation.c.
"""

from __future__ import annotations

import errno
import os
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeVar

from . import _libmea
from ._libmea import File
from ._records import (MESSAGE_LAYOUT, Config, Message, Stat, in_range,
                       pack_limit, unpack_config, unpack_stat)
from .errors import EndOfChannel, NoReply, from_errno

if TYPE_CHECKING:
    from _typeshed import FileDescriptorLike, ReadableBuffer

_BATCH_BYTES = 16 << 20
_BROWSE_BATCH = 64
_Self = TypeVar("_Self")
_Guard = Callable[[], AbstractContextManager[None]]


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
    _file = File(-errno.EBADF)
    _inherited = False
    config: Config

    def __init__(self, fd: int) -> None:
        config, role, state, *_ = _libmea.stat_fd(fd)
        if role != self._ROLE:
            raise OSError(errno.EBADF, f"not a {type(self).__name__.lower()}")
        self.config = unpack_config(config)
        self._named_queue = bool(
            state & _libmea.STATE_NAMED
            and _libmea.kind_traits(config[0]) & _libmea.TRAIT_QUEUE)
        # What an aio endpoint has to do around the end of the descriptor
        self._guard: Callable[[], _Guard | None] = lambda: None
        self._file = File(fd)

    def _ending(self) -> AbstractContextManager[None]:
        return (self._guard() or nullcontext)()

    def fileno(self) -> int:
        if (fd := self._file.fd) < 0:
            raise from_errno(errno.EBADF)
        return fd

    def detach(self) -> int:
        """Give up the descriptor without closing it."""
        self.fileno()
        with self._ending():
            return self._file.detach()

    @property
    def closed(self) -> bool:
        return self._file.fd < 0

    def close(self) -> None:
        """Close it. Calls that other threads wait in raise OSError(EBADF)."""
        if not self.closed:
            with self._ending():
                self._file.close()

    def stat(self) -> Stat:
        return unpack_stat(_libmea.stat(self._file, False))

    def _peek_stat(self) -> Stat:
        """As stat(), but EPOLLPRI stays pending."""
        return unpack_stat(_libmea.stat(self._file, True))

    def __repr__(self) -> str:
        fd = max(self._file.fd, -1)
        return f"<{type(self).__name__} of {self.config.kind}, fd={fd}>"

    def __reduce__(self) -> tuple[Any, ...]:
        # Imported here because most programs never need it, and it is large.
        from multiprocessing.reduction import DupFd
        return _inherit, (type(self), DupFd(self.fileno()),
                          self._peek_stat().id, self._named_queue)


def _inherit(role: type[_File], duplicate: Any, channel_id: int,
             named_queue: bool) -> _File:
    fd = duplicate.detach()
    os.set_inheritable(fd, False)
    end = role.__new__(role)
    end._inherited = True
    role.__init__(end, fd)
    end._named_queue |= named_queue
    # DupFd goes by the number, which another thread may have closed meanwhile.
    if end._peek_stat().id != channel_id:
        end._file.close()
        raise OSError(errno.EBADF, "it was closed while it was being passed")
    return end


def _files(fds: Iterable[FileDescriptorLike],
           ) -> tuple[File | FileDescriptorLike, ...]:
    """Name endpoints so that the extension notices when one is closed."""
    return tuple(fd._file if isinstance(fd, _File) else fd for fd in fds)


@contextmanager
def _explained(reasons: dict[int, str]) -> Iterator[None]:
    """Put the reason in an error whose errno would not tell it."""
    try:
        yield
    except OSError as error:
        error.strerror = reasons.get(error.errno or 0, error.strerror)
        raise


class _Browsing(_File):
    def browse(self, start: int = 0) -> Iterator[Message]:
        """Copy the messages from sequence number `start` on, taking none.

        It ends with those that had been sent when it was called.
        """
        return self._browse(in_range("start", start, 0, 2**64 - 1),
                            self._peek_stat().sent)

    def _browse(self, start: int, end: int) -> Iterator[Message]:
        size = self.config.max_size or 1
        count = max(min(_BROWSE_BATCH, _BATCH_BYTES // size), 1)
        while True:
            with _explained({errno.EINVAL: "only a bounded or unbounded queue "
                             "or a broadcast-overflow can be browsed"}):
                batch = _libmea.browse[self._file, start, MESSAGE_LAYOUT,
                                       count, size]
            yield from (message for message in batch if message.seq < end)
            if not batch or (start := batch[-1].seq + 1) >= end:
                return


class _Resizing(_File):
    def resize(self, capacity: int | None = None,
               max_bytes: int | None = None) -> None:
        """Change the limits of a queue or a broadcast. None keeps one."""
        with _explained({
            errno.EINVAL: "resizing needs a bounded or unbounded queue or a "
            "broadcast, a capacity only if it is bounded, and max_bytes with "
            "room for a message of max_size",
            errno.EPERM: "only the owner can resize, with the control right, "
            "and only root can raise max_bytes of a channel that root made",
        }):
            _libmea.resize(
                self._file,
                pack_limit("capacity", capacity, _libmea.CAPACITY_MAX),
                pack_limit("max_bytes", max_bytes, 2**64 - 1))
        self.config = self._peek_stat().config


class _Setting:
    def __init__(self, bit: int) -> None:
        self._bit = bit

    def __get__(self, end: Endpoint, owner: object = None) -> bool:
        if end is None:
            return self
        return bool(_libmea.settings(end._file, 0, 0, 0)[0] & self._bit)

    def __set__(self, end: Endpoint, on: bool) -> None:
        _libmea.settings(end._file, self._bit, self._bit if on else 0, 0)


class Endpoint(_File):
    """A sender or a receiver."""

    stream = _Setting(_libmea.SET_STREAM)
    watch_peers = _Setting(_libmea.SET_WATCH_PEERS)

    @property
    def spin_ns(self) -> int:
        """How long a call polls before it sleeps."""
        return _libmea.settings(self._file, 0, 0, 0)[1]

    @spin_ns.setter
    def spin_ns(self, ns: int) -> None:
        _libmea.settings(self._file, _libmea.SET_SPIN_NS, 0,
                         in_range("spin_ns", ns, 0, 2**32 - 1))

    def subscribe(self, *, from_oldest: bool = False) -> Receiver:
        """Return a new receiver of a broadcast, watch or disruptor."""
        flags = _libmea.OPEN_FROM_OLDEST if from_oldest else 0
        return Receiver(
            _libmea.derive(self._file, _libmea.IOC_SUBSCRIBE, flags))


class Sender(Endpoint, _Resizing):
    _ROLE = _libmea.ROLE_SENDER

    def send(self, data: ReadableBuffer, timeout: float | None = None, *,
             fds: Iterable[FileDescriptorLike] = ()) -> int:
        """Send one message and return its sequence number."""
        return _libmea.send[self._file, data, timeout,
                            _files(fds) if fds else ()]

    def send_batch(self, messages: Sequence[ReadableBuffer],
                   timeout: float | None = None) -> int:
        """Send what fits, waiting only for the first; return how many."""
        batch = tuple(messages[:_libmea.MAX_BATCH])
        return _libmea.send_batch[self._file, batch, timeout] if batch else 0

    def force_send(self, data: ReadableBuffer,
                   drop: Literal["oldest", "newest"] = "oldest",
                   ) -> bytes | None:
        """Send without waiting; return the message evicted for it, if any."""
        if drop not in ("oldest", "newest"):
            raise ValueError(f"drop must be oldest or newest, not {drop!r}")
        how = (_libmea.SEND_DROP_OLDEST if drop == "oldest"
               else _libmea.SEND_DROP_NEWEST)
        return _libmea.force_send[self._file, data, how,
                                  self.config.max_size or 0]

    def offer(self, data: ReadableBuffer) -> None:
        """Park a message on a rendezvous until offer_end()."""
        _libmea.offer[self._file, data]

    def offer_end(self) -> int | None:
        """Return the sequence number if it was taken, else withdraw it."""
        return _libmea.offer_end[(self._file,)]

    def call_start(self, data: ReadableBuffer, timeout: float | None = None,
                   *, fds: Iterable[FileDescriptorLike] = ()) -> Receiver:
        """Send a request and return the oneshot that its reply comes on."""
        return Receiver(
            _libmea.call_start[self._file, data, timeout, _files(fds)])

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

    def ask(self, data: ReadableBuffer, timeout: float | None = None) -> bytes:
        """Send a request on an ack queue, and return a worker's answer()."""
        if not self.config.ack:
            raise OSError(errno.EINVAL, "asking needs a queue with ack")
        try:
            return _libmea.ask[self._file, data, timeout]
        except EndOfChannel:
            raise NoReply(0, "the request left the queue unanswered") from None

    def clone(self, *, control: bool = True) -> Sender:
        """Return another sender; control=False drops the control right."""
        flags = 0 if control else _libmea.OPEN_NO_CONTROL
        return Sender(_libmea.derive(self._file, _libmea.IOC_CLONE, flags))

    def shutdown(self) -> None:
        """End sending for every sender, for good."""
        _libmea.shutdown(self._file)


def read_reply(reply: Receiver, timeout: float | None) -> Message:
    try:
        return reply.recv_message(timeout)
    except EndOfChannel:
        raise NoReply(0, "the server dropped the request or died") from None


class Receiver(Endpoint, _Browsing):
    _ROLE = _libmea.ROLE_RECEIVER

    skip_lag = _Setting(_libmea.SET_SKIP_LAG)
    per_process = _Setting(_libmea.SET_PER_PROCESS)

    def __init__(self, fd: int) -> None:
        super().__init__(fd)
        self._has_extras = (self.config.ack or self.config.credentials
                            or self.config.attachments
                            or self.config.timestamps)
        self._max_size = self.config.max_size or 1
        self._most = min(_libmea.MAX_BATCH,
                         _BATCH_BYTES // self._max_size or 1)
        # One that another Python process passed on keeps what that one chose.
        if self.config.ack and not self._inherited:
            try:
                self.per_process = True
            except OSError as error:
                if error.errno != errno.EINVAL:  # A module of ABI 1
                    raise

    def recv(self, timeout: float | None = None) -> bytes:
        """Return the next message, as read(2) would.

        Lag raises Lagged once, a message of an ack queue is acknowledged at
        once, and attachments are closed.
        """
        return _libmea.recv[self._file, timeout, self.config.ack]

    def recv_message(self, timeout: float | None = None) -> Message:
        """Return the next message in full. On an ack queue, see ack()."""
        return _libmea.recv_message[self._file, timeout, self.config.ack,
                                    MESSAGE_LAYOUT]

    def recv_batch(self, limit: int = 64,
                   timeout: float | None = None) -> list[Message]:
        """Return up to `limit` messages, waiting only for the first."""
        if type(limit) is not int or not 0 < limit <= self._most:
            limit = min(in_range("limit", limit, 1, 2**63), self._most)
        return _libmea.recv_batch[self._file, timeout, self.config.ack,
                                  MESSAGE_LAYOUT, limit, self._max_size,
                                  self._has_extras]

    def recv_request(self, timeout: float | None = None) -> Request:
        """Return the next message that Sender.call() sent.

        On an ack queue, reply and then ack() the request's `message`.
        """
        message = None
        try:
            message = self.recv_message(timeout)
            return Request(message, File.for_reply(
                message.fds[0] if message.fds else -errno.ENOMSG))
        except BaseException:
            if message and self.config.ack:
                self.nack(message)
                # The next delivery has new ones. The first is the File's.
                for fd in message.fds[1:]:
                    if fd >= 0:
                        os.close(fd)
            raise

    def peek(self, timeout: float | None = None) -> bytes:
        """Return the next message, or a watch's value, and leave it there."""
        return _libmea.peek[self._file, timeout]

    def seek(self, seq: int) -> None:
        """Go on at this message of a broadcast-overflow.

        Those that are gone are the lag of the next receive.
        """
        self._seek(in_range("seq", seq, 0, 2**64 - 1), False)

    def seek_last(self, count: int) -> None:
        """The same, for the newest `count` messages."""
        self._seek(in_range("count", count, 0, 2**64 - 1), True)

    def _seek(self, number: int, from_end: bool) -> None:
        with _explained({
            errno.EINVAL: "only a broadcast-overflow's receiver can seek",
            errno.ERANGE: f"the channel has not come as far as {number}",
        }):
            _libmea.seek(self._file, number, from_end)

    def ack(self, message: Message) -> None:
        """Settle a message in flight."""
        _libmea.settle[self._file, message.seq, True]

    def answer(self, message: Message, data: ReadableBuffer) -> bool:
        """In place of ack(). Return whether Sender.ask() waited for it."""
        return _libmea.answer[self._file, message.seq, data]

    def nack(self, message: Message) -> None:
        """Hand a message in flight back to the front of the queue."""
        _libmea.settle[self._file, message.seq, False]

    def leave(self) -> int:
        """Announce close(), for every process that shares this receiver.

        Return how many messages it would lose, because the queue has no name
        and no other receiver stays. They can still be received.
        """
        self._named_queue = False
        return _libmea.leave(self._file)

    def _left_behind(self) -> int:
        """Count the messages that only this receiver keeps, after unlink()."""
        try:
            stat = self._peek_stat()
        except OSError:
            return 0  # That must not keep close() from closing.
        alone = stat.receivers == 1 and not stat.named
        return stat.depth + stat.in_flight if alone else 0

    def close(self) -> None:
        """Close it, with a warning if a queue's backlog goes with it."""
        left = not self.closed and self._named_queue and self._left_behind()
        super().close()
        if left:
            warnings.warn(
                "the last receiver of a queue whose name was removed has "
                f"closed; unless another process shares it, {left} "
                f"{'message is' if left == 1 else 'messages are'} lost",
                RuntimeWarning, stacklevel=2)

    def clone(self) -> Receiver:
        """Return another receiver; on a multicast, at the same position."""
        clone = Receiver(_libmea.derive(self._file, _libmea.IOC_CLONE, 0))
        clone._named_queue |= self._named_queue
        return clone

    def follow(self, *others: Receiver) -> Receiver:
        """Return a new receiver that trails this one and the others.

        Only for a disruptor. It gets a message once all of them have, and
        raises LeaderGone after the last that one passed before it ended.
        """
        return Receiver(_libmea.follow(*_files((self, *others))))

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

    _reply = File(-errno.ENOMSG)

    def __init__(self, message: Message, reply: File | None = None) -> None:
        if reply or message.fds:
            self._reply = reply or File.for_reply(message.fds[0])
        self.message = replace(message, fds=message.fds[1:])
        self.data = message.data

    def reply(self, data: ReadableBuffer, *,
              fds: Iterable[FileDescriptorLike] = ()) -> None:
        """Answer, never waiting. Raises Closed if the caller has gone."""
        if (number := -self._reply.fd) > 0:
            error = from_errno(number)
            error.strerror = "the request takes no reply: " + (
                "its reply channel has credentials, which would stamp the "
                "reply as this user's" if number == errno.EPERM
                else os.strerror(number))
            raise error
        _libmea.send[self._reply, data, 0, _files(fds)]
        self.close()

    def close(self) -> None:
        if self._reply.fd >= 0:
            self._reply.close()

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a Request cannot be pickled or copied")


class Handle(_Browsing, _Resizing):
    """A named channel, without being either of its ends."""

    _ROLE = _libmea.ROLE_HANDLE

    def sender(self, *, control: bool = True) -> Sender:
        flags = _libmea.OPEN_SENDER
        flags |= 0 if control else _libmea.OPEN_NO_CONTROL
        return Sender(_libmea.derive(self._file, _libmea.IOC_OPEN, flags))

    def receiver(self) -> Receiver:
        flags = _libmea.OPEN_RECEIVER
        return Receiver(_libmea.derive(self._file, _libmea.IOC_OPEN, flags))

    def shutdown(self) -> None:
        """End sending for every sender, for good."""
        _libmea.shutdown(self._file)
