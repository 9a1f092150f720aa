#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Queues through mea-bridge and one server."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from support.cli import (BUILD, counter, drain, main, mea, pause, until,
                         until_counter)
from support.nats import Bridge, Server, with_logs

sys.path.insert(0, str(BUILD.resolve() / "python"))
import mea_channel  # noqa: E402

TERMINATED = -signal.SIGTERM


def queues(*names: str, options: str = "") -> None:
    for name in names:
        mea(f"create {name} queue --ack {options}")


def until_empty(name: str) -> None:
    until(lambda: counter(name, "depth") == counter(name, "in_flight") == 0)


def until_stored(server: Server, count: int, subject: str = "s") -> None:
    until(lambda: server.stream(subject)["messages"] == count)


def filled(count: int) -> Server:
    """Return a server that has the jobs b"0", b"1" and so on."""
    server = Server().start()
    server.api("STREAM.CREATE.mea-s", name="mea-s", subjects=["s"],
               retention="workqueue")
    for job in range(count):
        server.publish("s", b"%d" % job)
    return server


def store_unanswered(server: Server) -> None:
    """Have a job of "submit" stored, and its bridge die before the answer."""
    def unread() -> bool:
        sockets = Path("/proc/net/tcp").read_text().splitlines()[1:]
        return any(fields[1].endswith(f":{server.port:04X}")
                   and int(fields[4].partition(":")[2], 16) > len(job)
                   for fields in map(str.split, sockets))

    job = "a job that is longer than a ping"
    out = Bridge("out submit", server.url).ready()
    pause(server.process)
    mea(f"send submit '{job}'")
    until(unread)
    out.kill()
    assert counter("submit", "depth") == 1
    server.process.send_signal(signal.SIGCONT)
    until_stored(server, 1)


def worker(name: str):
    return mea_channel.open_receiver(name)


def test_any_bytes_arrive_in_order_and_closing_ends_the_bridges():
    jobs = [bytes(range(1, 256)), b"\r\nPUB s 1\r\n", b"x" * 65535,
            *(b"job %d" % i for i in range(300))]
    server = Server()
    queues("submit", "jobs")
    mea("send submit -z", b"\0".join(jobs) + b"\0")
    out = Bridge("out submit", server.url, "a.b").says("cannot connect")
    in_ = Bridge("in jobs", server.url, "a.b")
    assert counter("submit", "depth") == len(jobs)
    server.start()
    got = mea(f"recv jobs -z --count {len(jobs)}").stdout
    assert got.split(b"\0")[:-1] == jobs
    mea("close submit")
    mea("close jobs")
    out.ends(0)
    in_.ends(0)
    assert server.stream("a~b")["messages"] == 0


def test_out_acknowledges_only_what_is_stored_and_stores_it_once():
    server = Server().start()
    queues("submit")
    store_unanswered(server)
    Bridge("out submit", server.url)
    until_empty("submit")
    assert server.stream("s")["messages"] == 1


def test_another_boot_has_new_ids():
    boot_id = "/proc/sys/kernel/random/boot_id"
    server = Server().start()
    queues("submit")
    store_unanswered(server)
    Path("other").write_text("00000000-0000-4000-8000-000000000000\n")
    subprocess.run(["mount", "--bind", "other", boot_id], check=True)
    try:
        Bridge("out submit", server.url).ready()
    finally:
        subprocess.run(["umount", boot_id], check=True)
    until_empty("submit")
    assert server.stream("s")["messages"] == 2


def test_a_new_channel_or_module_has_new_ids():
    def reload():
        subprocess.run(["rmmod", "mea_channel"], check=True)
        subprocess.run(["insmod", os.environ["MEA_MODULE"]], check=True)

    server = Server().start()
    ids = []
    for stored, before in enumerate([reload, reload, lambda: None], 1):
        before()
        queues("submit")
        ids.append(counter("submit", "id"))
        mea("send submit same")
        mea("close submit")
        Bridge("out submit", server.url).ends(0)
        mea("rm submit")
        assert server.stream("s")["messages"] == stored
    assert ids[0] == ids[1]


