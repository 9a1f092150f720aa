#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The Python package's locks and other objects under asyncio."""

import asyncio
import errno
import os
import random
import resource
import sys
from collections.abc import Callable, Coroutine
from functools import partial
from unittest import TestCase

from support.cli import BUILD, main

sys.path.insert(0, str(BUILD.resolve() / "python"))
import mea_channel as mea  # noqa: E402
from mea_channel import aio, sync  # noqa: E402

THOROUGH = bool(os.environ.get("MEA_THOROUGH"))
# More tasks than the process may have descriptors
FILES, TASKS = 100, 2000 if THOROUGH else 120
raises = TestCase().assertRaises


async def started(*coroutines: Coroutine) -> list[asyncio.Task]:
    tasks = [asyncio.create_task(each) for each in coroutines]
    await asyncio.sleep(0)
    return tasks


async def cancel(task: asyncio.Task) -> None:
    task.cancel()
    with raises(asyncio.CancelledError):
        await task


async def test_a_grant_that_meets_a_cancellation_goes_to_the_next() -> None:
    for lock in (aio.Lock(sync.Lock()), aio.Semaphore(sync.Semaphore()),
                 aio.Semaphore(sync.BoundedSemaphore(2)).permits(2),
                 aio.RWLock(sync.RWLock()).write(),
                 aio.Admission(sync.Admission(1)).key("a"),
                 aio.JobServer(sync.JobServer(1))):
        await lock.acquire()
        first, second = await started(lock.acquire(), lock.acquire())
        lock.release()
        await cancel(first)
        await second
        (third,) = await started(lock.acquire())
        assert not third.done()
        await cancel(third)
        lock.release()
        async with lock:
            pass


async def test_a_cancelled_grant_leaves_a_lock_abandoned() -> None:
    lock, held, go = aio.Lock(sync.Lock()), sync.Event(), sync.Event()
    if not (child := os.fork()):
        lock.sync.acquire()
        held.set()
        go.wait()
        os._exit(0)
    held.wait()
    (task,) = await started(lock.acquire())
    go.set()
    os.waitpid(child, 0)
    assert lock.locked()
    await cancel(task)
    assert lock.abandoned and not lock.locked()


async def test_an_abandoned_block_leaves_the_next_task_alone() -> None:
    rwlock = aio.RWLock(sync.RWLock())
    for lock in aio.Lock(sync.Lock()), aio.Condition(sync.Condition()), rwlock:
        claim = rwlock.write() if lock is rwlock else lock
        raises(mea.NotHeld, lock.abandon)
        async with claim:
            (other,) = await started(claim.acquire())
            await asyncio.to_thread(lock.abandon)
            await other
        assert lock.abandoned
        claim.release()
        async with claim:
            lock.abandon()
        async with claim:
            assert lock.abandoned
        assert not lock.abandoned


async def test_a_wait_in_another_task_keeps_the_blocks_hold() -> None:
    async with (condition := aio.Condition(sync.Condition())):
        condition.abandon()
    async with condition:
        await cancel(*await started(condition.wait()))
    assert not condition.sync.lock.locked()


async def test_many_tasks_with_random_cancellations() -> None:
    async def use(number: int) -> None:
        async with lock:
            order.append(number)
            await asyncio.sleep(0)
            assert order[-1] == number
            chance.choice(tasks[number:][:3]).cancel()

    seed = int(os.environ.get("MEA_SEED") or random.randrange(2**32))
    print(f"# MEA_SEED={seed}", flush=True)
    chance, lock, order = random.Random(seed), aio.Lock(sync.Lock()), []
    tasks = [asyncio.create_task(use(number)) for number in range(TASKS)]
    await asyncio.wait(tasks)
    assert all(task.cancelled() or not task.exception() for task in tasks)
    assert len(order) >= TASKS // 2 and order == sorted(order)
    stat = lock.sync.stat()
    assert (stat.held, stat.waiters, stat.members) == (0, 0, 1)


async def test_readers_and_writers_keep_their_order() -> None:
    lock = aio.RWLock(sync.RWLock())
    first, second, writer, last = await started(*(
        claim.acquire()
        for claim in (lock.read(), lock.read(), lock.write(), lock.read())))
    assert first.done() and second.done() and not last.done()
    await cancel(writer)
    await last


async def test_every_task_sees_an_event_that_is_cleared_at_once() -> None:
    event = aio.Event(sync.Event())
    first, *tasks = await started(*(event.wait() for _ in range(TASKS)))
    await cancel(first)
    event.set()
    event.clear()
    with raises(TimeoutError):  # It came too late for that one.
        async with asyncio.timeout(0.05):
            await event.wait()
    assert all(await asyncio.gather(*tasks))


async def test_latch_waitgroup_and_shutdown() -> None:
    latch, group = aio.Latch(sync.Latch(1)), aio.WaitGroup(sync.WaitGroup())
    stop = aio.Shutdown(sync.Shutdown())
    with group.sync.join() as participant, stop.sync.join():
        with raises(mea.Error):
            await aio.WaitGroup(participant).wait()
        tasks = await started(latch.wait(), stop.wait(), group.wait(),
                              stop.wait_done())
        latch.sync.count_down()
        stop.sync.signal()
        await asyncio.gather(*tasks[:2])
        assert not tasks[2].done() and not tasks[3].done()
    await asyncio.gather(*tasks)

    latch.sync.reset()
    observer = aio.Latch(latch.sync.clone(take_part=False))
    tasks = await started(observer.wait(), observer.wait())
    latch.close()
    await asyncio.wait(tasks)
    assert [type(task.exception()) for task in tasks] == [mea.Closed] * 2


