# SPDX-License-Identifier: MIT
"""Starting a pool's worker processes, and noticing their ends."""

import itertools
import logging
import os
import select
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

from . import _libmea, _pool_lifeline
from ._pool_worker import Script, Setup, work

LOGGER = logging.getLogger("mea_channel.futures")
# How many workers in a row may be killed before they are ready, for each place
_KILLED_STARTS = 3


@dataclass
class _Worker:
    process: BaseProcess
    number: int
    lifeline: Connection
    ready: bool = False


def _open_end(process: BaseProcess) -> int:
    """Return a descriptor that polls readable once the process has ended."""
    try:
        # A task's own children would keep the sentinel from telling.
        return _libmea.pidfd_open(process.pid or 0)
    except OSError:  # Such as when the fork server has reaped it already
        return os.dup(process.sentinel)


class Crew:
    """The workers. The pool's lock guards it."""

    def __init__(self, context: Any, setup: Setup, limit: int,
                 epoll: select.epoll) -> None:
        self.processes: dict[int, BaseProcess] = {}  # By pid
        self.limit = limit
        self._context = context
        self._script = Script()
        self._setup = setup
        self._epoll = epoll
        self._workers: dict[int, _Worker] = {}  # By what _open_end() returned
        self._numbers = itertools.count()
        self._killed_starts = 0

    def grow(self, count: int) -> None:
        while len(self._workers) < min(count, self.limit):
            self._start()

    def _start(self) -> None:
        number = next(self._numbers)
        theirs, ours = _pool_lifeline.create()
        try:
            with theirs:
                process = self._context.Process(
                    target=work,
                    args=(self._script, self._setup, number, theirs))
                process.start()
            end = _open_end(process)
        except BaseException:
            _pool_lifeline.cut(ours)
            raise
        self._workers[end] = _Worker(process, number, ours)
        self.processes[process.pid] = process
        self._epoll.register(end, select.EPOLLIN)

    def note_ready(self, number: int) -> None:
        self._killed_starts = 0
        for worker in self._workers.values():
            worker.ready |= worker.number == number

    def _remove(self, end: int) -> _Worker:
        worker = self._workers.pop(end)
        worker.process.join()  # Until then it can be sent a harder signal.
        self.processes.pop(worker.process.pid or 0, None)
        _pool_lifeline.cut(worker.lifeline)
        os.close(end)
        return worker

    def bury(self, end: int) -> bool:
        """Forget a worker that has ended. Return whether another may work."""
        self._epoll.unregister(end)
        worker = self._remove(end)
        code = worker.process.exitcode  # None if something else reaped it
        if code:
            LOGGER.warning("worker %s ended with exit code %s",
                           worker.process.pid, code)
        if worker.ready:
            return True
        self._killed_starts += 1
        killed = code is None or code < 0
        return killed and self._killed_starts < _KILLED_STARTS * self.limit

    def join(self) -> None:
        for end in list(self._workers):
            self._remove(end)
