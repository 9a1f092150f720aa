#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The README's lock and the recipes with objects, run from their pages.

cli_jobserver_test.py has the one for builds.
"""

import os
import re
from pathlib import Path

from support.cli import (ALICE, BOB, CAROL, CHECKOUT, Process, counter, finish,
                         line_from, main, on_path, recipe, shell, shell_blocks,
                         until_counter)
from support.runs import end, started


def test_readme() -> None:
    page = (CHECKOUT / "README.md").read_text()
    lines = re.findall(r"^mea .*", "".join(shell_blocks(page)), re.M)
    assert finish(shell("\n".join(lines), env=on_path("sleep", ""))
                  ).stdout == b"/dev/mea/jobs\nhello\nmine\n"


def test_cron_job() -> None:
    line, prologue = recipe("A cron job that never overlaps")
    env = on_path("backup", f"{prologue}\nmkdir backup.partial && echo $$\n"
                  "read -r _; mv backup.partial backup.done")
    first = shell(f"exec {line}", env=env)
    started(first)
    assert finish(shell(line, env=env)).stdout == b""
    first.kill()
    until_counter("backup", "holders", 0)
    assert finish(shell(line, env=env)).stdout
    assert os.path.exists("backup.done")


def test_gpu() -> None:
    create, line = recipe("Fair shares of a GPU")
    env = on_path("train", "echo $$; read -r _ || :")
    finish(shell(create))
    running = [shell(line, env=env, user=ALICE) for _ in range(3)]
    until_counter("gpu", "held", 3)
    waiting: dict[int, Process] = {}
    for user in ALICE, BOB, CAROL:
        waiting[user] = shell(line, env=env, user=user)
        until_counter("gpu", "waiters", len(waiting))
    for run, user in zip(running, [BOB, CAROL, ALICE]):
        end(run)
        started(waiting[user])
    end(*waiting.values())


def test_cache_fill() -> None:
    create, get, remember, forget = recipe("A cache fill without a stampede")
    env = on_path("fetch", 'echo "$1" >> fetched; read -r _ < gate\n'
                  '[ ! -e fail ] || { rm fail; echo half; exit 1; }\n'
                  'echo "all of $1"') | {"name": "it's $(here)"}
    os.mkfifo("gate")
    gate = os.open("gate", os.O_RDWR)
    Path("fail").touch()
    finish(shell(create))
    callers = [shell(get, env=env) for _ in range(5)]
    until_counter("fills", "waiters", 4)
    os.write(gate, b"\n\n")
    callers.append(shell(get, env=env))
    assert sorted((caller.communicate()[0], caller.returncode)
                  for caller in callers) == (
        [(b"", 1)] + [(b"all of it's $(here)\n", 0)] * 5)
    assert Path("fetched").read_text() == "it's $(here)\n" * 2

    os.write(gate, b"\n\n")
    for text, fetches in (remember, 3), (remember, 3), (forget + remember, 4):
        assert finish(shell(text + 'echo "$token"', env=env)
                      ).stdout == b"all of token\n"
        assert len(Path("fetched").read_text().splitlines()) == fetches


def test_graceful_shutdown() -> None:
    create, serve, stop = recipe("A graceful shutdown")
    env = on_path("server", """trap 'kill $!; echo stopping' TERM
        sh -c 'echo $$; exec sleep 600' &
        wait; wait; read -r _; echo saved >> saved""")
    finish(shell(create))
    servers = [shell(serve, env=env) for _ in range(2)]
    for server in servers:
        started(server)
    stopper = shell(stop + "cat saved")
    for server in servers:
        assert line_from(server) == b"stopping\n"
    until_counter("app", "waiters", 1)
    assert counter("app", "participants") == 2
    end(*servers)
    assert finish(stopper).stdout == b"saved\n" * 2
    assert not os.path.exists("/dev/mea/app")


main(globals())
