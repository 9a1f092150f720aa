# SPDX-License-Identifier: MIT
"""Requests that wait for their answer, on a queue with ack."""

import errno
import os
import signal
import threading
import unittest
from collections.abc import Callable

import mea_channel as mea
from mea_channel import Config
from waiting import in_thread, signal_main


class Asking(unittest.TestCase):
    def setUp(self) -> None:
        self.tx, self.rx = mea.channel(Config(ack=True))

    def serve(self, action: Callable[[mea.Message], object]) -> None:
        thread = in_thread(lambda: action(self.rx.recv_message()))
        self.addCleanup(thread.join)

    def on_signal(self, action: Callable[[], object]) -> None:
        old = signal.signal(signal.SIGUSR1, lambda *_: action())
        self.addCleanup(signal.signal, signal.SIGUSR1, old)

    def test_answers_of_any_size(self) -> None:
        for size in 1, 8192, 8193, 65536:
            data = os.urandom(size)
            self.serve(lambda job: self.rx.answer(job, job.data[::-1]))
            self.assertEqual(self.tx.ask(data), data[::-1])
        stat = self.rx.stat()
        self.assertEqual((stat.sent, stat.depth, stat.in_flight), (4, 0, 0))

    def test_an_ack_is_no_reply(self) -> None:
        self.serve(self.rx.ack)
        self.assertRaises(mea.NoReply, self.tx.ask, b"a")

    def test_nobody_waits_after_a_timeout(self) -> None:
        self.assertRaises(mea.Timeout, self.tx.ask, b"a", 0.01)
        self.assertIs(self.rx.answer(self.rx.recv_message(0), b"b"), False)

    def test_a_handled_signal_does_not_send_it_again(self) -> None:
        handled = threading.Event()
        self.on_signal(handled.set)

        def work(job: mea.Message) -> None:
            signal_main(signal.SIGUSR1)
            handled.wait()
            self.rx.answer(job, b"b")

        self.serve(work)
        self.assertEqual(self.tx.ask(b"a"), b"b")
        self.assertEqual(self.rx.stat().sent, 1)

    def test_a_handler_that_raises_ends_the_wait(self) -> None:
        jobs: list[mea.Message] = []
        self.on_signal(lambda: 1 / 0)

        def work(job: mea.Message) -> None:
            jobs.append(job)
            signal_main(signal.SIGUSR1)

        self.serve(work)
        self.assertRaises(ZeroDivisionError, self.tx.ask, b"a")
        self.assertIs(self.rx.answer(jobs[0], b"b"), False)

    def test_closing_a_shared_sender_ends_the_wait(self) -> None:
        jobs: list[mea.Message] = []
        self.addCleanup(os.close, os.dup(self.tx.fileno()))
        self.serve(lambda job: (jobs.append(job), self.tx.close()))
        with self.assertRaises(OSError) as caught:
            self.tx.ask(b"a")
        self.assertEqual(caught.exception.errno, errno.EBADF)
        self.assertIs(self.rx.answer(jobs[0], b"b"), False)

    def test_refusals_send_nothing(self) -> None:
        self.assertRaises(ValueError, self.tx.ask, b"a", 0)
        self.assertRaises(mea.BadSize, self.tx.ask, bytes(65537))
        self.assertEqual(self.rx.stat().sent, 0)
        tx, rx = mea.channel()
        with self.assertRaisesRegex(OSError, "with ack") as caught:
            tx.ask(b"a")
        self.assertEqual(caught.exception.errno, errno.EINVAL)
