# SPDX-License-Identifier: MIT
"""Endpoints in the children of multiprocessing."""

import multiprocessing
import os
import signal
import unittest
from multiprocessing.connection import Connection

import mea_channel as mea


def double(jobs: mea.Receiver, pipe: Connection) -> None:
    results = pipe.recv()
    assert not os.get_inheritable(jobs.fileno())
    assert not os.get_inheritable(results.fileno())
    for job in jobs:
        results.send(job * 2)


def work(jobs: mea.Receiver, results: mea.Sender, crash: bool) -> None:
    job = jobs.recv_message(60)
    if crash:
        os.kill(os.getpid(), signal.SIGKILL)
    results.send(b"%d %d" % (job.deliveries, job.handed_back))
    jobs.ack(job)


class Children(unittest.TestCase):
    def hand_over(self, method: str) -> None:
        """One endpoint goes as an argument, the other through a pipe."""
        context = multiprocessing.get_context(method)
        (jobs, jobs_rx), (results_tx, results) = mea.channel(), mea.channel()
        ours, theirs = context.Pipe()
        child = context.Process(target=double, args=(jobs_rx, theirs))
        child.start()
        with jobs_rx, results_tx, ours, theirs:
            ours.send(results_tx)
        jobs.send_batch([b"a", b"b"])
        jobs.shutdown()
        self.assertEqual(list(results), [b"aa", b"bb"])
        child.join()
        self.assertEqual(child.exitcode, 0)

    def test_fork(self) -> None:
        self.hand_over("fork")

    def test_spawn(self) -> None:
        self.hand_over("spawn")

    def test_a_copy_keeps_the_setting_and_its_channel(self) -> None:
        _, rx = mea.channel(mea.Config(ack=True))
        self.assertTrue(rx.per_process and rx.clone().per_process)
        rx.per_process = False
        rebuild, (role, duplicate, *rest) = rx.__reduce__()
        self.assertFalse(rebuild(role, duplicate, *rest).per_process)
        self.assertTrue(mea.Receiver(os.dup(rx.fileno())).per_process)
        other = mea.channel()[1].__reduce__()[1][1]
        self.assertRaisesRegex(OSError, "closed while",
                               rebuild, role, other, *rest)

    def crash(self, method: str) -> None:
        """The killed worker's job comes back, and the parent's does not."""
        context = multiprocessing.get_context(method)
        tx, rx = mea.channel(mea.Config(ack=True))
        results_tx, results = mea.channel()
        tx.send_batch([b"the parent's", b"the workers'"])
        own = rx.recv_message()
        rx.nack(rx.recv_message())
        for crash in True, False:
            child = context.Process(target=work, args=(rx, results_tx, crash))
            child.start()
            child.join()
            self.assertEqual(child.exitcode, -signal.SIGKILL if crash else 0)
            stat = tx.stat()
            self.assertEqual((stat.depth, stat.in_flight), (crash, 1))
        self.assertEqual(results.recv(0), b"3 1")
        self.assertEqual((stat.redelivered, stat.handed_back), (2, 1))
        rx.ack(own)

    def test_a_crash_under_fork(self) -> None:
        self.crash("fork")

    def test_a_crash_under_spawn(self) -> None:
        self.crash("spawn")

    def test_a_crash_under_forkserver(self) -> None:
        self.crash("forkserver")
