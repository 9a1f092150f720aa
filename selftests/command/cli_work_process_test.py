#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""mea work: its jobs' processes, its signals and its wake-ups."""

import fcntl
import os
import re
import signal
import termios
from pathlib import Path

from support.cli import (ALICE, SLOW, Process, counter, drain, finish,
                         line_from, main, mea, pause, script, spawn, start,
                         until, until_counter)

# Prints its pid, then waits until the test writes to the FIFO "gate".
GATED = "sh -c 'exec 3<> gate; echo $$; read -r x <&3; cat'"

# Leaves a child, a grandchild and an orphan with a session of its own, and
# waits until all have added their pids to the file "pids".
FAMILY = """
sleeper='echo $$ >> pids; exec sleep 600'
: > pids
exec 4>&1 > /dev/null 2>&1
sh -c "$sleeper" 4>&- &
(sh -c "$sleeper"; :) 4>&- &
(setsid sh -c "$sleeper" 4>&- &)
until [ $(wc -l < pids) = 3 ]; do sleep 0.05; done
exec >&4
"""
# Prints those of them that exist.
SURVIVORS = "for pid in $(cat pids); do [ ! -e /proc/$pid ] || echo $pid; done"


def queue(flags: str, messages: bytes) -> None:
    mea(f"create q queue {flags}")
    mea("send q", messages)
    mea("close q")


