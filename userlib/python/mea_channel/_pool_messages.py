# SPDX-License-Identifier: MIT
"""What a process pool and its workers send each other.

A message is a header and a pickle. If that is above max_size, the message is
the header alone, and the pickle is in an attached memfd.
"""

import io
import os
import pickle
import struct
import traceback
from multiprocessing import resource_sharer
from multiprocessing.reduction import ForkingPickler
from typing import Any

from . import _libmea
from ._endpoints import Sender
from ._records import Message
from .errors import MaxBytesExceeded, OutOfMemory, QuotaExceeded

# One of the kinds below, and a ticket: the number of one attempt at one task
HEADER = struct.Struct("=BQ")

CALL = 0  # The function, its arguments and its keywords
RESULT = 1  # What it returned
RAISED = 2  # What it raised, and the traceback as text
UNREADABLE = 3  # The call could not be unpickled: the traceback as text
RETURNED = 4  # No pickle. The worker that had this ticket died.
READY = 5  # No pickle. The worker with this number has initialized itself.
PIECE = 6  # Part of the pickle of the ticket's next message of another kind

# A send that fails so is tried again after each PAUSE, for PATIENCE seconds.
NO_ROOM = MaxBytesExceeded, OutOfMemory, QuotaExceeded
PAUSE = 0.01
PATIENCE = 10.0


def describe(error: BaseException) -> str:
    return '\n"""\n' + "".join(traceback.format_exception(error)) + '"""'


class Parked(list[resource_sharer.DupFd]):
    """The descriptors that multiprocessing keeps until a pickle is loaded."""

    def note(self, duplicate: resource_sharer.DupFd) -> Any:
        self.append(duplicate)
        return duplicate.__reduce__()

    def close(self) -> None:
        """Close those that nobody fetched, whose peers may wait for that."""
        sharer: Any = vars(resource_sharer)["_resource_sharer"]
        while self:
            _, key = vars(self.pop())["_id"]
            if entry := sharer._cache.pop(key, None):
                _send, close = entry
                close()


def encode(kind: int, ticket: int, value: object,
           parked: Parked | None = None) -> bytes:
    buffer = io.BytesIO()
    buffer.write(HEADER.pack(kind, ticket))
    pickler: Any = ForkingPickler(buffer)
    parked = Parked() if parked is None else parked
    pickler.dispatch_table[resource_sharer.DupFd] = parked.note
    try:
        pickler.dump(value)
    except BaseException:
        parked.close()
        raise
    return buffer.getvalue()


def send_in_memfd(sender: Sender, data: bytes) -> None:
    with open(_libmea.memfd_create(), "wb") as file:
        file.write(memoryview(data)[HEADER.size:])
        file.seek(0)
        sender.send(data[:HEADER.size], fds=[file])


def decode(message: Message) -> Any:
    if not message.fds:
        return pickle.loads(message.data[HEADER.size:])
    if (fd := message.fds[0]) < 0:
        raise OSError(-fd, os.strerror(-fd))
    with open(fd, "rb", closefd=False) as file:
        return pickle.load(file)


def close_memfd(message: Message) -> None:
    for fd in message.fds:
        if fd >= 0:
            os.close(fd)
