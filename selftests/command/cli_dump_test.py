#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""mea dump and restore, and the samples that every later version must open."""

import json
import os
import re
import resource
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from support.cli import (ALICE, BOB, BUILD, CHECKOUT, counter, drain, finish,
                         main, mea, start, stat, until, until_counter)
from support.runs import hold

sys.path.insert(0, str(BUILD.resolve() / "python"))
import mea_channel as lib  # noqa: E402

SAMPLES = CHECKOUT / "selftests/command"
QUEUE = (SAMPLES / "dump-1-queue.jsonl").read_bytes()


def records(text: bytes) -> list[dict[str, Any]]:
    return [json.loads(line) for line in text.splitlines()]


def seal(*lines: bytes) -> bytes:
    """Make a dump from its description in docs/persistence.md."""
    checksum = 0xcbf29ce484222325
    for byte in b"".join(lines):
        checksum = (checksum ^ byte) * 0x100000001b3 % 2**64
    return b"\n".join([*lines, b'{"end":true,"count":%d,"checksum":"%016x"}\n'
                       % (len(lines) - 1, checksum)])


def round_trip(name: str, error: str = "") -> bytes:
    dump = mea(f"dump {name}", error=error).stdout
    lib.unlink(name, force=True)
    mea("restore", dump, error=error)
    return dump


def test_the_samples_open_and_come_out_as_they_went_in() -> None:
    for sample, name in ("queue", "jobs"), ("once", "results"):
        file = SAMPLES / f"dump-1-{sample}.jsonl"
        assert mea(f"restore {file}").stdout.decode() == f"/dev/mea/{name}\n"
        assert mea(f"dump {name}").stdout == file.read_bytes()
    node = os.stat("/dev/mea/jobs")
    assert (node.st_mode & 0o777, node.st_uid, node.st_gid) == (0o660, 0, 50)
    mea("send jobs new")
    assert [(r["seq"], r["deliveries"], r["uid"])
            for r in records(drain("jobs", "--json"))] == [
        (7, 3, 1000), (9, 1, 1001), (12, 1, 0)]
    assert mea("wait results --key answer").stdout == b"42\n"
    assert QUEUE.decode() in (CHECKOUT / "docs/persistence.md").read_text()
    assert seal(*QUEUE.splitlines()[:-1]) == QUEUE


def test_each_state_of_version_1_opens_and_comes_out_the_same() -> None:
    limit = b'"max_bytes":67108864'
    for fields, *items in [
        (b'"semaphore","count":3,%s,"permits":5' % limit,),
        (b'"semaphore","count":3,%s,"shortfall":2' % limit,),
        (b'"latch","count":3,%s,"available":2' % limit,),
        (b'"mutex",%s,"abandoned":true' % limit,),
        (b'"barrier","count":2,%s,"broken":true' % limit,),
        (b'"shutdown",%s,"signalled":true' % limit,),
        (b'"cell","max_size":8,%s,"version":7' % limit,
         b'{"size":1,"text":"a"}'),
        (b'"spsc","options":[],"capacity":"unbounded","max_size":8,%s,'
         b'"next_seq":4,"closed":true' % limit,),
    ]:
        dump = seal(b'{"mea_dump":1,"path":"/dev/mea/o","mode":"0600",'
                    b'"uid":0,"gid":0,"kind":%s}' % fields, *items)
        mea("restore", dump)
        assert mea("dump o").stdout == dump
        shown, written = stat("o"), records(dump)[0]
        for name in written.keys() & shown.keys() - {"abandoned"}:
            assert shown[name] == written[name], (fields, name)
        lib.unlink("o", force=True)


