#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""mea top, in a terminal and without one."""

import os
import re
import select
import shlex
import signal
import termios
from pathlib import Path
from typing import Any

from support.cli import (ALICE, PATIENCE, Process, finish, line_from, main,
                         mea, pause, spawn, start, until, until_counter)


def set_scene() -> tuple[Process, Process]:
    """A half-full queue, and a broadcast whose first receiver is stuck."""
    mea("apply -", b"jobs queue --capacity 4\nnews broadcast-backpressure")
    mea("send jobs a b")
    slow, fast = start("recv news"), start("recv news")
    until_counter("news", "waiting_receivers", 2)
    pause(slow)
    mea("send news 1 2 3")
    until_counter("news", "received", 3)
    return slow, fast


def view(**how: Any) -> list[str]:
    text = mea("top --interval 10ms", **how).stdout.decode()
    return [" ".join(line.split()) for line in text.splitlines()]


def test_without_a_terminal() -> None:
    assert view()[1:] == ["no channels"]
    slow, fast = set_scene()
    assert view() == [
        "CHANNEL KIND FULL DEPTH SENT/s RECV/s DROPPED LAGGED",
        "jobs mpmc [####....] 2/4 0 0 0 0",
        "news broadcast-backpressure [#.......] 3/1024 0 0 0 0",
        f"2 receivers: *mea[{slow.pid}] (slowest, 3 behind) mea[{fast.pid}]"]
    assert view(user=ALICE)[-1] == "2 receivers: not visible to you"


def test_anonymous_channels() -> None:
    mea("create q queue")
    with open("/dev/mea/q", "wb"), open("/dev/mea/q", "rb"):
        mea("rm q")
        _, channel, sender, receiver = view()
    assert re.match(r"\(anon \d+\) mpmc ", channel)
    assert re.fullmatch(rf"1 sender: \S+\[{os.getpid()}\]", sender)
    assert re.fullmatch(rf"1 receiver: \S+\[{os.getpid()}\]", receiver)


def test_rates() -> None:
    mea("create q queue --capacity 1 --drop-oldest")
    top = start("top --interval 100ms --count 100000")
    line_from(top)
    line_from(top)
    mea("send q 1 2 3 4 5 6 7 8 9")
    while True:
        cells = line_from(top).split()
        if cells[0] == b"q" and cells[4] != b"0":
            break
    assert 0 < int(cells[4]) <= 90 and cells[5] == b"0"
    assert view()[1] == "q mpmc [########] 1/1 0 0 8 0"


def tmux(line: str) -> str:
    return finish(spawn(["tmux", "-S", "socket", "-f", "/dev/null",
                         *shlex.split(line)],
                        env={**os.environ, "LC_ALL": "C.UTF-8"})
                  ).stdout.decode()


def screen_with(text: str) -> list[str]:
    until(lambda: text in tmux("capture-pane -p"))
    lines = tmux("capture-pane -p").rstrip().splitlines()
    print(*(f"# |{line}" for line in lines), sep="\n")
    return lines


def test_in_a_terminal() -> None:
    slow, _ = set_scene()
    tmux("new-session -d -x 80 -y 10 sh -c"
         " 'a=$(stty -g); echo before; mea top --interval 1h;"
         " echo status $?; [ $a = $(stty -g) ] && echo restored; read x'")
    try:
        lines = screen_with("slowest")
        assert len(lines) == 4 and lines[0].endswith("LAGGED")

        tmux("resize-window -x 32 -y 10")
        lines = screen_with(">")
        assert lines[0].split() == ["CHANNEL", "FULL", "DEPTH", "SENT/s"]
        assert len(lines) == 4 and f"*mea[{slow.pid}]" in lines[3]

        tmux("resize-window -x 32 -y 3")
        assert screen_with("and 1 more")[1].startswith("jobs")

        tmux("resize-window -x 32 -y 10 ; send-keys q")
        assert screen_with("restored")[-2:] == ["status 0", "restored"]
    finally:
        tmux("kill-server")


def test_a_resize_while_it_draws_is_not_missed() -> None:
    def resize(rows: int) -> None:
        termios.tcsetwinsize(terminal, (rows, 80))
        top.send_signal(signal.SIGWINCH)

    def until_drawn(text: bytes) -> None:
        drawn = b""
        while text not in drawn:
            assert select.select([screen], [], [], PATIENCE)[0], drawn
            drawn += os.read(screen, 4096)

    mea("apply -", b"a queue\nb queue\nlast queue\n")
    screen, terminal = os.openpty()
    top = start("top --interval 1h", stdout=terminal,
                env=os.environ | {"TERM": "xterm"})
    until_drawn(b"last")
    wchan = Path(f"/proc/{top.pid}/wchan")
    until(lambda: "poll" in wchan.read_text())
    termios.tcflow(terminal, termios.TCOOFF)
    resize(10)
    until(lambda: wchan.read_text() == "wait_woken")  # in its write
    resize(3)
    termios.tcflow(terminal, termios.TCOON)
    until_drawn(b"and 2 more")


main(globals())
