# SPDX-License-Identifier: MIT
"""What runs in a worker of a process pool.

A worker takes one call at a time from an ack queue, and acknowledges it after
it has replied. So the kernel delivers a call again only if its worker died.
The next worker does not run it, but tells the pool, which knows whether the
reply came and how often the task has been tried.
"""

import logging
import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from multiprocessing import spawn
from multiprocessing.connection import Connection
from typing import Any

from . import _pool_lifeline
from ._endpoints import Receiver, Sender
from ._pool_messages import (HEADER, NO_ROOM, PATIENCE, PAUSE, PIECE, RAISED,
                             READY, RESULT, RETURNED, UNREADABLE, close_memfd,
                             decode, describe, encode, send_in_memfd)
from ._records import Message
from .errors import Closed, EndOfChannel


@dataclass(frozen=True)
class Setup:
    calls: Receiver
    replies: Sender
    initializer: Callable[..., object] | None
    initargs: tuple[Any, ...]
    max_tasks: int | None


class Script:
    """Unpickled, it imports the program's script, and is None.

    multiprocessing does that too, but only until the script has run to its
    end: then Python forgets the path, while tasks may still need new workers.
    """

    @cached_property
    def _path(self) -> str | None:
        path: str | None = spawn.get_preparation_data("").get(
            "init_main_from_path")
        return path

    def __reduce__(self) -> tuple[Any, ...]:
        return _import_script, (self._path,)


def _import_script(path: str | None) -> None:
    if path:
        spawn.import_main_path(path)


def _send(replies: Sender, data: bytes) -> None:
    for _ in range(int(PATIENCE / PAUSE)):
        try:
            replies.send(data)
            return
        except NO_ROOM:
            time.sleep(PAUSE)
    replies.send(data)


def _reply(replies: Sender, data: bytes) -> None:
    max_size = replies.config.max_size or 0
    if len(data) <= max_size:
        _send(replies, data)
        return
    try:
        send_in_memfd(replies, data)
    except OSError:
        # Waiting would not do: the calls that are queued behind this one may
        # hold the whole quota of attachments.
        header = HEADER.pack(PIECE, HEADER.unpack_from(data)[1])
        step = max_size - HEADER.size
        for start in range(HEADER.size, len(data), step):
            _send(replies, header + data[start:start + step])
        _send(replies, data[:HEADER.size])


def _encode_error(ticket: int, error: BaseException) -> bytes:
    try:
        return encode(RAISED, ticket, (error, describe(error)))
    except BaseException as failure:
        return encode(RAISED, ticket, (failure, describe(failure)))


def _run(message: Message, ticket: int) -> tuple[bytes, object]:
    """Return the reply, and what is to stay alive until it has been sent."""
    try:
        function, args, keywords = call = decode(message)
    except BaseException as error:
        return encode(UNREADABLE, ticket, describe(error)), None
    try:
        result = function(*args, **keywords)
        return encode(RESULT, ticket, result), (call, result)
    except BaseException as error:
        return _encode_error(ticket, error), call


def _serve_one(setup: Setup, pid: int) -> bool:
    """Return whether it was a task, and not a dead worker's call."""
    message = setup.calls.recv_message()
    _, ticket = HEADER.unpack_from(message.data)
    fresh = message.deliveries - message.handed_back == 1
    reply, _alive = (_run(message, ticket) if fresh
                     else (HEADER.pack(RETURNED, ticket), None))
    if os.getpid() != pid:  # The task's child, perhaps after sys.exit()
        raise SystemExit(reply[0] != RESULT)
    close_memfd(message)
    _reply(setup.replies, reply)
    setup.calls.ack(message)
    return fresh


def work(_script: Script | None, setup: Setup, number: int,
         lifeline: Connection) -> None:
    _pool_lifeline.hang_on(lifeline)
    if setup.initializer:
        try:
            setup.initializer(*setup.initargs)
        except BaseException:
            logging.getLogger("concurrent.futures").critical(
                "Exception in initializer:", exc_info=True)
            return
    with suppress(EndOfChannel, Closed, KeyboardInterrupt):
        _send(setup.replies, HEADER.pack(READY, number))
        done, pid = 0, os.getpid()
        while done != setup.max_tasks:
            done += _serve_one(setup, pid)