def test_a_queue_in_use_loses_nothing_and_its_jobs_return() -> None:
    sent = [b"held", b"\0\xff", b"two\nlines\n", b"x" * 65536]
    handle = lib.create("q", lib.Config("mpmc", ack=True, timestamps=True))
    with handle, handle.sender() as sender, handle.receiver() as worker:
        for message in sent:
            sender.send(message, 0)
        worker.recv_message()
        mea("set q --capacity 2")
        mea("close q")
        dump = mea("dump q").stdout
        assert (counter("q", "depth"), counter("q", "in_flight")) == (3, 1)
    lib.unlink("q", force=True)
    mea("restore", dump)
    before = records(dump)
    assert counter("q", "capacity") == 2 and "shutdown" in stat("q")["state"]
    with lib.open_viewer("q") as viewer:
        assert [message.data for message in viewer.browse()] == sent
    assert [(r["deliveries"], r["time_ns"])
            for r in records(mea("recv q --json").stdout)] == [
        (count, r["time_ns"]) for count, r in zip([2, 1, 1, 1], before[1:])]


def test_a_dump_ends_although_others_go_on() -> None:
    mea("create q queue --capacity unbounded")
    mea("send q", b"".join(b"%0100d\n" % n for n in range(5000)))
    dumping = start("dump q")
    assert dumping.stdout
    first = dumping.stdout.read(1)
    mea("recv q -n 4000")
    mea("send q late")
    mea("restore --name copy", first + finish(dumping).stdout)
    numbers = list(map(int, drain("copy").split()))
    assert numbers == sorted(set(numbers)) and numbers[-1000] == 4000
    assert numbers[-1] == 4999 and len(numbers) < 5000


def test_a_broadcast_that_overtakes_its_dump_keeps_a_message() -> None:
    lines = b"".join(b"%0100d\n" % n for n in range(5000))
    mea("create b broadcast-overflow --capacity 5000")
    mea("send b", lines)
    dumping = start("dump b")
    assert dumping.stdout
    first = dumping.stdout.read(1)
    mea("send b", lines + lines)
    mea("restore --name copy", first + finish(dumping).stdout)
    assert [r["seq"] for r in records(mea("peek copy --json").stdout)] == [
        10000]


def test_a_dump_opens_without_the_newest_message_of_a_broadcast() -> None:
    mea("create c broadcast-overflow")
    mea("send c a b c")
    head, first, *_ = mea("dump c").stdout.splitlines()
    mea("restore --name some", seal(head, first))
    mea("restore --name none", seal(head))
    assert (counter("some", "sent"), counter("some", "depth")) == (1, 1)
    assert counter("none", "sent") == 0


def test_the_other_kinds_of_channel() -> None:
    for kind, kept in ("watch", [2]), ("broadcast-overflow --capacity 2",
                                       [1, 2]):
        mea(f"create c {kind}")
        mea("send c a b c")
        dump = round_trip("c")
        assert [r["seq"] for r in records(dump)[1:-1]] == kept
        assert mea("dump c").stdout == dump
        lib.unlink("c", force=True)
    for kind in "broadcast-backpressure", "disruptor-multi":
        with lib.create("c", lib.Config(kind)) as handle, handle.receiver():
            mea("send c a")
            round_trip("c", error="1 message cannot be kept")
        assert counter("c", "sent") == (kind == "broadcast-backpressure")
        lib.unlink("c", force=True)


def test_a_cursor_does_not_take_a_restored_channel_for_the_same() -> None:
    mea("create events broadcast-overflow")
    mea("send events a")
    assert drain("events", "--cursor at --from-oldest") == b"a\n"
    round_trip("events")
    assert mea("recv events --drain --cursor at",
               error="created anew").stdout == b"a\n"


def test_attachments_are_counted_aloud() -> None:
    mea("create q queue --attachments")
    start("call q hello")
    until_counter("q", "depth", 1)
    round_trip("q", error="1 attachment cannot be kept")
    assert drain("q").startswith(b"hello")


def test_permits_return_and_a_held_lock_is_abandoned() -> None:
    mea("apply -", b"lock mutex\npool semaphore --permits 3\n")
    mea("set pool --permits 5")
    for name, error in ("lock", "abandoned"), ("pool", "permits return"):
        hold(name)
        round_trip(name, error=error)
    assert "abandoned" in stat("lock")["state"]
    assert (counter("pool", "count"), counter("pool", "available")) == (3, 5)


