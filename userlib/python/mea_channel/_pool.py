# SPDX-License-Identifier: MIT
"""The thread behind a ProcessPoolExecutor.

A task waits in the backlog, where it can be cancelled. The thread pickles it,
and sends it under a new ticket for each attempt. The first reply takes the
ticket out of `_sent`, so any later one is ignored.
"""

import itertools
import os
import select
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from concurrent.futures.process import BrokenProcessPool, _RemoteTraceback
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.process import BaseProcess
from typing import Any

from ._libmea import File
from ._names import channel
from ._pool_crew import LOGGER, Crew
from ._pool_messages import (CALL, HEADER, NO_ROOM, PATIENCE, PAUSE, PIECE,
                             RAISED, READY, RESULT, RETURNED, Parked,
                             close_memfd, decode, describe, encode,
                             send_in_memfd)
from ._pool_worker import Setup
from ._records import Config, Message
from .errors import WouldBlock

_CALLS = Config("mpmc", "unbounded", ack=True, attachments=True)
_REPLIES = Config("mpsc", 64, attachments=True)
_BATCH = 16  # Replies at a time, each of which may open a memfd
_RING = (1).to_bytes(8, sys.byteorder)


class WorkerDied(BrokenProcessPool):
    """A task's worker died in every attempt. The pool itself goes on."""

    __module__ = "mea_channel.futures"


@dataclass(slots=True)
class _Task:
    future: Future[Any]
    call: object
    parked: Parked
    deaths: int = 0
    pieces: bytearray | None = None


@dataclass(slots=True)
class _Unsent:
    """A call that is pickled, and may have to wait for room."""

    ticket: int
    data: bytes
    deadline: float | None = None


def _caused(error: BaseException, traceback: str) -> BaseException:
    error.__cause__ = _RemoteTraceback(traceback)  # type: ignore[arg-type]
    return error


def _outcome(kind: int, message: Message) -> tuple[Any, BaseException | None]:
    try:
        value = decode(message)
    except BaseException as error:
        return None, _caused(BrokenProcessPool(
            "the task's result could not be unpickled"), describe(error))
    if kind == RESULT:
        return value, None
    if kind == RAISED:
        return None, _caused(*value)
    return None, _caused(BrokenProcessPool(
        "the worker could not unpickle the task"), value)


