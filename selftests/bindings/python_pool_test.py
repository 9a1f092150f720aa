#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""What mea_channel.futures does beyond the standard executor.

The tests use fork. Two also run under other start methods: once without
MEA_THOROUGH, since starting Python is slow.
"""

import gc
import logging
import multiprocessing
import os
import random
import select
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import wait
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from pathlib import Path
from unittest import TestCase

from support.cli import ALICE, BUILD, PATIENCE, main, until

sys.path.insert(0, str(BUILD.resolve() / "python"))
import mea_channel as mea  # noqa: E402
from mea_channel.futures import ProcessPoolExecutor, WorkerDied  # noqa: E402

THOROUGH = bool(os.environ.get("MEA_THOROUGH"))
FORK = multiprocessing.get_context("fork")
LARGE = bytes(range(256)) * 400
raises = TestCase().assertRaises
logging.getLogger("mea_channel.futures").addHandler(logging.NullHandler())


def pool_of(workers: int, method: str = "fork", **how) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(workers, multiprocessing.get_context(method),
                               **how)


def count(name: str) -> int:
    """Count a run, in a file of the test's directory."""
    with open(name, "ab", 0) as file:
        file.write(b".")
        return file.tell()


def runs(name: str) -> int:
    return os.path.getsize(name) if os.path.exists(name) else 0


def die(name: str, times: int, value: object = None) -> object:
    if count(name) <= times:
        signal.raise_signal(signal.SIGKILL)
    return value


def hold(name: str) -> None:
    count(name)
    until(lambda: runs("go"))


def hog() -> None:
    """Keep the GIL for good."""
    count("hog")
    sum(range(2**62))


def with_a_lambda(value: object) -> tuple:
    return value, lambda: 0


class Unloadable:
    def __reduce__(self) -> tuple:
        return int, ("no number",)


def in_process(action: Callable[[], object]) -> None:
    process = FORK.Process(target=action)
    process.start()
    process.join()
    assert process.exitcode == 0


def test_a_killed_workers_task_runs_again(method: str = "fork") -> None:
    with pool_of(1, method) as pool:
        assert pool.submit(die, "task", 1, LARGE).result() == LARGE
    assert runs("task") == 2


def test_only_the_task_that_kills_fails() -> None:
    for retries in 0, 2:
        with pool_of(1, max_retries=retries) as pool:
            bad = pool.submit(die, f"bad{retries}", 99)
            good = [pool.submit(count, f"{retries}-{n}") for n in range(6)]
            assert type(bad.exception()) is WorkerDied
            assert [future.result() for future in good] == [1] * 6
            assert pool.submit(abs, -1).result() == 1
        assert runs(f"bad{retries}") == retries + 1


def test_an_idle_workers_death_is_logged_and_costs_no_attempt() -> None:
    with pool_of(1, max_retries=0) as pool:
        pid = pool.submit(os.getpid).result()
        with TestCase().assertLogs("mea_channel.futures") as logs:
            os.kill(pid, signal.SIGKILL)
            until(lambda: logs.output)
        assert f"{pid} ended with exit code -9" in logs.output[0]
        assert pool.submit(os.getpid).result() != pid


def die_in_first_ack() -> None:
    def ack(*args: object) -> None:
        die("ack", 1)
        real(*args)

    real, mea.Receiver.ack = mea.Receiver.ack, ack


def test_a_death_after_the_reply_repeats_nothing() -> None:
    with pool_of(1, initializer=die_in_first_ack, max_retries=0) as pool:
        assert pool.submit(count, "first").result() == 1
        assert pool.submit(count, "second").result() == 1
    assert (runs("first"), runs("ack")) == (1, 3)


def fork_and_die() -> None:
    if not runs("task") and not os.fork():
        hold("child")
        os._exit(0)
    die("task", 1)


def test_a_tasks_child_does_not_hide_a_death() -> None:
    with pool_of(1) as pool:
        pool.submit(fork_and_die).result(PATIENCE / 2)
        count("go")


def fork_and_return() -> str:
    if child := os.fork():
        os.waitpid(child, 0)
    return "parent" if child else "child"


def test_a_tasks_child_gives_no_result() -> None:
    with pool_of(1) as pool:
        assert pool.submit(fork_and_return).result() == "parent"


def test_an_endpoint_argument_survives_a_retry() -> None:
    def check() -> None:  # Passing descriptors leaves a thread behind.
        tx, rx = mea.channel()
        with pool_of(1) as pool:
            pool.submit(die, "task", 1, tx).result().send(b"same")
        assert rx.recv(0) == b"same"

    in_process(check)


