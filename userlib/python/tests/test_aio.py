# SPDX-License-Identifier: MIT
"""asyncio, above all what cancelling does."""

import asyncio
import functools
import os
import random
import unittest
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

import mea_channel as mea
from mea_channel import Config, aio

RENDEZVOUS = Config(capacity="rendezvous")


def pair(config: Config | str) -> tuple[aio.Sender, aio.Receiver]:
    tx, rx = mea.channel(config)
    return aio.Sender(tx), aio.Receiver(rx)


def in_loop(test: Callable[[Any], Coroutine[Any, Any, None]],
            ) -> Callable[[Any], None]:
    return functools.wraps(test)(lambda self: asyncio.run(test(self)))


async def started(call: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
    """Return a task that has run up to its first wait."""
    task = asyncio.create_task(call)
    await asyncio.sleep(0)
    return task


class Tasks(unittest.TestCase):
    async def assertFails(self, error: type[BaseException],
                          call: Awaitable[object]) -> None:
        with self.assertRaises(error):
            await call

    @in_loop
    async def test_tasks_share_both_ends(self) -> None:
        async def collect() -> list[bytes]:
            return [data async for data in rx]

        sent = [b"%02d" % n for n in range(10)]
        for config in Config(capacity=1), RENDEZVOUS:
            tx, rx = pair(config)
            readers = asyncio.gather(collect(), collect())
            async with tx:
                seqs = await asyncio.gather(*map(tx.send, sent))
            self.assertEqual(sorted(seqs), list(range(10)))
            self.assertEqual(sorted(sum(await readers, [])), sent)

    @in_loop
    async def test_batches_lag_and_peek(self) -> None:
        tx, rx = pair(Config("broadcast-overflow", 2))
        self.assertEqual(await tx.send_batch([b"a", b"b", b"c"]), 3)
        await self.assertFails(mea.Lagged, rx.recv())
        self.assertEqual(await rx.peek(), b"b")
        self.assertEqual([m.data for m in await rx.recv_batch()], [b"b", b"c"])

    @in_loop
    async def test_call(self) -> None:
        tx, rx = pair(Config(attachments=True))
        call = await started(tx.call(b"ask"))
        (await rx.recv_request()).reply(b"done")
        self.assertEqual((await call).data, b"done")
        call = await started(tx.call(b"ask"))
        (await rx.recv_request()).close()
        await self.assertFails(mea.NoReply, call)

    @in_loop
    async def test_closing_ends_the_waits(self) -> None:
        tx, rx = pair(RENDEZVOUS)
        receiving = await started(rx.recv())
        sending = await started(tx.send(b"a"))
        rx.close()
        await self.assertFails(OSError, receiving)
        await self.assertFails(mea.Closed, sending)

        tx, rx = pair(RENDEZVOUS)
        sending = await started(tx.send(b"taken"))
        rx.sync.recv(0)
        tx.close()
        self.assertEqual(await sending, 0)

    @in_loop
    async def test_a_ready_channel_does_not_starve_the_loop(self) -> None:
        tx, rx = pair("mpmc")
        tx.sync.send_batch([b"a"] * 200)
        other = asyncio.create_task(asyncio.sleep(0))
        while not other.done():
            await rx.recv()
        self.assertGreater(rx.sync.stat().depth, 0)

    @in_loop
    async def test_cancelling_withdraws_an_offer(self) -> None:
        tx, rx = pair(RENDEZVOUS)
        sending = await started(tx.send(b"a"))
        self.assertEqual(rx.sync.peek(0), b"a")
        sending.cancel()
        await self.assertFails(asyncio.CancelledError, sending)
        self.assertRaises(mea.WouldBlock, rx.sync.recv, 0)

    @in_loop
    async def test_a_taken_offer_is_reported_and_then_cancelled(self) -> None:
        async def send_twice() -> None:
            reported.append(await tx.send(b"a"))
            reported.append(await tx.send(b"b"))

        reported: list[int] = []
        tx, rx = pair(RENDEZVOUS)
        sending = await started(send_twice())
        rx.sync.recv(0)
        sending.cancel()
        await self.assertFails(asyncio.CancelledError, sending)
        self.assertEqual((reported, sending.cancelling()), ([0], 1))
        self.assertRaises(mea.WouldBlock, rx.sync.recv, 0)

    @in_loop
    async def test_a_timeout_that_came_too_late_is_forgotten(self) -> None:
        tx, rx = pair(RENDEZVOUS)
        loop = asyncio.get_running_loop()
        async with asyncio.timeout(None) as limit:
            loop.call_soon(rx.sync.recv, 0)
            limit.reschedule(0)
            self.assertEqual(await tx.send(b"a"), 0)
        self.assertTrue(limit.expired())
        for _ in range(3):
            await asyncio.sleep(0)

    @in_loop
    async def test_random_cancelling_loses_and_repeats_nothing(self) -> None:
        seed = int(os.environ.get("MEA_SEED") or random.randrange(1 << 32))
        print(f"# MEA_SEED={seed}")
        dice = random.Random(seed)

        async def insist(call: Callable[..., Any], *args: bytes) -> Any:
            while True:
                task = asyncio.create_task(call(*args))
                for _ in range(dice.randrange(5)):
                    await asyncio.sleep(0)
                task.cancel()
                await asyncio.wait([task])
                if not task.cancelled():
                    return task.result()

        async def produce() -> None:
            with tx:
                for data in sent:
                    await insist(tx.send, data)

        sent = [b"%d" % n for n in range(40)]
        for config in RENDEZVOUS, Config(capacity=1):
            tx, rx = pair(config)
            producer = asyncio.create_task(produce())
            self.assertEqual([await insist(rx.recv) for _ in sent], sent)
            await self.assertFails(mea.EndOfChannel, rx.recv())
            await producer