def test_in_acknowledges_each_job_when_its_worker_has():
    server = filled(10)
    queues("jobs")
    Bridge("in jobs --window 4", server.url)
    with worker("jobs") as crashes, worker("jobs") as works:
        until_counter("jobs", "depth", 4)
        first = crashes.recv_message()
        second, third = works.recv_message(), works.recv_message()
        assert server.consumer("s")["num_ack_pending"] == 4
        works.nack(second)
        works.ack(third)
        until_counter("jobs", "sent", 5)
        until_stored(server, 9)
        assert server.consumer("s")["ack_floor"]["stream_seq"] == 0
        crashes.close()
        again = works.recv_message()
        assert again.data == first.data
        works.ack(again)
        until_counter("jobs", "sent", 6)
        until_stored(server, 8)
        consumer = server.consumer("s")
        assert consumer["ack_floor"]["stream_seq"] == 1
        assert consumer["delivered"]["consumer_seq"] == 6


def test_a_slow_job_stays_and_a_dead_machines_job_moves():
    server = filled(3)
    queues("slow", "dead", "deserted", "spare")
    with worker("slow") as slow, worker("dead") as dead, \
            worker("spare") as spare:
        bridges = {}
        for name in "slow", "dead", "deserted":
            bridges[name] = Bridge(f"in {name} --window 1 --ack-wait 3s",
                                   server.url)
            until_counter(name, "sent", 1)
        job = slow.recv_message()
        assert dead.recv_message().data == b"1"
        bridges["dead"].kill()
        Bridge("in spare", server.url)
        # The slow job is older than these, so its own time has run out too.
        assert {spare.recv_message().data for _ in range(2)} == {b"1", b"2"}
        assert "has no worker" in bridges["deserted"].said()
        slow.ack(job)
        until_stored(server, 2)
        assert counter("spare", "sent") == 2


def test_a_job_that_ends_while_the_server_is_down_is_not_repeated():
    server = filled(2)
    queues("jobs")
    in_ = Bridge("in jobs --ack-wait 1s", server.url)
    with worker("jobs") as works:
        first, second = works.recv_message(), works.recv_message()
        server.kill()
        in_.says("lost the server")
        works.ack(first)
        server.start()
        until_stored(server, 1)
        works.ack(second)
        until_stored(server, 0)
    assert counter("jobs", "sent") == 2


def test_a_dropped_job_is_not_taken_for_finished():
    server = filled(2)
    queues("jobs", options="--capacity 2")
    in_ = Bridge("in jobs", server.url)
    until_counter("jobs", "depth", 2)
    mea("send jobs intruder --drop-oldest", error="dropped")
    in_.says("giving back 1 job")
    assert server.stream("s")["messages"] == 2
    got = mea("recv jobs --count 3", error="gap").stdout
    assert got == b"1\nintruder\n0\n"
    until_stored(server, 0)

    server.publish("s", b"2")
    until_counter("jobs", "depth", 1)
    mea("rm --force jobs")
    in_.ends(1, "was removed")
    queues("jobs")
    Bridge("in jobs", server.url)
    assert mea("recv jobs --count 1 --timeout 20").stdout == b"2\n"


def test_a_signal_waits_for_the_workers_and_takes_no_more():
    server = filled(3)
    queues("jobs")
    in_ = Bridge("in jobs --window 2", server.url)
    with worker("jobs") as works:
        first, second = works.recv_message(), works.recv_message()
        in_.process.terminate()
        works.ack(first)
        until_stored(server, 2)
        assert in_.process.poll() is None
        works.ack(second)
        in_.ends(TERMINATED)
    assert server.stream("s")["messages"] == 1
    assert counter("jobs", "sent") == 2

    in_ = Bridge("in jobs --window 1", server.url)
    until_counter("jobs", "depth", 1)
    in_.process.terminate()
    in_.ends(TERMINATED, "leaving 1 job")
    # What the last bridge left counts towards the window.
    server.publish("s", b"3")
    Bridge("in jobs --window 2", server.url)
    until_counter("jobs", "depth", 2)
    assert server.consumer("s")["num_pending"] == 1


