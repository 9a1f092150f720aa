#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""mea_channel.sync among processes: kills, names, start methods, each kind.

Starting Python is slow, so spawn is tested only with MEA_THOROUGH.
"""

import ctypes
import gc
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from functools import partial
from unittest import TestCase

from support.cli import ALICE, BUILD, PATIENCE, main, until

sys.path.insert(0, str(BUILD.resolve() / "python"))
import mea_channel as mea  # noqa: E402
from mea_channel import sync  # noqa: E402

FORK = multiprocessing.get_context("fork")
IN_CREATE = 0x100
raises = TestCase().assertRaises
says = TestCase().assertRaisesRegex


def child(action: Callable[[], object]) -> multiprocessing.Process:
    process = FORK.Process(target=action, daemon=True)
    process.start()
    return process


def succeeds(*processes: multiprocessing.Process) -> None:
    for process in processes:
        process.join()
        assert process.exitcode == 0


def holder(take: Callable[[], object]) -> multiprocessing.Process:
    """A child that has called this, and now waits to be killed."""
    taken = sync.Event()
    process = child(lambda: (take(), taken.set(), signal.pause()))
    assert taken.wait(PATIENCE)
    return process


def kill(process: multiprocessing.Process) -> None:
    process.kill()
    process.join()


def waiters(member: sync.Member, count: int) -> None:
    until(lambda: member.stat().waiters == count)


def test_a_dead_holders_lock_passes_on_and_says_so() -> None:
    for lock in sync.Lock(), sync.RLock(), sync.Condition():
        victim = holder(lock.acquire)
        assert not lock.acquire(False) and not lock.abandoned
        raises(mea.NotHeld, lock.release)
        kill(victim)
        with lock:
            assert lock.abandoned
        with lock:
            assert not lock.abandoned


def test_closing_in_the_block_leaves_it_abandoned() -> None:
    def give_up() -> None:
        with lock:
            lock.close()

    lock = sync.Lock()
    succeeds(child(give_up))
    assert lock.abandoned and not lock.locked()


def test_timeouts_are_multiprocessings() -> None:
    lock = sync.Lock()
    assert lock.acquire(timeout=1e100)
    assert not lock.acquire(timeout=-1) and not lock.acquire(True, 0.01)
    assert not lock.acquire(block=False, timeout=1000)
    raises(TypeError, lock.acquire, timeout="1")
    assert not sync.Event().wait(-1)
    with (condition := sync.Condition(sync.Lock())):
        assert not condition.wait(0)
    raises(mea.NotHeld, condition.wait)
    raises(mea.NotHeld, condition.notify)
    os.set_blocking(lock.fileno(), False)
    raises(mea.WouldBlock, lock.__enter__)


def test_a_child_does_not_own_its_parents_rlock() -> None:
    def check() -> None:
        assert not lock.acquire(False)
        raises(mea.NotHeld, lock.release)

    with (lock := sync.RLock()):
        succeeds(child(check))


def test_a_named_rlock_recurses_until_its_last_copy_closes() -> None:
    first, second = sync.RLock(name="db"), sync.RLock(name="db")
    assert first.acquire(False) and second.acquire(False)
    first.close()
    raises(OSError, first.acquire)
    second.close()
    victim = holder(sync.RLock(name="db").acquire)
    assert not sync.RLock(name="db").acquire(False)
    kill(victim)


def test_garbage_collection_ends_no_hold_and_leaks_nothing() -> None:
    sync.Lock(name="db").acquire()
    gc.collect()
    assert sync.stat("db").exclusive
    for _ in range(3):
        assert not sync.Lock(name="db").acquire(False)
    assert sync.stat("db").members == 1
    sync.Lock(name="db").release()
    stat = sync.stat("db")
    assert (stat.members, stat.abandoned, stat.exclusive) == (0, 0, False)


def test_only_a_bounded_semaphore_recovers() -> None:
    bounded, plain = sync.BoundedSemaphore(3), sync.Semaphore(3)
    victim = holder(lambda: (bounded.permits(2).acquire(), plain.acquire()))
    raises(ValueError, bounded.release)
    assert not bounded.permits(2).acquire(False)
    kill(victim)
    assert (bounded.get_value(), plain.get_value()) == (3, 2)
    succeeds(child(lambda: plain.release(5)))
    assert plain.get_value() == 7


def test_a_dead_waiter_takes_no_notification() -> None:
    def wait() -> None:
        with condition:
            assert condition.wait(PATIENCE)

    condition = sync.Condition()
    first = child(wait)
    waiters(condition.lock, 1)
    second = child(wait)
    waiters(condition.lock, 2)
    with condition:
        condition.notify()
        kill(first)
    succeeds(second)


def test_conditions_on_one_lock_are_apart() -> None:
    def wait() -> None:
        with one:
            one.wait()

    lock = sync.Lock()
    one, other = sync.Condition(lock), sync.Condition(lock)
    waiter = child(wait)
    waiters(lock, 1)
    with lock:
        other.notify_all()
        assert lock.stat().waiter_list[0].on_condition
        one.notify()
    succeeds(waiter)
    says(ValueError, "number", sync.Condition, sync.Lock(name="db"))
    raises(TypeError, sync.Condition, threading.Lock())


def test_a_death_breaks_a_barrier() -> None:
    barrier = sync.Barrier(3)
    victim = child(barrier.wait)
    other = child(lambda: raises(sync.BrokenBarrierError, barrier.wait))
    waiters(barrier, 2)
    kill(victim)
    succeeds(other)
    barrier.reset()
    succeeds(child(lambda: (barrier.join(), barrier.leave())))
    assert not barrier.broken
    kill(holder(barrier.join))
    assert barrier.broken


def test_an_action_that_fails_or_dies_breaks_a_barrier() -> None:
    barrier = sync.Barrier(2, lambda: 1 / 0)
    other = child(lambda: raises(sync.BrokenBarrierError, barrier.wait))
    waiters(barrier, 1)
    raises(ZeroDivisionError, barrier.wait)
    succeeds(other)

    barrier = sync.Barrier(2, partial(signal.raise_signal, signal.SIGKILL))
    other = child(lambda: raises(sync.BrokenBarrierError, barrier.wait))
    waiters(barrier, 1)
    child(barrier.wait).join()
    succeeds(other)


def test_nobody_passes_before_the_action_with_callers_to_spare() -> None:
    acting, go, passed = sync.Semaphore(0), sync.Semaphore(0), sync.Latch(4)
    barrier = sync.Barrier(2, lambda: (acting.release(), go.acquire()))
    parties = [child(lambda: (barrier.wait(), passed.count_down()))
               for _ in range(4)]
    until(lambda: barrier.stat().held == 4)
    for left in 4, 2:
        assert acting.acquire(timeout=PATIENCE)
        until(lambda: passed.count == left and barrier.n_waiting == 1)
        go.release()
    succeeds(*parties)


def test_a_reset_lets_those_it_ended_wait_again() -> None:
    def slow_abort() -> None:
        abort()
        until(lambda: barrier._resetting.stat().waiters)

    barrier = sync.Barrier(2)
    other = child(lambda: (raises(sync.BrokenBarrierError, barrier.wait),
                           barrier.wait()))
    waiters(barrier, 1)
    abort, barrier.abort = barrier.abort, slow_abort
    barrier.reset()
    barrier.wait(PATIENCE)
    succeeds(other)


def use_all(lock, recursive, plain, bounded, condition, event,
            barrier) -> None:
    assert not os.get_inheritable(lock.fileno())
    with condition:
        plain.release()
        assert condition.wait(PATIENCE)
    barrier.wait()
    for each in lock, recursive, recursive, bounded:
        each.acquire()
    event.set()
    signal.pause()


def under(method: str) -> None:
    lock, recursive, plain, bounded, condition, event, barrier = everything = (
        sync.Lock(), sync.RLock(), sync.Semaphore(0), sync.BoundedSemaphore(),
        sync.Condition(sync.Lock()), sync.Event(), sync.Barrier(2, os.getpid))
    process = multiprocessing.get_context(method).Process(target=use_all,
                                                          args=everything)
    process.start()
    plain.acquire()
    with condition:
        condition.notify()
    barrier.wait()
    event.wait()
    held = lock, recursive, bounded
    assert not any(each.acquire(False) for each in held)
    process.kill()
    assert all(each.acquire(timeout=PATIENCE) for each in held)
    assert lock.abandoned and recursive.abandoned
    process.join()


def isolated(action: Callable[[], object]) -> None:
    """In a child, which takes multiprocessing's servers with it as it ends."""
    process = FORK.Process(target=action)
    process.start()
    succeeds(process)


