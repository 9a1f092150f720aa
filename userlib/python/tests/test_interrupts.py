# SPDX-License-Identifier: MIT
"""A call that raises KeyboardInterrupt has moved no message."""

import asyncio
import dis
import itertools
import os
import random
import signal
import sys
import time
import unittest
import warnings
from collections.abc import Awaitable, Callable
from types import FrameType

import mea_channel as mea
from mea_channel import Config, aio
from waiting import once_blocked

PACKAGE = os.path.dirname(mea.__file__)
# These only pass a result on, and CPython runs no handler before them.
PASSING = "RETURN_VALUE", "END_SEND", "STORE_FAST"

Receive = Callable[[aio.Receiver], Awaitable[object]]


async def recv(rx: aio.Receiver) -> object:
    return rx.sync.recv()


async def iterate(rx: aio.Receiver) -> object:
    for data in rx.sync:
        return data


async def recv_message(rx: aio.Receiver) -> object:
    return rx.sync.recv_message()


async def recv_batch(rx: aio.Receiver) -> object:
    return rx.sync.recv_batch()


async def recv_request(rx: aio.Receiver) -> object:
    return rx.sync.recv_request()


RECEIVES = (recv, iterate, recv_message, recv_batch, recv_request,
            aio.Receiver.recv, aio.Receiver.__anext__,
            aio.Receiver.recv_message, aio.Receiver.recv_batch)


def interrupt_at(step: int) -> None:
    """Raise before that instruction of the package, counting from 0."""
    def trace(frame: FrameType, event: str, _: object) -> object:
        if not frame.f_code.co_filename.startswith(PACKAGE):
            return None
        frame.f_trace, frame.f_trace_opcodes = trace, True
        if (event == "opcode"
                and dis.opname[frame.f_code.co_code[frame.f_lasti]]
                not in PASSING and next(steps) == step):
            raise KeyboardInterrupt
        return trace

    steps = itertools.count()
    sys.settrace(trace)


class Interrupts(unittest.TestCase):
    def setUp(self) -> None:
        self.addCleanup(signal.signal, signal.SIGALRM, signal.signal(
            signal.SIGALRM, signal.default_int_handler))
        self.enterContext(warnings.catch_warnings())
        warnings.filterwarnings("ignore", "coroutine .* was never awaited")

    def check(self, tx: mea.Sender, receive: Receive, got: object) -> None:
        stat = tx.stat()
        if got is None:
            self.assertEqual((stat.depth, stat.in_flight), (1, 0), receive)
        else:
            self.assertEqual(stat.depth, 0, receive)

    def test_before_each_instruction(self) -> None:
        async def run(receive: Receive) -> None:
            for step in itertools.count():
                tx, end = mea.channel(Config(ack=True))
                rx, got = aio.Receiver(end), None
                tx.send(b"job")
                interrupt_at(step)
                try:
                    got = await receive(rx)
                except KeyboardInterrupt:
                    pass
                sys.settrace(None)
                self.check(tx, receive, got)
                if got:
                    return self.assertGreater(step, 3)

        for receive in RECEIVES:
            asyncio.run(run(receive))

    def test_after_each_call_of_a_send_on_a_rendezvous(self) -> None:
        def interrupt(frame: FrameType, event: str, _: object) -> None:
            if (event == "c_return" and frame.f_code.co_name == "_rendezvous"
                    and next(calls) == step):
                raise KeyboardInterrupt

        async def run() -> bool:
            tx, rx = mea.channel(Config(capacity="rendezvous"))
            send = aio.Sender(tx).send(b"a")
            sys.setprofile(interrupt)
            try:
                send.send(None)
            except KeyboardInterrupt:
                self.assertRaises(mea.WouldBlock, rx.recv, 0)
                return True
            finally:
                sys.setprofile(None)
                send.close()
            return False

        for step in itertools.count():
            calls = itertools.count()
            if not asyncio.run(run()):
                return self.assertGreater(step, 0)

    def test_a_real_signal_at_any_moment(self) -> None:
        seed = int(os.environ.get("MEA_SEED") or random.randrange(1 << 32))
        print(f"# MEA_SEED={seed}")
        dice = random.Random(seed)

        async def run(receive: Receive, ack: bool) -> None:
            tx, end = mea.channel(Config(ack=ack))
            delay, got = 1e-4, True
            for _ in range(100):
                if got:
                    tx.send(b"job")
                rx, got = aio.Receiver(end), None
                try:
                    signal.setitimer(signal.ITIMER_REAL,
                                     delay * dice.uniform(0.5, 2))
                    got = await receive(rx)
                    while True:
                        time.sleep(0.001)
                except KeyboardInterrupt:
                    pass
                if got and tx.stat().in_flight:
                    message = got[0] if isinstance(got, list) else got
                    end.ack(getattr(message, "message", message))
                self.check(tx, receive, got)
                # Keep the signal near the moment at which the message moves.
                delay = max(delay * (0.8 if got else 1.25), 2e-6)

        for receive in RECEIVES:
            asyncio.run(run(receive, True))
        for receive in recv, recv_message, recv_batch, aio.Receiver.recv:
            asyncio.run(run(receive, False))

    def test_one_that_is_pending_as_the_message_arrives(self) -> None:
        def interrupt_and_send() -> None:
            # This thread catches it, so the system call is not interrupted.
            signal.raise_signal(signal.SIGALRM)
            tx.send(b"job")

        for name in "recv", "recv_message", "recv_batch", "recv_request":
            tx, rx = mea.channel(Config(ack=True))
            thread = once_blocked(tx, interrupt_and_send)
            self.assertRaises(KeyboardInterrupt, getattr(rx, name))
            thread.join()
            self.assertEqual(rx.recv_message(0).deliveries, 2)
