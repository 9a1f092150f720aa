#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""mea run and its processes: signals, kills, daemons and the terminal."""

import fcntl
import os
import pty
import signal
import termios
from pathlib import Path

from support.cli import (ALICE, Process, counter, finish, line_from, main,
                         mea, script, spawn, start, until, until_counter)
from support.runs import (alive, end, frozen_then_killed, hold, queue,
                          started, state, supervisor)

TELL = "sh -c 'echo \"[$MEA_ABANDONED]\"'"


def tree(line: str) -> tuple[Process, int, int]:
    """Return a run, its COMMAND, and a descendant in another session."""
    script("tree", """echo $$
        (setsid sh -c 'trap "" TERM; echo $$; exec sleep 600' &)
        read -r _""")
    run = start(f"run {line} -- ./tree")
    return run, started(run), started(run)


def successor(*pids: int) -> Process:
    """Queue a run that says what it was told, and which pids still exist."""
    script("next", 'echo "[$MEA_ABANDONED]"\n'
           'for pid; do [ ! -e /proc/$pid ] || echo $pid; done')
    return queue("lock", " ".join(["./next", *map(str, pids)]))


def test_killing_mea_ends_the_tree_before_the_next_run() -> None:
    for kill in os.kill, os.killpg:
        run, command, descendant = tree("lock --create mutex")
        supervisor(run)
        following = successor(command, descendant)
        kill(run.pid, signal.SIGKILL)
        assert finish(following).stdout == b"[1]\n"
        assert mea(f"run lock -- {TELL}").stdout == b"[]\n"


def test_killing_command_ends_the_tree_before_the_next_run() -> None:
    run, command, descendant = tree("lock --create rwlock")
    following = successor(command, descendant)
    os.kill(command, signal.SIGKILL)
    assert finish(following).stdout == b"[1]\n"
    finish(run, status=137)


def test_what_a_killed_command_started_may_clean_up() -> None:
    script("child", "trap 'touch tidy; exit' TERM; echo $$\n"
           "sleep 600 & wait")
    run = start("run lock --create mutex -- sh -c './child; :'")
    started(run)
    run.terminate()
    finish(run, status=-signal.SIGTERM)
    assert Path("tidy").exists()


def test_killing_the_supervisor() -> None:
    run, command, descendant = tree("lock --create mutex")
    os.kill(supervisor(run), signal.SIGKILL)
    finish(run, status=137, error="supervisor of './tree' was killed")
    assert not alive(command) and not alive(descendant)
    assert mea(f"run lock -- {TELL}").stdout == b"[1]\n"


def test_children_from_before_the_exec_are_left_alone() -> None:
    run = spawn(["sh", "-c", "sleep 600 >&- 2>&- & echo $!; exec mea run lock "
                 "--create mutex -- sh -c 'echo $$; read -r _'"])
    bystander = started(run)
    started(run)
    os.kill(supervisor(run), signal.SIGKILL)
    finish(run, status=137, error="was killed")
    assert alive(bystander)
    os.kill(bystander, signal.SIGKILL)


def test_killing_both_is_told_to_the_next() -> None:
    run, command, descendant = tree("lock --create mutex")
    with frozen_then_killed(supervisor(run)):
        run.kill()
        run.wait()
        assert counter("lock", "held") == 1 and alive(command)
    assert mea(f"run lock -- {TELL}").stdout == b"[1]\n"
    until(lambda: not alive(command))
    # Had either lived to clean up, this would have gone too.
    assert alive(descendant)
    os.kill(descendant, signal.SIGKILL)


def test_a_stopped_supervisor_still_ends_the_tree() -> None:
    run, command, descendant = tree("lock --create mutex")
    pid = supervisor(run)
    following = successor(command, descendant)
    os.kill(pid, signal.SIGSTOP)
    until(lambda: state(pid) == "T")
    run.kill()
    assert finish(following).stdout == b"[1]\n"


def test_a_killed_run_returns_its_permits() -> None:
    mea("create pool semaphore --permits 2")
    run = hold("pool --permits 2")
    waiter = queue("pool --permits 2", TELL)
    run.kill()
    assert finish(waiter).stdout == b"[]\n"