def test_through_a_pipe() -> None:
    def check() -> None:
        ours, theirs = FORK.Pipe()
        other = child(lambda: theirs.recv().acquire())
        lock = sync.RWLock()
        ours.send(lock.write())
        succeeds(other)
        assert lock.abandoned

    isolated(check)


def test_names() -> None:
    raises(FileNotFoundError, sync.Lock.open, "db")
    permits = sync.BoundedSemaphore(2, name="db", mode=0o644)
    assert sync.BoundedSemaphore(9, name="db").get_value() == 2
    says(mea.WrongKind, "semaphore, not mutex.*db", sync.Lock, name="db")
    raises(PermissionError, sync.Semaphore.open("db", "r").acquire)
    raises(PermissionError, permits.clone(control=False).add, 1)
    says(mea.NotAChannel, "sync.stat", mea.stat, "db")
    says(mea.NotEmpty, "object is open", mea.unlink, "db")
    permits.close()
    assert mea.unlink("db") == 0
    mea.create("jobs")
    raises(mea.WrongKind, sync.Lock, name="jobs")
    raises(mea.WrongKind, sync.stat, "jobs")
    raises(mea.WrongKind, sync.Lock.from_fd, 1)
    sync.Barrier(2, name="step")
    says(ValueError, "2 parties", sync.Barrier, 3, name="step")


