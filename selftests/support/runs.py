# SPDX-License-Identifier: GPL-2.0
"""Commands under `mea run` that last until a test ends them."""

import ctypes
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from support.cli import (Process, counter, finish, line_from, start, until,
                         until_counter)

# Prints its pid, and ends with its standard input.
HOLD = "sh -c 'echo $$; read -r _ || :'"
PTRACE_ATTACH = 16


def started(run: Process) -> int:
    """Wait for a COMMAND that prints a pid first, and return that."""
    return int(line_from(run))


def hold(line: str, **how: Any) -> Process:
    run = start(f"run {line} -- {HOLD}", **how)
    started(run)
    return run


def queue(line: str, command: str = HOLD, **how: Any) -> Process:
    """Start a run, and return once it waits."""
    name = line.split()[0]
    waiters = counter(name, "waiters")
    run = start(f"run {line} -- {command}", **how)
    until_counter(name, "waiters", waiters + 1)
    return run


def end(*runs: Process) -> None:
    for run in runs:
        finish(run)


def state(pid: int) -> str:
    """Return the letter that ps shows; a process that has gone is X."""
    try:
        text = Path(f"/proc/{pid}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return "X"
    return text.rpartition(")")[2].split()[0]


def alive(pid: int) -> bool:
    return state(pid) not in "XZ"


def supervisor(run: Process) -> int:
    """Return its pid once it has left mea's group, as it does for a run."""
    children = Path(f"/proc/{run.pid}/task/{run.pid}/children")
    pid = int(children.read_text().split()[-1])
    until(lambda: os.getpgid(pid) == pid)
    return pid


@contextmanager
def frozen_then_killed(pid: int) -> Iterator[None]:
    """Keep a process from running any further, and kill it at the end.

    SIGSTOP would not do: when a death orphans a group that has a stopped
    member, the kernel continues the group. A tracer's stop outlasts that.
    """
    if ctypes.CDLL(None, use_errno=True).ptrace(PTRACE_ATTACH, pid, 0, 0):
        raise OSError(ctypes.get_errno(), "ptrace")
    try:
        assert os.WIFSTOPPED(os.waitpid(pid, 0)[1])
        yield
    finally:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
