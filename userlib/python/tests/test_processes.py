# SPDX-License-Identifier: MIT
"""Endpoints in the children of multiprocessing."""

import multiprocessing
import os
import unittest
from multiprocessing.connection import Connection

import mea_channel as mea


def double(jobs: mea.Receiver, pipe: Connection) -> None:
    results = pipe.recv()
    assert not os.get_inheritable(jobs.fileno())
    assert not os.get_inheritable(results.fileno())
    for job in jobs:
        results.send(job * 2)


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