class Pool:
    def __init__(self, context: Any, max_workers: int,
                 initializer: Callable[..., object] | None,
                 initargs: tuple[Any, ...], max_tasks: int | None,
                 max_retries: int) -> None:
        self._calls, calls = channel(_CALLS)
        replies, self._replies = channel(_REPLIES)
        self._setup = Setup(calls, replies, initializer, initargs, max_tasks)
        self._epoll = select.epoll()
        # It closes with its last reference, so ringing it needs no lock.
        bell = File(os.eventfd(0))  # type: ignore[attr-defined]
        self._bell: File | None = bell
        self._epoll.register(bell.fd, select.EPOLLIN)
        self._epoll.register(self._replies, select.EPOLLIN)
        self._pid = os.getpid()
        self._max_retries = max_retries
        # As many as the standard executor lets run, or wait beyond cancelling
        self._window = 2 * max_workers + 1
        # Forking is safest before there is a thread, so fork them all at once.
        self._least = max_workers * (context.get_start_method() == "fork")

        # Guards these. A signal's handler may call in while it is held.
        self._lock = threading.RLock()
        self.crew = Crew(context, self._setup, max_workers, self._epoll)
        self.thread: threading.Thread | None = None
        self.broken: str | None = None
        self._closing = False
        self._submitted = 0
        self._backlog: deque[_Task] = deque()  # The thread takes without it.

        # Only the thread changes these.
        self._answered = 0
        self._tickets = itertools.count()
        self._sent: dict[int, _Task] = {}
        self._unsent: _Unsent | None = None  # Its task is in _sent already.

    # For any thread

    def submit(self, call: object) -> Future[Any]:
        if self._pid != os.getpid():
            raise RuntimeError("the executor belongs to the parent process")
        task = _Task(Future(), call, Parked())
        with self._lock:
            if self.broken:
                raise BrokenProcessPool(self.broken)
            if self._closing or _exiting:
                raise RuntimeError("cannot schedule new futures after "
                                   + "interpreter " * _exiting + "shutdown")
            self._submitted += 1
            if len(self.crew.processes) < self.crew.limit or not self.thread:
                self._start()
            self._backlog.append(task)
            if len(self._sent) < self._window:
                self._ring()
        return task.future

    def _start(self) -> None:
        try:
            self._grow()
        finally:
            if not self.thread:
                self._start_thread()

    def _start_thread(self) -> None:
        _running.add(self)
        self.thread = threading.Thread(target=self._run, name="mea-pool")
        try:
            self.thread.start()
        except RuntimeError:  # After a Ctrl-C, on the other hand, it runs.
            self.thread = None
            raise

    def _grow(self) -> None:
        self.crew.grow(max(self._least, self._submitted - self._answered))

    def _ring(self) -> None:
        if bell := self._bell:
            os.write(bell.fd, _RING)

    def orphan(self) -> None:
        """The executor is gone. The collector may call this under any lock."""
        if self._pid == os.getpid():
            self._closing = True
            self._ring()

    def close(self, wait: bool = False, cancel: bool = False) -> None:
        """End once all tasks have. It does nothing in a forked child."""
        if self._pid != os.getpid():
            return
        with self._lock:
            self._closing = True
            self._ring()
            if not self.thread and self._bell:
                self._finish()
        if cancel:
            self._cancel_waiting()
        if wait and self.thread:
            self.thread.join()

    def _cancel_waiting(self) -> None:
        """A task that a worker is free for counts as started."""
        backlog = list(self._backlog.copy())
        for task in backlog[max(0, self.crew.limit - len(self._sent)):]:
            task.future.cancel()

    def abort(self, stop: Callable[[BaseProcess], None], why: str) -> None:
        """Stop the workers, and have every unfinished future fail."""
        if self._pid != os.getpid():
            return
        with self._lock:
            self.broken = self.broken or why
            for process in self.crew.processes.copy().values():
                stop(process)
            self._ring()

    def _finish(self) -> None:
        self._bell = None
        # For workers that are still there, such as those that ignore SIGTERM
        self._calls.shutdown()
        self._setup.replies.shutdown()
        self.crew.join()
        self._epoll.close()
        for end in (self._calls, self._replies, self._setup.calls,
                    self._setup.replies):
            end.close()
        _running.discard(self)

    # For the pool's thread

    def _run(self) -> None:
        cause = None
        try:
            while self._step():
                pass
        except BaseException as error:
            cause = error
            self.abort(BaseProcess.kill, f"the pool failed: {error!r}")
        try:
            self._fail_all(cause)
        finally:
            self._finish()

    def _step(self) -> bool:
        self._dispatch()
        if self._is_drained():
            self._calls.shutdown()
            if not self.crew.processes:
                return False
        for fd, _ in self._epoll.poll(PAUSE if self._unsent else -1, _BATCH):
            if self._bell and fd == self._bell.fd:
                os.read(fd, len(_RING))
            elif fd == self._replies.fileno():
                self._collect()
            else:
                self._replace(fd)
        return not self.broken

    def _is_drained(self) -> bool:
        return self._closing and not self._backlog and not self._sent

    def _dispatch(self) -> None:
        if self._unsent:
            self._send(self._unsent)
        while (self._backlog and len(self._sent) < self._window
               and not self._unsent):
            task = self._backlog.popleft()
            if task.deaths or task.future.set_running_or_notify_cancel():
                ticket = next(self._tickets)
                self._sent[ticket] = task
                try:
                    data = encode(CALL, ticket, task.call, task.parked)
                except BaseException as error:
                    self._fail(ticket, error)
                else:
                    self._send(_Unsent(ticket, data))

    def _send(self, call: _Unsent) -> None:
        self._unsent = None
        try:
            if len(call.data) <= (self._calls.config.max_size or 0):
                self._calls.send(call.data)
            else:
                send_in_memfd(self._calls, call.data)
        except NO_ROOM as error:
            # While other tasks are under way, their ends will make room.
            if len(self._sent) > 1 or not call.deadline:
                call.deadline = time.monotonic() + PATIENCE
            if time.monotonic() < call.deadline:
                self._unsent = call
            else:
                self._fail(call.ticket, error)
        except OSError as error:
            self._fail(call.ticket, error)

    def _fail(self, ticket: int, error: BaseException) -> None:
        if error.__traceback__:  # Its frames would keep the task's arguments.
            _caused(error, describe(error)).__traceback__ = None
        task = self._sent.pop(ticket)
        task.parked.close()
        with suppress(InvalidStateError):
            task.future.set_exception(error)

    def _collect(self) -> bool:
        """Handle some replies. Return whether there were any."""
        try:
            messages = self._replies.recv_batch(_BATCH, 0)
        except WouldBlock:
            return False
        for message in messages:
            self._handle(message)
            close_memfd(message)
        return True

    def _handle(self, message: Message) -> None:
        kind, ticket = HEADER.unpack_from(message.data)
        if kind == READY:
            with self._lock:
                self.crew.note_ready(ticket)
        elif not (task := self._sent.get(ticket)):
            pass  # Its worker died between replying and acknowledging.
        elif kind == PIECE:
            task.pieces = task.pieces or bytearray(HEADER.size)
            task.pieces += message.data[HEADER.size:]
        elif kind == RETURNED:
            self._retry(ticket, task)
        else:
            if task.pieces:
                message.data = bytes(task.pieces)
            result, error = _outcome(kind, message)
            if error is not None:
                task.parked.close()
            self._answered += 1
            del self._sent[ticket]
            try:
                if error is None:
                    task.future.set_result(result)
                else:
                    task.future.set_exception(error)
            except InvalidStateError:
                pass  # The program has settled the future itself.

    def _retry(self, ticket: int, task: _Task) -> None:
        task.deaths += 1
        task.pieces = None
        task.parked.close()
        if task.deaths <= self._max_retries:
            self._backlog.appendleft(task)
            del self._sent[ticket]
        else:
            self._answered += 1
            self._fail(ticket, WorkerDied(
                "the task's worker died, and no retry is left "
                f"(max_retries={self._max_retries})"))

    def _replace(self, end: int) -> None:
        while self._collect():  # It may have said that it is ready.
            pass
        with self._lock:
            worth_it = self.crew.bury(end)
            if self.broken or self._is_drained():
                return
            if not worth_it:
                self.abort(BaseProcess.kill, "a worker failed to start, or "
                           "in its initializer; the pool is not usable")
                return
            try:
                self._grow()
            except OSError:
                if not self.crew.processes:
                    raise
                LOGGER.exception("could not replace a worker")

    def _fail_all(self, cause: BaseException | None) -> None:
        for task in [*self._sent.values(), *self._backlog]:
            task.parked.close()
            error = BrokenProcessPool(self.broken)
            error.__cause__ = cause
            try:
                task.future.set_exception(error)
            except InvalidStateError:
                if task.future.cancelled():
                    task.future.set_running_or_notify_cancel()
        self._sent.clear()
        self._backlog.clear()
        self._unsent = None


_running: set[Pool] = set()
_exiting = False


def _finish_all() -> None:
    global _exiting
    _exiting = True
    for wait in False, True:
        for pool in _running.copy():
            pool.close(wait)


def _forget_all() -> None:
    global _exiting
    _exiting = False
    _running.clear()


# As for the standard executors: atexit would come after threads are joined.
threading._register_atexit(_finish_all)  # type: ignore[attr-defined]
os.register_at_fork(after_in_child=_forget_all)
