#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""mea peek, set and move: looking into a live queue, and changing it."""

import json
import os
import signal
import sys
import time

from support.cli import (ALICE, BOB, BUILD, counter, drain, finish, main, mea,
                         start, stat, until, until_counter)

sys.path.insert(0, str(BUILD.resolve() / "python"))
import mea_channel as lib  # noqa: E402

ODD = [b"no newline", b"two\nlines\n", b"\0\xff", b"x" * 65536]


def fill(name: str, messages: list[bytes], **config: object) -> lib.Handle:
    handle = lib.create(name, lib.Config(**config), mode=0o644)
    with handle.sender() as sender:
        for message in messages:
            sender.send(message, 0)
    return handle


def held(name: str) -> list[bytes]:
    with lib.open_viewer(name) as viewer:
        return [message.data for message in viewer.browse()]


def numbers(count: int) -> list[bytes]:
    return [b"%d\n" % number for number in range(count)]


def test_peek_takes_nothing_and_needs_only_to_read() -> None:
    with fill("q", numbers(600), kind="mpsc", ack=True).receiver() as only:
        only.recv_message()
        assert mea("peek q", user=ALICE).stdout == b"".join(numbers(600))
        assert mea("peek q --from 7 -n 2 -z").stdout == b"7\n\08\n\0"
        assert mea("peek q --from 600").stdout == b""
        first, second = map(json.loads,
                            mea("peek q -n 2 --json").stdout.splitlines())
        assert first["in_flight"] and first["holder_pid"] == os.getpid()
        assert second == {"seq": 1, "size": 2, "deliveries": 1, "text": "1\n"}
        assert counter("q", "received") == 1


def test_peek_says_what_it_cannot_do() -> None:
    mea("apply -", b"w watch\nr queue --capacity rendezvous\nlock mutex")
    mea("peek w", status=1, error="is a watch")
    mea("peek r", status=1, error="is a rendezvous")
    mea("peek lock", status=1, error="is a mutex")
    mea("peek r", user=ALICE, status=1, error="needs read permission")
    fill("q", ODD)
    with open("/dev/full", "wb") as full:
        mea("peek q", stdout=full, status=1, error="No space left")


def test_timestamps() -> None:
    mea("apply -", b"q queue --timestamps")
    before = time.time_ns()
    mea("send q a")
    sent = time.time_ns()
    fields = stat("q", user=ALICE)
    assert fields["options"] == ["timestamps"]
    assert 0 < fields["oldest_age_ns"] < time.time_ns() - before
    assert before < json.loads(drain("q", "--json"))["time_ns"] < sent
    mea("create d disruptor-single --timestamps", status=2,
        error="--timestamps needs")


def test_set() -> None:
    mea("apply -", f"""q queue --capacity 2 --owner {ALICE} --mode 0666
        u queue --capacity unbounded
        w watch
        small queue --capacity 1 --max-size 8 --max-bytes 24""".encode())
    mea("set q --capacity 5 --max-bytes 1M", user=ALICE)
    assert (counter("q", "capacity"), counter("q", "max_bytes")) == (5, 2**20)
    mea("set q --capacity 9", user=BOB, status=1, error="only the user")
    mea("set q --max-bytes 8", status=1, error="too small")
    mea("set u --capacity 9", status=1, error="stays so")
    mea("set w --capacity 9", status=1, error="is a watch")
    mea("send small a")
    mea("set small --capacity 9", error="raise --max-bytes too")


def test_move_keeps_boundaries_and_bytes() -> None:
    for ack in True, False:
        messages = ODD + numbers(150)
        fill(f"a{ack}", messages, ack=ack)
        fill(f"b{ack}", [], lines=True)
        mea(f"move a{ack} b{ack} --count 3")
        assert held(f"b{ack}") == messages[:3]
        mea(f"move a{ack} b{ack}")
        assert (held(f"a{ack}"), held(f"b{ack}")) == ([], messages)