def test_random_kills_lose_and_repeat_no_result() -> None:
    seed = int(os.environ.get("MEA_SEED") or random.randrange(2**32))
    print(f"# MEA_SEED={seed}", flush=True)
    chance, seen, futures = random.Random(seed), [], []
    with pool_of(3, max_retries=999) as pool:
        for _ in range(100 if THOROUGH else 8):
            for _ in range(20):
                size = chance.choice([1, 1, 1, len(LARGE)])
                futures.append(pool.submit(max, (len(futures), LARGE[:size]),
                                           ()))
                futures[-1].add_done_callback(seen.append)
            futures[-chance.randint(8, 20)].result()
            for worker in list(pool._processes.values())[:1]:
                worker.kill()
    assert [f.result()[0] for f in futures] == list(range(len(futures)))
    assert len(seen) == len(futures)


def test_workers_that_cannot_start_break_the_pool() -> None:
    with pool_of(1, initializer=die, initargs=("once", 1)) as pool:
        assert pool.submit(abs, -1).result() == 1
    with pool_of(1, initializer=die, initargs=("always", 99)) as pool:
        assert type(pool.submit(abs, 1).exception()) is BrokenProcessPool
        raises(BrokenProcessPool, pool.submit, abs, 1)


class Unreadable:
    def __reduce__(self) -> tuple:
        return int, ("unreadable",)


def test_pickling_errors_fail_one_future() -> None:
    with pool_of(1, max_retries=0) as pool:
        for future in pool.submit(id, Unreadable()), pool.submit(Unreadable):
            assert type(future.exception()) is BrokenProcessPool
            assert "'unreadable'" in str(future.exception().__cause__)
        raises(TypeError, pool.submit(id, sys.stdin).result)
        assert pool.submit(abs, -1).result() == 1


def test_waiting_tasks_can_be_cancelled() -> None:
    with pool_of(1) as pool:
        futures = [pool.submit(hold, str(n)) for n in range(5)]
        until(lambda: runs("0") and futures[2].running())
        assert [f.cancel() for f in futures[:4]] == [False] * 3 + [True]
        count("go")
        assert not wait(futures, PATIENCE).not_done
    assert [runs(str(n)) for n in range(5)] == [1, 1, 1, 0, 1]


def test_a_shutdown_cancels_no_task_that_has_a_free_worker() -> None:
    stalled, resume = threading.Event(), threading.Event()

    def stall_the_pools_thread(_) -> None:
        stalled.set()
        resume.wait(PATIENCE)

    with pool_of(2) as pool:
        pool.submit(hold, "first").add_done_callback(stall_the_pools_thread)
        count("go")
        assert stalled.wait(PATIENCE)
        futures = [pool.submit(abs, -n) for n in range(4)]
        pool.shutdown(wait=False, cancel_futures=True)
        resume.set()
    assert [f.cancelled() for f in futures] == [False, False, True, True]
    assert [f.result() for f in futures[:2]] == [0, 1]


def test_stopping_the_workers_retries_nothing() -> None:
    for stop in "terminate_workers", "kill_workers":
        with pool_of(1) as pool:
            futures = [pool.submit(hold, stop) for _ in range(4)]
            until(lambda: runs(stop))
            getattr(pool, stop)()
        assert type(futures[0].exception()) is BrokenProcessPool
        assert futures[3].cancelled() and runs(stop) == 1


def test_a_worker_that_ignores_sigterm_can_be_killed() -> None:
    with pool_of(1, initializer=signal.signal,
                 initargs=(signal.SIGTERM, signal.SIG_IGN)) as pool:
        future = pool.submit(hog)
        until(lambda: runs("hog"))
        pool.terminate_workers()
        assert type(future.exception()) is BrokenProcessPool
        until(lambda: not pool._pool.crew._workers)  # It waits for the end.
        pool.kill_workers()


def test_a_task_that_never_starts_keeps_no_descriptor() -> None:
    def check() -> None:
        tx, rx = mea.channel()
        with pool_of(1) as pool:
            for bad in (lambda: 0), Unloadable():
                assert pool.submit(print, tx, bad, tx.clone()).exception()
            pool.submit(hog)
            behind = pool.submit(print, tx)
            until(lambda: runs("hog") and pool._pool._calls.stat().sent == 3)
            pool.kill_workers()
        assert behind.exception()
        tx.close()
        gc.collect()
        raises(mea.EndOfChannel, rx.recv, PATIENCE / 2)

    in_process(check)


def test_a_result_that_cannot_be_pickled_keeps_no_descriptor() -> None:
    def check() -> None:
        with pool_of(1) as pool:
            pool.submit(abs, 1).result()  # The worker inherits no sender.
            tx, rx = mea.channel()
            with tx:
                assert pool.submit(with_a_lambda, tx).exception()
            pool.submit(gc.collect).result()
            raises(mea.EndOfChannel, rx.recv, PATIENCE / 2)

    in_process(check)