def test_many_create_one_name_at_once() -> None:
    def create() -> None:
        os.setuid(ALICE)
        for round in range(4):
            start.wait()
            sync.Barrier(4, name=f"race{round}").wait(PATIENCE)

    start = sync.Barrier(4)
    succeeds(*(child(create) for _ in range(4)))


def test_a_node_that_is_not_yet_its_owners_is_waited_for() -> None:
    """Woken by the new node, one opener takes the CPU from devtmpfs."""
    def open_at_once(cpu: int) -> None:
        os.sched_setaffinity(0, {cpu})
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))
        os.setuid(ALICE)
        libc = ctypes.CDLL(None)
        events = libc.inotify_init()
        assert libc.inotify_add_watch(events, b"/dev/mea/user/%d" % ALICE,
                                      IN_CREATE) > 0
        watching.count_down()
        os.read(events, 256)
        assert sync.Latch(2, name="new").count == 1

    def create() -> None:
        os.setuid(ALICE)
        assert watching.wait(PATIENCE)
        sync.Latch(1, name="new")

    cpus = os.sched_getaffinity(0)
    watching = sync.Latch(len(cpus))
    succeeds(child(lambda: (os.setuid(ALICE), sync.Lock(name="neighbour"))))
    succeeds(child(create), *(child(partial(open_at_once, n)) for n in cpus))


def test_a_denied_name_gets_no_private_twin() -> None:
    def try_it() -> None:
        os.setuid(ALICE)
        says(PermissionError, "denied: 'roots'", sync.Lock, name="roots")
        assert mea.path("roots") == "/dev/mea/roots"

    sync.Lock(name="roots")
    succeeds(child(try_it))


def test_rwlock() -> None:
    lock = sync.RWLock(max_readers=2)
    victim = holder(lock.write().acquire)
    (party,) = lock.stat().holder_list
    assert (party.pid, party.shared, party.key) == (victim.pid, False, None)
    kill(victim)
    with lock.read(), lock.read():
        assert lock.abandoned and not lock.read().acquire(False)
        raises(mea.NotHeld, lock.downgrade)
    with lock.write():
        lock.downgrade()
        assert lock.stat().holder_list[0].shared
    assert not lock.abandoned and lock.stat().held == 0