async def test_close_ends_every_wait_and_the_hold() -> None:
    lock, event = aio.Lock(sync.Lock()), aio.Event(sync.Event())
    await lock.acquire()
    tasks = await started(*(lock.acquire() for _ in range(70)),
                          event.wait(), event.wait())
    await asyncio.to_thread(lock.close)
    event.close()
    await asyncio.wait(tasks)
    assert {task.exception().errno for task in tasks} == {errno.EBADF}


async def test_a_cancelled_condition_ends_holding_the_lock() -> None:
    async def wait() -> None:
        async with condition:
            await condition.wait()

    condition = aio.Condition(sync.Condition())
    first, second = await started(wait(), wait())
    async with condition:
        condition.notify()
        for _ in range(2):
            first.cancel()
            await asyncio.sleep(0)
        assert not first.done()
    await second
    await cancel(first)
    assert not condition.sync.lock.locked()
    raises(mea.NotHeld, condition.notify)


async def test_many_consumers_of_a_condition() -> None:
    async def consume() -> None:
        async with condition:
            await condition.wait_for(lambda: items)
            items.pop()

    condition, items = aio.Condition(sync.Condition()), []
    resource.setrlimit(resource.RLIMIT_NOFILE, (150, LIMITS[1]))
    tasks = await started(*(consume() for _ in range(max(TASKS, 160))))
    async with condition:
        items += tasks
        condition.notify(len(items))
    await asyncio.gather(*tasks)
    assert not items


async def test_barrier() -> None:
    rounds = []
    for action in None, lambda: rounds.append(1):
        barrier = aio.Barrier(sync.Barrier(3, action))
        (task,) = await started(barrier.wait())
        await cancel(task)
        places = await asyncio.gather(*(barrier.wait() for _ in range(9)))
        assert sorted(places) == [0, 0, 0, 1, 1, 1, 2, 2, 2]
        (task,) = await started(barrier.wait())
        await barrier.reset()
        with raises(sync.BrokenBarrierError):
            await task
        assert not barrier.sync.broken and not barrier.sync.stat().held
    assert len(rounds) == 3
    barrier = aio.Barrier(sync.Barrier(2, timeout=0.01))
    with raises(sync.BrokenBarrierError):
        await barrier.wait()
    assert barrier.sync.broken


async def test_cancelling_before_the_action_breaks_the_barrier() -> None:
    barrier = aio.Barrier(sync.Barrier(2, lambda: None))
    first, second = await started(barrier.wait(), barrier.wait())
    await cancel(first)
    assert barrier.sync.broken
    with raises(sync.BrokenBarrierError):
        await second


async def test_many_keys_of_an_admission_take_turns() -> None:
    def claim(key: str | None):
        return gate.key(key) if key else gate

    async def use(key: str | None) -> None:
        async with claim(key):
            order.append(key)

    async def first_of(greedy: str | None, keys: list) -> str | None:
        order.clear()
        async with claim(greedy):
            async with claim(greedy):
                tasks = await started(*map(use, keys))
            await asyncio.gather(*tasks)
        return order[0]

    gate, order = aio.Admission(sync.Admission(2)), []
    assert await first_of("a", list(map(str, range(TASKS)))) == "0"
    for key in "greedy", None:
        assert await first_of(key, [key] * TASKS + ["modest"]) == "modest"


async def test_nobody_who_comes_after_forget_gets_the_old_value() -> None:
    for table in aio.Once(sync.Once()), aio.SingleFlight(sync.SingleFlight()):
        old = await table.begin("k")
        (early,) = await started(table.begin("k"))
        table.sync.forget("k")
        new = await table.begin("k")
        (late,) = await started(table.begin("k"))
        old.finish(b"old")
        new.finish(b"new")
        assert (await early, await late) == (b"old", b"new")


async def test_one_task_computes_for_all_after_cancellations() -> None:
    async def compute() -> bytes:
        calls.append(1)
        if len(calls) == 1:
            await asyncio.Future()
        return b"value"

    for table in aio.Once(sync.Once()), aio.SingleFlight(sync.SingleFlight()):
        calls = []
        leader, heir, *tasks = await started(
            *(table.compute("k", compute) for _ in range(TASKS)),
            table.wait("k"))
        await cancel(leader)
        await cancel(heir)
        assert set(await asyncio.gather(*tasks)) == {b"value"}
        assert len(calls) == 2

        with await table.begin("other"):
            (task,) = await started(table.begin("other"))
        await cancel(task)
        assert table.sync.stat().held == 0


def run(test: Callable[[], Coroutine]) -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (FILES, LIMITS[1]))
    asyncio.run(test())


LIMITS = resource.getrlimit(resource.RLIMIT_NOFILE)
main({name: partial(run, test) for name, test in globals().items()
      if name.startswith("test_")})