def test_an_outer_warning_is_not_inherited() -> None:
    assert mea(f"run lock --create mutex -- {TELL}",
               env=os.environ | {"MEA_ABANDONED": "1"}).stdout == b"[]\n"


def test_a_daemon_lives_on_and_keeps_no_hold() -> None:
    for kind in "mutex", "jobserver", "once":
        daemon = int(mea(f"run {kind} --create {kind} -- sh -c "
                         "'sleep 600 >&- 2>&- & echo $!'").stdout)
        assert alive(daemon)
        assert counter(kind, "held") == counter(kind, "abandoned") == 0
        os.kill(daemon, signal.SIGKILL)


def test_signals_are_passed_on() -> None:
    names = "HUP INT QUIT USR1 USR2 ALRM WINCH TERM".split()
    script("catch", "".join(f"trap 'echo {name}' {name}\n" for name in names)
           + 'echo $$; until [ "$line" ]; do read -r line; done; exit 9')
    run = start("run lock --create mutex -- ./catch")
    command = started(run)
    for name in names:
        until(lambda: state(command) == "S")
        run.send_signal(signal.Signals[f"SIG{name}"])
        assert line_from(run) == f"{name}\n".encode()
    finish(run, b"end\n", status=9)
    assert counter("lock", "abandoned") == 0


def test_a_signal_ends_the_wait() -> None:
    holder = hold("lock --create mutex")
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGKILL:
        waiter = queue("lock", "touch ran")
        waiter.send_signal(number)
        finish(waiter, status=-number)
        until_counter("lock", "waiters", 0)
    end(holder)
    assert mea(f"run lock -- {TELL}").stdout == b"[]\n"
    assert not Path("ran").exists()


def test_a_suspended_wait_holds_nobody_up() -> None:
    holder = hold("lock --create mutex")
    waiter = queue("lock", "true")
    os.killpg(waiter.pid, signal.SIGSTOP)
    until_counter("lock", "waiters", 0)
    end(holder)
    mea("run lock --nonblock -- true")
    os.killpg(waiter.pid, signal.SIGCONT)
    end(waiter)


def test_nohup_and_an_ignored_sigchld() -> None:
    def ignore() -> None:
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)

    holder = hold("lock --create mutex")
    run = queue("lock", preexec_fn=ignore)
    run.send_signal(signal.SIGHUP)
    end(holder)
    started(run)
    run.send_signal(signal.SIGHUP)
    end(run)


def test_terminal() -> None:
    """COMMAND reads it, and gets Ctrl-C once and a hangup once."""
    script("talk", """trap 'echo INT' INT; trap 'echo USR1' USR1
        trap 'echo HUP; exit 5' HUP
        read -r line; echo "$line $$"; exec 3<>idle
        while :; do read -r line <&3; done""")
    os.mkfifo("idle")
    ours, theirs = pty.openpty()
    run = start("run lock --create mutex -- ./talk", stdin=theirs,
                preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
    os.close(theirs)
    os.write(ours, b"typed\n")
    word, command = line_from(run).split()
    assert word == b"typed"

    def until_idle() -> None:
        until(lambda: state(int(command)) == "S")

    # Stopped, the supervisor cannot pass on a copy that merges with the first.
    pid = supervisor(run)
    os.kill(pid, signal.SIGSTOP)
    until_idle()
    os.write(ours, b"\x03")
    assert line_from(run) == b"INT\n"
    os.kill(pid, signal.SIGCONT)
    until_idle()
    run.send_signal(signal.SIGUSR1)
    assert line_from(run) == b"USR1\n"
    until_idle()
    os.close(ours)
    assert finish(run, status=5).stdout == b"HUP\n"


def test_one_user_is_told_of_anothers_death() -> None:
    mea("create lock mutex --mode 0622")
    run = hold("lock", user=ALICE)
    following = queue("lock", TELL)
    run.kill()
    assert finish(following).stdout == b"[1]\n"


main(globals())