def test_pools() -> None:
    for pool in sync.BoundedSemaphore(2), sync.Admission(2), sync.JobServer(2):
        with pool:
            assert pool.remove_free(5) == 1
            pool.remove(1)
            assert pool.stat().shortfall == 1
        pool.add(3)
        assert pool.get_value() == 3
        pool.set_permits(1)
        kill(holder(pool.acquire))
        assert pool.get_value() == 1
    gate = sync.Admission(1)
    with gate.key("tenant"):
        assert gate.stat().holder_list[0].key == b"tenant"
        raises(mea.NotHeld, gate.key(b"").release)
    raises(ValueError, gate.key, bytes(256))


def test_latch_waitgroup_and_shutdown() -> None:
    latch = sync.Latch(3)
    assert latch.count_down(2) == 1 and not latch.wait(0.01)
    assert latch.count_down(2) == 0 and latch.wait(0)
    latch.reset()
    observer = latch.clone(take_part=False, control=False)
    latch.close()
    raises(mea.Closed, observer.wait)

    group, stop = sync.WaitGroup(), sync.Shutdown()
    raises(TypeError, group.__enter__)
    with group.join() as participant, stop.join() as part:
        says(mea.Error, "itself", participant.wait)
        worker = child(part.wait)
    assert not (group.wait(0) or stop.wait_done(0) or stop.signalled)
    stop.signal()
    assert stop.signalled and stop.wait_done() and group.wait()
    succeeds(worker)


def test_once() -> None:
    once = sync.Once(max_size=4)
    victim = holder(lambda: globals().update(lead=once.begin("k")))
    raises(mea.WouldBlock, once.begin, "k", 0)
    raises(mea.Timeout, once.wait, "k", 0.01)
    kill(victim)
    raises(ZeroDivisionError, once.compute, "k", lambda: 1 / 0)
    raises(mea.BadSize, once.compute, "k", lambda: b"large")
    assert isinstance(once.begin("k", 0), sync.Lead)  # and dropped
    assert once.get("k") is None and not once.stat().held
    assert once.compute("k", lambda: b"v") == once.compute("k", None) == b"v"
    with once.begin() as lead:
        lead.finish(b"")
        raises(mea.NotHeld, lead.finish, b"")
    assert once.get() == b"" and list(once.keys()) == [b"", b"k"]
    assert once.forget("k") and not once.forget("k")
    raises(mea.BadConfig, sync.Once, max_bytes=1)


def test_singleflight() -> None:
    flight = sync.SingleFlight()
    with flight.begin("k") as lead:
        other = child(lambda: sys.exit(flight.compute("k", None) != b"v"))
        waiters(flight, 1)
        lead.finish(b"v")
    succeeds(other)
    assert flight.compute("k", lambda: b"new") == b"new"


def test_cell() -> None:
    cell = sync.Cell(max_size=4)
    assert cell.load_versioned() == (None, 0)
    cell.store(bytearray())
    assert cell.swap(b"a") == b"" and cell.load() == b"a"
    raises(mea.Stale, cell.swap, b"b", if_version=0)
    raises(mea.BadSize, cell.store, b"large")
    assert cell.swap(None, if_version=2) == b"a"
    assert cell.load_versioned() == (None, 3)


def test_the_relay() -> None:
    ack = mea.Config(ack=True)
    jobs, out = mea.create("in", ack).sender(), mea.create("out", ack)
    kill(holder(sync.Lock(name="lock").acquire))
    jobs.send_batch([b"a", b"b"])
    jobs.shutdown()
    assert subprocess.check_output(
        [BUILD / "relay/python", "in", "out", "lock"],
        input=b"\n\n") == b"ready\n1 1 a\n1 0 b\n"
    assert out.receiver().recv(0) == b"a python"


if __name__ == "__main__":
    methods = ["fork", "forkserver"]
    if os.environ.get("MEA_THOROUGH"):
        methods.append("spawn")
    main(globals() | {f"test_under_{method}":
                      partial(isolated, partial(under, method))
                      for method in methods})