def test_sizes_around_max_size_and_nothing_is_left() -> None:
    def check() -> None:
        before = os.listdir("/proc/self/fd")
        sizes = [*range(65536 - 100, 65536, 7), 3 << 20]
        with pool_of(2) as pool:
            assert list(map(len, pool.map(bytes, map(bytes, sizes)))) == sizes
        assert not multiprocessing.active_children()
        assert os.listdir("/proc/self/fd") == before

    in_process(check)


def test_with_little_of_the_quota_of_attachments() -> None:
    def check() -> None:
        os.setuid(ALICE)
        tx, rx = mea.channel(mea.Config(capacity="unbounded",
                                        attachments=True))
        memfd = mea._libmea.memfd_create()
        for _ in range(mea.info().user_fds - 1):
            tx.send(b"x", fds=[memfd])
        with pool_of(2) as pool:
            assert list(pool.map(bytes, [LARGE] * 8)) == [LARGE] * 8
        assert mea.info().used_fds == rx.stat().depth

        tx.send(b"the last", fds=[memfd])
        mea._pool.PATIENCE = 0.05
        with pool_of(1) as pool:
            raises(mea.QuotaExceeded, pool.submit(len, LARGE).result)
            assert pool.submit(bytes, 200_000).result() == bytes(200_000)

    import multiprocessing.popen_fork  # noqa: F401, while it can be read
    in_process(check)


def test_many_tasks() -> None:
    number, value = (1500, LARGE) if THOROUGH else (200, b"small")
    with pool_of(2) as pool:
        assert sum(pool.map(len, [value] * number)) == number * len(value)


def test_a_forked_child_leaves_the_pool_alone() -> None:
    def child() -> None:
        raises(RuntimeError, pool.submit, abs, 1)
        pool.shutdown()

    with pool_of(1) as pool:
        pid = pool.submit(os.getpid).result()
        in_process(child)
        assert pool.submit(os.getpid).result() == pid


def test_exit_waits_for_tasks_and_their_retries() -> None:
    def parent() -> None:
        global kept
        kept = pool_of(1)
        kept.submit(die, "task", 1)

    in_process(parent)
    assert runs("task") == 2


def test_a_worker_that_starts_at_exit_knows_the_script() -> None:
    Path("script.py").write_text("""
import multiprocessing, os, threading
from mea_channel.futures import ProcessPoolExecutor

def task():
    if not os.path.exists("tried"):
        open("tried", "w").close()
        open("ended").read()
        os._exit(1)
    print("done", flush=True)

if __name__ == "__main__":
    os.mkfifo("ended")
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    pool.submit(task)
    threading._register_atexit(lambda: open("ended", "w").close())
""")
    assert subprocess.check_output(
        [sys.executable, "script.py"],
        env=os.environ | {"PYTHONPATH": sys.path[0]}) == b"done\n"


def test_ctrl_c_reaches_the_task_and_the_pool_goes_on() -> None:
    with pool_of(2, max_retries=0) as pool:
        held = pool.submit(hold, "held")
        until(lambda: runs("held"))
        pool.submit(abs, 1).result()
        old = set(pool._processes)
        # Python misses a signal that comes just before a blocking call.
        until(lambda: pool._pool._calls.stat().waiting_receivers == 1)
        for pid in old:
            os.kill(pid, signal.SIGINT)
        assert type(held.exception()) is KeyboardInterrupt
        until(lambda: set(pool._processes) - old)  # The idle one has left.
        assert pool.submit(abs, -1).result() == 1


def test_no_worker_outlives_a_killed_parent(method: str = "fork") -> None:
    def parent() -> None:
        pool = pool_of(2, method)
        pool.submit(hog)
        pool.submit(abs, 1).result()
        if not os.fork():  # A bystander, which inherits every descriptor
            hold("bystander")
            os._exit(0)
        Path("pids").write_text(" ".join(map(str, pool._processes)))
        time.sleep(PATIENCE)

    process = FORK.Process(target=parent)
    process.start()
    until(lambda: runs("pids") and runs("hog"))
    pids = list(map(int, Path("pids").read_text().split()))
    ends = list(map(mea._libmea.pidfd_open, pids))
    process.kill()
    try:
        assert len(ends) == 2
        for end in ends:
            assert select.select([end], [], [], PATIENCE / 2)[0]
    finally:
        count("go")
        for pid, end in zip(pids, ends):
            if not select.select([end], [], [], 0)[0]:
                os.kill(pid, signal.SIGKILL)
            os.close(end)
        process.join()


if __name__ == "__main__":
    others = [(test_a_killed_workers_task_runs_again, "forkserver")]
    if THOROUGH:
        others += [(test_a_killed_workers_task_runs_again, "spawn"),
                   (test_no_worker_outlives_a_killed_parent, "spawn"),
                   (test_no_worker_outlives_a_killed_parent, "forkserver")]
    # Each in a process of its own, with which its fork server ends
    main(globals() | {
        f"{test.__name__}_under_{method}":
        partial(in_process, partial(test, method)) for test, method in others})
