#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""mea reload, and --persist with mea save and apply."""

import itertools
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from support.cli import (ALICE, BUILD, counter, drain, finish, main, mea,
                         on_path, script, start, until_counter)

sys.path.insert(0, str(BUILD.resolve() / "python"))
import mea_channel as lib  # noqa: E402

STATE = Path("/var/lib/mea")
CONF = Path("/etc/mea.d/test.conf")
OWN = f"/dev/mea/user/{ALICE}/own"
JOBS = b"".join(b"%d\n" % number for number in range(1000))


@contextmanager
def machine(size: str = "8m") -> Iterator[dict[str, str]]:
    """Give it a disk, and an environment in which the module is installed."""
    assert "MEA_GUEST" in os.environ
    for directory in STATE, CONF.parent:
        directory.mkdir(exist_ok=True)
    subprocess.check_call(["mount", "-t", "tmpfs", "-o", f"size={size}",
                           "disk", STATE])
    script("modinfo", "")
    try:
        yield on_path("modprobe", f"insmod {os.environ['MEA_MODULE']}")
    finally:
        CONF.unlink(missing_ok=True)
        subprocess.check_call(["umount", STATE])
        STATE.rmdir()


def module() -> int:
    return os.stat("/sys/module/mea_channel").st_ino


def populate() -> list[bytes]:
    mea("apply -", b"jobs queue --ack --mode 0640 --group 50\ncell cell\n")
    mea("send jobs", JOBS)
    mea("swap cell value")
    mea("create own watch", user=ALICE)
    mea("send own latest", user=ALICE)
    return dumps()


def dumps() -> list[bytes]:
    assert not list(STATE.iterdir()) and not os.path.exists("/dev/.mea-hidden")
    return [mea(f"dump {name}").stdout for name in ("jobs", "cell", OWN)]


def reboot() -> None:
    """Leave the files as another boot would find them."""
    boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    for file in list(STATE.iterdir()):
        file.rename(str(file).replace(boot, "earlier"))
    with suppress(FileNotFoundError):
        lib.unlink("/dev/mea/jobs", force=True)
    shutil.rmtree("/dev/.mea-hidden", ignore_errors=True)


def test_reload_moves_every_name() -> None:
    with machine() as env:
        before, old = populate(), module()
        os.unlink("/dev/mea/jobs")
        mea("reload", env=env)
        assert module() != old and dumps() == before
        mea("reload", env=env, user=ALICE, status=1, error="only root")


def test_any_descriptor_is_named_and_nothing_changes() -> None:
    with machine() as env:
        before, old = populate(), module()
        sender, receiver = lib.channel("spsc")
        with sender, receiver, lib.open_viewer("jobs"), \
                open("/dev/mea-channel"):
            mea("reload", env=env, status=1, error=[
                f"process {os.getpid()} (", "an anonymous channel open",
                "/dev/mea/jobs open", "/dev/mea-channel open"])
        assert module() == old and dumps() == before


def test_the_names_come_back_after_any_failure() -> None:
    with machine("1m") as env:
        before = populate()
        subprocess.run(f"cat /dev/zero >{STATE}/filler; truncate -s -8192 "
                       f"{STATE}/filler", shell=True, capture_output=True)
        mea("reload", env=env, status=1, error="No space left")
        (STATE / "filler").unlink()
        assert dumps() == before

        script("rmmod", "exit 1")
        mea("reload", env=env, status=1, error="could not be unloaded")
        assert dumps() == before
        os.unlink("rmmod")

        os.rename("modprobe", "good")
        script("modprobe", "exit 1")
        mea("reload", env=env, status=1, error="names wait in /var/lib/mea")
        assert {file.stat().st_mode for file in STATE.iterdir()} == {0o100600}
        os.rename("good", "modprobe")
        mea("reload", env=env)
        assert dumps() == before


