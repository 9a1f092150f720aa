# SPDX-License-Identifier: MIT
"""Run the programs that prepare a guest, and tell the user how it goes."""

import os
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

CHECKOUT = Path(__file__).resolve().parents[2]
BUILD = CHECKOUT / "build"
PROGRESS_SECONDS = 15
# The exit status for a failure that is not that of the user's command
FAILED = 125

Command = Sequence[str | Path]


class Failure(Exception):
    """A problem that its message explains without a traceback."""


def say(message: str) -> None:
    print(f"vm: {message}", file=sys.stderr, flush=True)


def capture(command: Command, cwd: Path | None = None) -> str:
    """Run a short command and return its output."""
    done = subprocess.run(command, cwd=cwd, stdin=subprocess.DEVNULL,
                          capture_output=True, text=True)
    if done.returncode:
        raise Failure(f"{shlex.join(map(str, command))} failed:\n"
                      f"{done.stdout}{done.stderr}")
    return done.stdout


def long_step(title: str, command: Command, log: Path) -> None:
    """Run a long command with its output in a log, and show progress."""
    say(f"{title} (log: {log})")
    start = time.monotonic()
    with log.open("w") as out, subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=out,
            stderr=subprocess.STDOUT) as child:
        while child.poll() is None:
            try:
                child.wait(PROGRESS_SECONDS)
            except subprocess.TimeoutExpired:
                last = "".join(_tail(log, 1)).strip()
                say(f"{title}: {time.monotonic() - start:.0f} s {last}")
    if child.returncode:
        raise Failure("\n".join([f"{title} failed:", *_tail(log, 30)]))


def _tail(log: Path, count: int) -> list[str]:
    return log.read_text(errors="replace").splitlines()[-count:]


def make(*arguments: str) -> None:
    """Run the project's Makefile; what it prints goes to standard error."""
    if subprocess.run(["make", "-s", jobs(), "-C", str(CHECKOUT), *arguments],
                      stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode:
        raise Failure(f"make {arguments[0]} failed")


def jobs() -> str:
    return f"-j{len(os.sched_getaffinity(0))}"


def main(function: Callable[[], int]) -> NoReturn:
    """Run a program's main function, and exit with its result."""
    # The options and the job server of a calling make are not for ours.
    for name in ("MAKEFLAGS", "MFLAGS", "MAKELEVEL"):
        os.environ.pop(name, None)
    # Unwinding stops the guest.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda caught, _: sys.exit(128 + caught))
    try:
        sys.exit(function())
    except (Failure, OSError) as failure:
        say(str(failure))
        sys.exit(FAILED)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