def status(pid: int, field: str) -> str:
    try:
        text = Path(f"/proc/{pid}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return ""
    return re.findall(rf"^{field}:\s*(\S+)", text, re.M)[0]


def is_running(pid: int) -> bool:
    return status(pid, "State") not in ("", "Z", "X")


def is_idle(worker: Process) -> bool:
    """Whether it sleeps in its main loop."""
    return (status(worker.pid, "State") == "S"
            and "poll" in Path(f"/proc/{worker.pid}/wchan").read_text())


def family() -> list[int]:
    return [int(pid) for pid in Path("pids").read_text().split()]


def error_from(worker: Process) -> bytes:
    assert worker.stderr
    return worker.stderr.readline()


def open_gate(jobs: int = 1) -> None:
    Path("gate").write_text("\n" * jobs)


def on_terminal(line: str) -> tuple[Process, int]:
    """Start a worker in the foreground of a terminal; return its keyboard."""
    keyboard, terminal = os.openpty()
    worker = start(line, stdin=terminal,
                   preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
    os.close(terminal)
    return worker, keyboard


def test_sigterm_lets_the_running_jobs_finish() -> None:
    queue("--ack", b"a\nb\nc\nd\n")
    os.mkfifo("gate")
    worker = start(f"work q -j 3 -- {GATED}")
    assert len({line_from(worker) for _ in range(3)}) == 3
    worker.terminate()
    assert b"waiting for 3 jobs to finish" in error_from(worker)
    open_gate(3)
    assert sorted(finish(worker).stdout.split()) == [b"a", b"b", b"c"]
    assert drain("q") == b"d\n"


def test_ctrl_c_lets_the_running_job_finish() -> None:
    queue("", b"a\nb\n")
    os.mkfifo("gate")
    worker, keyboard = on_terminal(f"work q -- {GATED}")
    line_from(worker)
    os.write(keyboard, b"\x03")
    assert b"waiting for 1 job to finish" in error_from(worker)
    open_gate()
    assert finish(worker, status=-signal.SIGINT).stdout == b"a\n"
    assert drain("q") == b"b\n"


def test_ctrl_c_does_not_start_the_job_again() -> None:
    os.mkfifo("gate")
    for flags, error, left in [("", "unhandled: a\\n", b"b\n"),
                               ("--ack", "returned to", b"a\nb\n")]:
        queue(flags, b"a\nb\n")
        worker, keyboard = on_terminal(f"work q -- {GATED[:-1]} >&2; false'")
        line_from(worker)
        os.write(keyboard, b"\x03")
        assert b"waiting" in error_from(worker)
        open_gate()
        assert not finish(worker, status=-signal.SIGINT, error=error).stdout
        assert drain("q") == left
        mea("rm q")


def test_a_second_ctrl_c_ends_the_jobs() -> None:
    queue("--ack", b"polite\nstubborn\n")
    script("job", f"""if [ $1 = polite ]; then
            trap 'echo cleaned up; exit 0' TERM
        else
            trap '' TERM
            {FAMILY}
        fi
        sleep 600 & echo; wait""")
    worker, keyboard = on_terminal("work q -j 2 --max-tries 1 -- ./job {}")
    assert line_from(worker) and line_from(worker)
    os.write(keyboard, b"\x03")
    assert b"a second Ctrl-C" in error_from(worker)
    os.write(keyboard, b"\x03")
    assert finish(worker, status=-signal.SIGINT, error="ending 2 jobs"
                  ).stdout == b"cleaned up\n"
    assert not any(map(is_running, family()))
    assert mea("work q --max-tries 1 -- cat").stdout == b"polite\nstubborn\n"


def test_a_hangup_that_comes_twice_is_one_request() -> None:
    queue("", b"a\n")
    os.mkfifo("gate")
    worker = start(f"work q -- {GATED}")
    line_from(worker)
    worker.send_signal(signal.SIGHUP)
    assert b"waiting" in error_from(worker)
    finish(spawn(["sh", "-c", f"kill -HUP -{worker.pid}"]))
    open_gate()
    assert finish(worker, status=-signal.SIGHUP).stdout == b"a\n"


def test_two_signals_at_once_are_one_request() -> None:
    """As from timeout(1), which signals its child and then their group."""
    queue("", b"a\n")
    os.mkfifo("gate")
    worker = start(f"work q -- {GATED}")
    line_from(worker)
    pause(worker)
    # Two of one kind would merge while it is stopped.
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGCONT:
        worker.send_signal(number)
    assert b"waiting" in error_from(worker)
    open_gate()
    assert finish(worker, status=-signal.SIGINT).stdout == b"a\n"


def test_ctrl_z_stops_the_job_too() -> None:
    queue("", b"a\n")
    os.mkfifo("gate")
    # The kernel does not stop a group that has no parent in its session.
    shell = spawn(["bash", "-c", f"set -m; mea work q -- {GATED} & read -r"])
    job = int(line_from(shell))
    worker = int(status(job, "PPid"))
    worker = int(status(worker, "PPid"))
    for _ in range(2):
        os.killpg(worker, signal.SIGTSTP)
        until(lambda: status(job, "State") == status(worker, "State") == "T")
        os.killpg(worker, signal.SIGCONT)
        until(lambda: status(job, "State") == status(worker, "State") == "S")
    open_gate()
    assert line_from(shell) == b"a\n"


def test_a_job_that_reads_the_terminal_fails_and_does_not_hang() -> None:
    queue("", b"a\n")
    worker, _ = on_terminal("work q --max-tries 1 -- cat /dev/tty")
    finish(worker, status=1, error="Input/output error")


def test_a_killed_workers_job_ends_before_it_comes_again() -> None:
    script("job", f"{FAMILY}\necho $PPID; wait")
    for kill in os.kill, os.killpg:
        queue("--ack", b"a\n")
        worker = start("work q -- ./job")
        supervisor = int(line_from(worker))
        second = start(f"work q -- sh -c 'cat; {SURVIVORS}'")
        until_counter("q", "receivers", 2)
        kill(worker.pid, signal.SIGKILL)
        assert finish(second).stdout == b"a\n"
        until(lambda: not is_running(supervisor))
        mea("rm q")


def test_a_failed_try_ends_before_the_next() -> None:
    queue("", b"a\n")
    script("job", f"""if [ -e pids ]; then cat; {SURVIVORS}; exit; fi
        {FAMILY}
        exit 1""")
    assert mea("work q -- ./job", error="try 1 of 3").stdout == b"a\n"


def test_a_timeout_ends_the_whole_tree_and_is_a_failed_try() -> None:
    queue("--ack", b"a\n")
    # A stopped supervisor cannot end the first try before its family is up.
    script("job", f"""if [ $MEA_TRY = 2 ]; then cat; {SURVIVORS}; exit; fi
        kill -STOP $PPID
        {FAMILY}
        trap 'exit 0' TERM; echo ready; kill -CONT $PPID; wait""")
    assert mea(f"work q --timeout {20 if SLOW else 4} -- ./job",
               error="failed with a timeout (try 1 of 3)"
               ).stdout == b"ready\na\n"


def test_a_timeout_is_not_put_off_by_ignoring_it() -> None:
    queue("", b"a\n")
    mea("work q --max-tries 1 --timeout 100ms -- sleep 600", status=1,
        preexec_fn=lambda: signal.signal(signal.SIGTERM, signal.SIG_IGN),
        error=["its last try failed with a timeout", "unhandled: a"])


def test_a_finished_jobs_daemons_live_on() -> None:
    queue("--ack", b"daemons\nfails\nkilled\n")
    script("job", f"""case $1 in
        daemons) {FAMILY} ;;
        fails) exit 1 ;;
        killed) echo; exec sleep 600 ;;
        esac""")
    worker = start("work q --max-tries 1 -- ./job {}")
    line_from(worker)
    worker.kill()
    until_counter("q", "receivers", 0)
    assert all(map(is_running, family()))
    for pid in family():
        os.kill(pid, signal.SIGKILL)


def test_the_daemons_of_a_job_that_was_not_acknowledged_end() -> None:
    queue("--ack", b"a\n")
    os.mkfifo("gate")
    script("job", f"{FAMILY}\nexec 3<> gate; echo $$; read -r x <&3")
    worker = start("work q -- ./job")
    job = int(line_from(worker))
    pause(worker)
    open_gate()
    until(lambda: not status(job, "State"))
    worker.kill()
    assert mea(f"work q -- sh -c 'cat; {SURVIVORS}'").stdout == b"a\n"


def test_a_killed_supervisor_is_a_failed_try() -> None:
    queue("--ack", b"a\n")
    script("job", """[ ! -e pids ] || exec cat
        sleep 600 & echo $! $$ > pids; kill -KILL $PPID; wait""")
    assert mea("work q -- ./job", error="its supervisor killed (try 1 of 3)"
               ).stdout == b"a\n"
    until(lambda: not any(map(is_running, family())))


def test_an_idle_supervisor_that_is_killed_costs_no_try() -> None:
    mea("create q queue --capacity rendezvous")
    worker = start("work q --max-tries 1 -- sh -c 'echo $PPID'")
    for _ in range(2):
        mea("send q a --timeout 30")
        supervisor = int(line_from(worker))
        until_counter("q", "waiting_receivers", 1)
        os.kill(supervisor, signal.SIGKILL)
        until(lambda: not is_running(supervisor))
    mea("close q")
    finish(worker)


def test_a_process_that_proc_does_not_show_is_waited_for() -> None:
    queue("", b"a\n")
    os.mkfifo("gate")
    script("job", "setsid -f sh -c 'echo; read -r _ < gate' | read -r _\n"
           "exit 1")
    worker = spawn(["unshare", "--mount", "sh", "-ec", "mount -t tmpfs x /proc"
                    "; exec mea work q --max-tries 1 -- ./job"])
    assert b"/proc does not show" in error_from(worker)
    open_gate()
    finish(worker, status=1, error="unhandled: a")


def test_a_process_that_cannot_be_killed_is_waited_for() -> None:
    queue("--ack --mode 0666", b"a\n")
    os.mkfifo("gate")
    # Without CAP_KILL, root may not signal a job that becomes another user.
    worker = spawn(["setpriv", "--bounding-set=-kill", "sh", "-c",
                    f"exec mea work q -- setpriv --reuid={ALICE} {GATED}"])
    os.chmod("gate", 0o666)
    line_from(worker)
    worker.kill()
    assert b"may not kill" in error_from(worker)
    assert counter("q", "in_flight") == 1
    open_gate()
    until_counter("q", "depth", 1)


def test_redelivered_jobs_run_together() -> None:
    queue("--ack", b"a\nb\nc\nd\n")
    os.mkfifo("gate")
    for jobs in 3, 4:
        worker = start(f"work q -j {jobs} -- {GATED}")
        until_counter("q", "in_flight", jobs)
        assert len({line_from(worker) for _ in range(jobs)}) == jobs
        worker.kill()
        until_counter("q", "depth", 4)


def test_a_killer_takes_no_other_job_with_it() -> None:
    queue("--ack", b"killer\nslow\n")
    mea("create dead queue")
    script("job", "[ $1 = slow -a -e spared ] || exec sleep 600; echo done")
    line = "work q -j 2 --dead-letter dead -- ./job {}"
    # Each has one try left in the third round, so they take turns.
    for running in 2, 2, 1:
        worker = start(line)
        until(lambda: counter("q", "in_flight") == running
              and is_idle(worker))
        worker.kill()
        until_counter("q", "depth", 2)
    Path("spared").touch()
    assert mea(line, status=1, error="has used up its tries"
               ).stdout == b"done\n"
    assert drain("dead") == b"killer\n"


def test_a_last_try_runs_beside_new_jobs() -> None:
    queue("--ack", b"a\nb\nc\n")
    for jobs in 1, 3:
        worker = start(f"work q -j {jobs} --max-tries 2 -- sleep 600")
        until_counter("q", "in_flight", jobs)
        worker.kill()
        until_counter("q", "depth", 3)


def test_slots_beyond_the_limit_on_files() -> None:
    queue("", b"a\n" * 20)
    worker = spawn(["sh", "-c", "ulimit -Sn 16; exec mea work q -j 20 --"
                    " sh -c 'ulimit -Sn; exec sleep 600'"])
    assert [line_from(worker) for _ in range(20)] == [b"16\n"] * 20


def test_a_message_wakes_one_idle_worker() -> None:
    count, messages = 8, 24
    mea("create q queue --ack")
    workers = [start("work q -- true") for _ in range(count)]
    until_counter("q", "receivers", count)

    def sleeps() -> list[str]:
        until(lambda: all(map(is_idle, workers)))
        return [status(w.pid, "voluntary_ctxt_switches") for w in workers]

    woken = 0
    with open("/dev/mea/q", "wb", buffering=0) as q:
        for sent in range(1, messages + 1):
            before = sleeps()
            q.write(b"job\n")
            until(lambda: counter("q", "received") == sent
                  and not counter("q", "in_flight"))
            woken += sum(a != b for a, b in zip(before, sleeps()))
    assert woken == messages, woken


def test_a_busy_or_stopped_worker_does_not_swallow_a_wakeup() -> None:
    mea("create q queue --ack")
    workers = []
    for _ in range(3):
        workers.append(start("work q -- sleep 600"))
        until(lambda: is_idle(workers[-1]))
    pause(workers[0])
    for sent in 1, 2:
        mea("send q job")
        until_counter("q", "in_flight", sent)


def test_a_worker_that_stops_passes_its_wakeup_on() -> None:
    mea("create q queue --ack")
    first = start("work q -j 2 -- sleep 600")
    mea("send q keeps-it-alive")
    until(lambda: counter("q", "in_flight") and is_idle(first))
    second = start("work q -- cat")
    until(lambda: is_idle(second))
    # It is woken for the message, but sees the signal before it gets the CPU.
    cpus = os.sched_getaffinity(0)
    with open("/dev/mea/q", "wb", buffering=0) as q:
        try:
            for pid in 0, first.pid:
                os.sched_setaffinity(pid, {min(cpus)})
            os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))
            q.write(b"job\n")
            os.kill(first.pid, signal.SIGTERM)
        finally:
            os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
            os.sched_setaffinity(0, cpus)
    until_counter("q", "received", 2)
    assert line_from(second) == b"job\n"


main(globals())