def test_move_keeps_attachments() -> None:
    for ack in True, False:
        source = fill(f"a{ack}", [], ack=ack, attachments=True)
        target = fill(f"b{ack}", [], attachments=True)
        with open(os.memfd_create("data"), "wb", 0) as file:
            file.write(b"data")
            reply = source.sender().call_start(b"read", fds=[file])
        mea(f"move a{ack} b{ack}")
        request = target.receiver().recv_request(0)
        request.reply(os.pread(request.message.fds[0], 9, 0))
        assert reply.recv(0) == b"data"
    fill("plain", [])
    mea("move aTrue plain", status=1, error="would lose")


def test_move_leaves_what_cannot_go() -> None:
    fill("small", [], max_size=4)
    fill("full", [b"x"], capacity=1)
    fill("closed", []).shutdown()
    fill("nobody", [], kind="broadcast-unbounded")
    fill("empty", [])
    mea("move empty full")
    mea("move empty /dev/mea/empty", status=1, error="the same channel")
    mea("move nobody empty", status=1, error="only a queue")
    for ack in True, False:
        rest = [b"too long", b"b"]
        fill(name := f"q{ack}", [b"a", *rest], ack=ack)
        mea(f"move {name} small", status=1,
            error=["is too long", "moved 1 message"])
        mea(f"move {name} full --timeout 10ms", status=3, error="is full")
        mea(f"move {name} closed", status=1, error="is closed")
        assert held(name) == rest
        mea(f"move {name} nobody", status=1, error="has no receiver")
        assert held(name) == (rest if ack else rest[::-1])
    lib.open_handle("qFalse").shutdown()
    mea("move qFalse nobody", status=1, error="unhandled: b\n")


def test_move_counts_what_its_destination_drops() -> None:
    fill("a", numbers(10), ack=True)
    fill("b", [], capacity=3, drop_oldest=True)
    mea("move a b", error="dropped 7 messages")
    fill("events", [], kind="broadcast-overflow", capacity=2)
    mea("move b events", error="keeps only the newest 2")
    fill("c", numbers(2), ack=True)
    fill("latest", [], kind="watch")
    mea("move c latest", error="keeps only the newest 1")


def test_move_takes_nothing_past_a_limit_of_bytes() -> None:
    fill("a", numbers(9))
    fill("b", [], capacity="unbounded", max_size=8, max_bytes=72)
    mea("move a b", status=1, error=["reached its limit", "moved 3 messages"])
    assert held("b") + held("a") == numbers(9)


def test_move_follows_until_the_end() -> None:
    source = fill("a", [], capacity="rendezvous")
    target = fill("b", [], capacity="rendezvous").receiver()
    mover = start("move a b --follow")
    for message in ODD:
        source.sender().send(message)
        assert target.recv() == message
    source.shutdown()
    finish(mover)


def test_move_stopped_while_it_holds_a_message() -> None:
    fill("b", [], capacity="rendezvous")
    for ack in True, False:
        for number in signal.SIGTERM, *[signal.SIGKILL] * ack:
            fill(name := f"a{ack}{number:d}", [b"1"], ack=ack)
            mover = start(f"move {name} b")
            until_counter("b", "waiting_senders", 1)
            mover.send_signal(number)
            mover.communicate()
            assert (mover.returncode, held(name)) == (-number, [b"1"])


def test_move_killed_again_and_again_loses_nothing() -> None:
    messages = numbers(3000)
    fill("a", messages, capacity="unbounded", ack=True)
    # Full by its bytes, so that move has taken more than it can send
    target = fill("b", [], max_size=8, max_bytes=2400).receiver()
    arrived: list[bytes] = []
    for wanted in range(300, 3000, 300):
        mover = start("move a b")
        while len(set(arrived)) < wanted:
            arrived += [message.data for message in target.recv_batch(70)]
        mover.kill()
        mover.wait()
    target.close()
    lib.open_handle("b").resize(10000, 1 << 20)
    until(lambda: not counter("a", "in_flight"))
    mea("move a b")
    assert list(dict.fromkeys(arrived + held("b"))) == messages


main(globals())