def test_what_is_too_large_is_set_aside():
    fits, large = b"f" * (2048 - 257) + b"\n", b"L" * 2047 + b"\n"
    server = Server("max_payload: 2048").start()
    queues("submit", "roomy")
    queues("jobs", options="--max-size 100")
    mea("send submit", b"a\n" + large + fits + b"b\n")
    out = Bridge("out submit", server.url)
    until_empty("submit")
    assert "too large: message 1 " in out.said()
    assert drain("submit.aside") == large
    assert "trying again" not in out.said()

    server.publish("s", b"")
    server.publish("s", large)
    in_ = Bridge("in jobs", server.url)
    assert mea("recv jobs --count 2").stdout == b"a\nb\n"
    until_stored(server, 0)
    assert in_.said().count("set aside under the subject s.aside") == 3
    Bridge("in roomy", server.url, "s.aside")
    assert mea("recv roomy --count 2").stdout == fits + large

    mea("close submit.aside")
    mea("send submit", large + b"c\n")
    out.says("stays in flight")
    assert mea("recv jobs --count 1").stdout == b"c\n"
    out.kill()
    assert drain("submit").startswith(large)


def test_a_full_stream_holds_jobs_back():
    server = Server().start()
    config = dict(name="theirs", subjects=["s", "t"], retention="workqueue",
                  max_msgs=2, discard="new")
    server.api("STREAM.CREATE.theirs", **config)
    queues("submit", "jobs")
    server.publish("t", b"not ours")
    mea("send submit a b c")
    out = Bridge("out submit", server.url).says("maximum messages exceeded")
    until_counter("submit", "in_flight", 2)
    Bridge("in jobs", server.url)
    # Room can come between the two refusals, and then c overtakes b.
    assert mea("recv jobs --count 3").stdout in (b"a\nb\nc\n", b"a\nc\nb\n")

    server.api("STREAM.UPDATE.theirs", **config, max_msg_size=300)
    mea(f"send submit {'x' * 300}")
    out.says("set aside in submit.aside")
    until_empty("submit")


@contextmanager
def forgotten(server: Server):
    """Afterwards the stream is as it was, and its consumer is not."""
    [messages] = Path(f"store-{server.port}").glob("**/mea-s/msgs")
    server.stop()
    shutil.copytree(messages, "older")
    server.start()
    yield
    server.stop()
    shutil.rmtree(messages)
    os.rename("older", messages)
    server.start()


def test_a_job_that_the_consumer_overlooks_is_done():
    def work(job: bytes) -> None:
        until_counter("jobs", "depth", 1)
        message = jobs.recv_message()
        assert message.data == job
        jobs.ack(message)
        until_stored(server, 0)

    server = filled(1)
    queues("jobs")
    with worker("jobs") as jobs:
        with forgotten(server):
            in_ = Bridge("in jobs --ack-wait 1s", server.url)
            work(b"0")
            # Until its report is confirmed, a bridge would make it again.
            in_.process.terminate()
            in_.ends(TERMINATED)
        in_ = Bridge("in jobs --ack-wait 1s", server.url)
        work(b"0")
    assert in_.said().count("offers to nobody") == 1
    in_.kill()


def test_a_stream_that_forgets_jobs_is_reported():
    server = filled(1)
    queues("submit")
    with forgotten(server):
        out = Bridge("out submit", server.url)
        mea("send submit a b c")
        until_empty("submit")
        assert "gone back" not in out.said()
    mea("send submit d")
    out.says("has gone back by at least 3 messages").kill()


def test_an_old_streams_job_does_not_finish_a_new_ones():
    server = filled(1)
    queues("jobs", "other")
    in_ = Bridge("in jobs --window 1", server.url)
    with worker("jobs") as works:
        old = works.recv_message()
        server.api("STREAM.DELETE.mea-s")
        Bridge("in other", server.url).ready()
        server.publish("s", b"has the same number")
        until_counter("other", "depth", 1)
        works.ack(old)
        in_.ready(2)
    assert server.stream("s")["messages"] == 1


main(with_logs(globals()))
