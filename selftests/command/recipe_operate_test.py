#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The recipes for operating a queue or a stream, run from their page.

cli_metrics_test.py has the one for an alert.
"""

import json
import os
import signal
from pathlib import Path
from subprocess import DEVNULL

from support.cli import (counter, drain, finish, main, mea, on_path,
                         recipe, shell, start, until, until_counter)


def lines(first: int, end: int) -> bytes:
    return b"".join(b"%d\n" % number for number in range(first, end))


def test_dead_letters() -> None:
    create, work, look, retry = recipe("Retrying dead letters")
    env = on_path("deliver", 'read -r n; [ -e mended ] && [ "$n" != 0 ] &&'
                  ' echo "$n" >> delivered')
    finish(shell(create))
    mea("send dead", lines(0, 100))
    assert finish(shell(look)).stdout == lines(0, 100)

    # With no worker, each way stalls after ten, and is then interrupted.
    for text in "mea recv dead | mea send mail", retry:
        stalled = shell(text)
        until_counter("mail", "depth", 10)
        until_counter("dead", "depth", 90 if text == retry else 0)
        if text != retry:
            until_counter("dead", "in_flight", 0)
        os.killpg(stalled.pid, signal.SIGINT)
        said = stalled.communicate()[1]
        if text != retry:
            assert b"is lost" in said and b"mea move" in said, said
            assert drain("mail") == lines(0, 10)
            mea("send dead", lines(0, 100))
    assert mea("peek mail").stdout + mea("peek dead").stdout == lines(0, 100)

    Path("mended").touch()
    mover = shell(retry)
    until_counter("dead", "receivers", 1)
    worker = shell(work, env=env, stderr=DEVNULL)
    finish(mover)
    mea("close mail --wait")
    finish(worker, status=1)
    assert sorted(map(int, Path("delivered").read_text().split())) == [
        *range(1, 100)]
    assert finish(shell(look)).stdout == b"0\n"


def test_enlarging() -> None:
    create, enlarge, shrink = recipe("Enlarging a full queue")
    finish(shell(create))
    senders = [shell(f"seq -f '{name} %g' 5000 | mea send uploads")
               for name in "abc"]
    until_counter("uploads", "waiting_senders", 3)
    with open("got", "wb") as got:
        receiver = start("recv uploads --count 2000", stdout=got)
    until(lambda: counter("uploads", "received"))
    finish(shell(enlarge))
    for process in *senders, receiver:
        finish(process)

    finish(shell(shrink))
    assert counter("uploads", "depth") == 13000
    mea("send uploads --nonblock more", status=3, error="is full")
    everything = (Path("got").read_bytes() + drain("uploads")).splitlines()
    for name in b"a", b"b", b"c":
        assert [line for line in everything if line[:1] == name] == [
            b"%s %d" % (name, number) for number in range(1, 5001)]
    mea("send uploads --nonblock more")


def test_request() -> None:
    create, work, call = recipe("A request that survives its worker")
    env = on_path("shrink", """[ -e tried ] || { : > tried; exec sleep 600; }
        head -c 3""")
    Path("photo").write_bytes(b"\xff\0\n and more")
    finish(shell(create))
    caller = shell(call)
    first = shell(work, env=env)
    until(Path("tried").exists)
    first.kill()
    until_counter("thumbnails", "redelivered", 1)
    assert caller.poll() is None
    shell(work, env=env)
    finish(caller)
    assert Path("thumbnail").read_bytes() == b"\xff\0\n"
    until_counter("thumbnails", "in_flight", 0)
    assert counter("thumbnails", "depth") == 0


def test_subscriber() -> None:
    create, subscribe = recipe("A subscriber that restarts")

    def run(end: int, says: bytes = b"") -> list[dict[str, object]]:
        """Let it catch up, kill it, and return the records that it added."""
        with open("events.json", "a+") as log:
            subscriber = shell(subscribe)
            until_counter("events", "waiting_receivers", 1)
            assert json.loads(Path("events.cursor").read_text())["next"] == end
            subscriber.kill()
            said = subscriber.communicate()[1]
            assert says in said if says else not said, said
            return [json.loads(line) for line in log if line.strip()]

    def texts(records: list[dict[str, object]]) -> bytes:
        return "".join(str(record["text"]) for record in records).encode()

    finish(shell(create))
    mea("send events", lines(0, 10))
    assert texts(run(10)) == lines(0, 10)
    mea("send events", lines(10, 1010))
    with open("events.json", "a") as log:
        log.write('{"seq":10,"si')
    assert texts(run(1010)) == lines(10, 1010)
    mea("send events", lines(1010, 2510))
    records = run(2510, b"lagged: missed 500 messages")
    assert records[0]["lag"] == 500 and texts(records) == lines(1510, 2510)
    finish(shell(f"mea rm events; {create}"))
    mea("send events", lines(0, 3))
    assert texts(run(3, b"gap: /dev/mea/events was created")) == lines(0, 3)

    mea("create copy queue --capacity unbounded")
    mea("send copy --json", Path("events.json").read_bytes(), status=1,
        error=["line 11: not JSON", "delivered 2013 messages"])


main(globals())