def test_a_reload_that_is_killed_at_any_step_is_finished_by_the_next() -> None:
    with machine() as env:
        mea("create jobs queue")
        mea("send jobs one two")
        before = mea("dump jobs").stdout
        killer = shutil.copy(BUILD / "mea-tests/killer.so", ".")
        for step in itertools.count(1):
            doomed = start("reload", env=env | {"LD_PRELOAD": killer,
                                                "MEA_KILL_AT": str(step)})
            if doomed.wait() == 0:
                break
            assert doomed.returncode == -9
            mea("reload", env=env)
            assert mea("dump jobs").stdout == before, step
            assert not list(STATE.iterdir())
        assert step > 6


def test_a_queue_at_its_quota_waits_for_a_higher_one() -> None:
    limit = Path("/sys/module/mea_channel/parameters/user_bytes")
    with machine() as env:
        usual, small = limit.read_text(), 1 << 20
        mea("create own queue --capacity unbounded", user=ALICE)
        limit.write_text(str(small))
        mea("send own", (bytes(60000) + b"\n") * 20, user=ALICE, status=1,
            error="quota")
        before = mea(f"dump {OWN}").stdout
        script("modprobe",
               f"insmod {os.environ['MEA_MODULE']} user_bytes={small - 4096}")
        mea("reload", env=env, status=1,
            error=[f"had user_bytes={small},", "stays in /var/lib/mea"])
        limit.write_text(usual)
        mea("apply")
        assert mea(f"dump {OWN}").stdout == before


def test_the_boot_after_a_killed_save_has_all_or_says_so() -> None:
    with machine():
        CONF.write_text("jobs queue --persist\n")
        killer = shutil.copy(BUILD / "mea-tests/killer.so", ".")
        warned = False
        for step in itertools.count(1):
            mea("apply")
            sent = b"early\n"
            with lib.open_sender("jobs") as sender:
                sender.send(b"early")
                doomed = start("save", env=os.environ | {
                    "LD_PRELOAD": killer, "MEA_KILL_AT": str(step)})
                doomed.communicate()
                with suppress(lib.Closed):
                    sender.send(b"late")
                    sent += b"late\n"
            reboot()
            boot = start("apply")
            said = boot.communicate()[1]
            warned |= b"may have lost its newest" in said
            assert drain("jobs") == sent or b" lost its " in said, step
            if doomed.returncode == 0:
                break
        assert warned


def test_persist_restores_exactly_once() -> None:
    with machine():
        CONF.write_text("jobs queue --persist\nother queue\n")
        mea("apply")
        mea("send jobs", JOBS)
        mea("save")
        assert os.path.exists("/dev/mea/other")
        assert not os.path.exists("/dev/mea/jobs")
        reboot()
        mea("apply")
        assert drain("jobs") == JOBS
        mea("apply")
        assert counter("jobs", "depth") == 0
        assert [file.suffix for file in STATE.iterdir()] == [".persist"]


def test_the_boot_after_a_crash_or_a_failed_save_names_the_loss_once() -> None:
    with machine("4k"):
        CONF.write_text("jobs queue --persist\n")
        mea("apply")
        mea("send jobs", JOBS)
        mea("save", status=1, error=["No space left", "jobs was not saved"])
        assert counter("jobs", "depth") == 1000
        reboot()
        mea("apply", error="/dev/mea/jobs has lost its contents")
        mea("apply")
        mea("rm jobs")
        mea("save")
        reboot()
        mea("apply")


def test_a_sender_that_outlasts_the_save_is_told() -> None:
    with machine():
        CONF.write_text("jobs queue --persist\n")
        mea("apply")
        sender = start("send jobs")
        assert sender.stdin
        sender.stdin.write(b"early\n")
        until_counter("jobs", "depth", 1)
        mea("save")
        finish(sender, b"late\n", status=1, error="jobs")
        mea("apply")
        mea("send jobs after")
        assert drain("jobs") == b"early\nafter\n"


def test_a_saved_name_never_replaces_one_that_has_been_used() -> None:
    with machine():
        CONF.write_text("jobs queue --persist\n")
        mea("apply")
        mea("send jobs old")
        mea("save")
        mea("create jobs queue")
        mea("send jobs new")
        mea("apply", status=1, error="created anew")
        assert drain("jobs") == b"new\n"
        mea("rm jobs")
        mea("create jobs queue")
        mea("apply")
        assert drain("jobs") == b"old\n"


main(globals())