def test_objects_keep_their_state() -> None:
    mea("apply -", b"latch latch --count 3\nstop shutdown\ncell cell\n")
    for line in "signal latch", "signal stop", "swap cell a", "swap cell b":
        mea(line)
    for name in "latch", "stop", "cell":
        assert round_trip(name) == mea(f"dump {name}").stdout
    assert counter("latch", "available") == counter("cell", "version") == 2
    mea("wait stop --timeout 0")
    assert mea("swap cell c").stdout.strip() == b"b"


def test_a_bad_dump_is_refused_with_its_cause() -> None:
    head, first, second, end = QUEUE.splitlines()
    for text, error in [
        (b"", "is empty"),
        (first, "not how a dump"),
        (b"\n".join([head, first, second]), "cut short"),
        (QUEUE[:-20], "cut short"),
        (b"\n".join([head, second, end]), "had 2 records, and has 1"),
        (QUEUE.replace(b"resize", b"remove"), "checksum"),
        (QUEUE.replace(b"0660", b"0666"), "checksum"),
        (QUEUE.replace(b'dump":1', b'dump":2'), "has version 2"),
        (QUEUE + QUEUE, ":5: more follows"),
        (seal(head, second, first), ":3: the dump was altered"),
        (seal(head.replace(b"mpmc", b"stack")), '"kind" is not'),
        (head + b"\n" + b"x" * 2**20, "too long"),
    ]:
        Path("bad").write_bytes(text)
        mea("restore bad", status=1, error=error)
        assert not os.path.exists("/dev/mea/jobs")


def test_a_dump_may_have_been_through_an_editor() -> None:
    mea("restore", b"\xef\xbb\xbf" + QUEUE.replace(b"\n", b"\r\n\r\n").strip())
    assert mea("dump jobs").stdout == QUEUE
    mea("restore", QUEUE, status=1, error="already exists")
    with open("/dev/full", "wb") as full:
        mea("dump jobs", stdout=full, status=1, error="No space left")


def test_a_killed_restore_leaves_nothing() -> None:
    def references() -> int:
        return int(Path("/sys/module/mea_channel/refcnt").read_text())

    def has_both_messages() -> bool:
        for info in Path(f"/proc/{restore.pid}/fdinfo").iterdir():
            # It opens and closes other files on the way.
            with suppress(FileNotFoundError):
                if re.search(r"mea-depth:\s2", info.read_text()):
                    return True
        return False

    before, restore = references(), start("restore")
    assert restore.stdin
    restore.stdin.write(b"".join(QUEUE.splitlines(True)[:-1]))
    until(has_both_messages)
    assert references() == before + 1
    assert not os.path.exists("/dev/mea/jobs")
    restore.kill()
    restore.wait()
    assert references() == before


def test_users_restore_their_own_and_root_anyones() -> None:
    path = f"/dev/mea/user/{ALICE}/q"
    mea("create q queue --credentials", user=ALICE)
    mea("send q mine", user=ALICE)
    mea(f"dump {path}", user=BOB, status=1, error="read permission")
    dump = mea("dump q", user=ALICE).stdout
    mea("restore --name q", dump, user=BOB, status=1, error="only root")
    for user in ALICE, None:
        lib.unlink(path, force=True)
        mea("restore", dump, user=user)
        assert records(mea("peek q --json", user=ALICE).stdout)[0][
            "uid"] == os.stat(path).st_uid == ALICE
    # Her quota pays, although root restored it.
    os.seteuid(ALICE)
    try:
        assert lib.info().used_names == 1
    finally:
        os.seteuid(0)


def test_memory_does_not_grow_with_the_dump() -> None:
    def limit() -> None:
        resource.setrlimit(resource.RLIMIT_DATA, (4 << 20, 4 << 20))

    with lib.create("q", lib.Config("mpmc")) as handle, handle.sender() as tx:
        for _ in range(96):
            tx.send(b"x" * 65536, 0)
    dumping = start("dump q", preexec_fn=limit)
    mea("restore --name copy", stdin=dumping.stdout, preexec_fn=limit)
    assert counter("copy", "bytes") == counter("q", "bytes") > 6 << 20


main(globals())
