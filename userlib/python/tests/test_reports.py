# SPDX-License-Identifier: MIT
"""What the package says when it refuses, or when messages are at stake."""

import ctypes
import errno
import os
import select
import shutil
import struct
import tempfile
import unittest
import warnings
from pathlib import Path

import mea_channel as mea
from mea_channel import Config
from waiting import in_child

LANDLOCK_CREATE_RULESET, LANDLOCK_RESTRICT_SELF = 444, 446
LANDLOCK_IOCTL_DEV = 1 << 15


def forbid(access: int) -> bool:
    """Deny it everywhere with Landlock. False if this kernel cannot."""
    libc = ctypes.CDLL(None)
    ruleset = libc.syscall(LANDLOCK_CREATE_RULESET, struct.pack("Q", access),
                           ctypes.c_size_t(8), 0)
    return ruleset >= 0 and not libc.syscall(LANDLOCK_RESTRICT_SELF,
                                             ruleset, 0)


class Named(unittest.TestCase):
    def create(self, config: Config) -> mea.Handle:
        def remove() -> None:
            if os.path.exists("/dev/mea/python"):
                mea.unlink("python", force=True)

        self.addCleanup(remove)
        return mea.create("python", config)


class Refusals(Named):
    def test_a_bad_configuration_is_explained(self) -> None:
        for config, word in (
                (Config("watch", ack=True), "ack needs"),
                (Config("disruptor-multi", 3), "power of two"),
                (Config("spsc", "rendezvous", timestamps=True), "timestamps"),
                (Config(lines=True, fixed_size=True), "fixed_size"),
                (Config(max_size=1 << 30), "max_size is above"),
                (Config(max_bytes=8), "max_bytes is too small")):
            for create in mea.channel, self.create:
                with self.assertRaisesRegex(mea.BadConfig, word) as caught:
                    create(config)
                self.assertEqual(caught.exception.errno, errno.EINVAL)
        self.assertRaisesRegex(mea.BadConfig, "only a watch",
                               mea.channel, initial=b"a")
        self.assertRaisesRegex(mea.BadConfig, "oneshot",
                               self.create, Config("oneshot"))
        for call in mea.create, mea.open_sender, mea.unlink:
            self.assertRaisesRegex(OSError, "1 to 63.*a b", call, "a b")

    def test_a_denial_is_not_taken_for_another_file(self) -> None:
        def look() -> mea.Stat:
            os.setuid(4242)
            return mea.stat("python")

        self.create(Config())
        denied = "PermissionError: [Errno 13]"
        self.assertIn("Stat(", in_child(look))
        node = os.stat(mea.path("python")).st_rdev
        sysfs = Path(f"/sys/dev/char/{os.major(node)}:{os.minor(node)}")
        for attribute in sysfs.glob("channel/*"):
            attribute.chmod(0)
        self.assertIn(denied, in_child(look))
        # Landlock knows of ioctls since Linux 6.10. The debug kernel has none.
        if in_child(lambda: forbid(LANDLOCK_IOCTL_DEV)) == "True":
            for call in (mea.open_sender, mea.open_receiver, mea.open_handle,
                         lambda _: mea.Sender(os.open(mea.path("python"),
                                                      os.O_WRONLY))):
                self.assertIn(denied, in_child(
                    lambda: forbid(LANDLOCK_IOCTL_DEV) and call("python")))
        with open("/dev/urandom") as other:
            self.assertRaises(mea.NotAChannel, mea.Receiver, other.fileno())

    def test_a_reply_channel_with_credentials_is_refused(self) -> None:
        tx, rx = mea.channel(Config(attachments=True))
        log_tx, log = mea.channel(Config(credentials=True))
        tx.send(b"echo", fds=[log_tx])
        request = rx.recv_request()
        self.assertRaisesRegex(PermissionError, "credentials",
                               request.reply, request.data)
        log_tx.close()
        self.assertRaises(mea.EndOfChannel, log.recv, 0)

    def test_the_quota(self) -> None:
        def fill() -> None:
            os.setuid(4242)
            tx, rx = mea.channel(Config("mpsc", "unbounded"))
            while True:
                tx.send(bytes(60000))

        limit = Path("/sys/module/mea_channel/parameters/user_bytes")
        self.addCleanup(limit.write_text, limit.read_text())
        limit.write_text(str(1 << 20))
        self.assertRegex(in_child(fill), r"^QuotaExceeded: .*info\(\)")


class Backlog(Named):
    def test_unlink_and_the_last_close_count_it(self) -> None:
        handle = self.create(Config(ack=True))
        first, last = handle.receiver(), handle.receiver()
        handle.sender().send_batch([b"a", b"b", b"c"])
        first.recv_message()
        with warnings.catch_warnings(action="error"):
            handle.receiver().close()
            self.assertEqual(mea.unlink("python"), 3)
            first.close()
        with self.assertWarnsRegex(RuntimeWarning, "3 messages are lost"):
            last.close()

    def test_a_receiver_made_after_unlink_warns_too(self) -> None:
        handle = self.create(Config())
        first = handle.receiver()
        handle.sender().send(b"a")
        mea.unlink("python")
        clone = first.clone()
        rebuild, args = clone.__reduce__()
        last = rebuild(*args)
        first.close()
        os.close(clone.detach())
        with self.assertWarnsRegex(RuntimeWarning, "1 message is lost"):
            last.close()

    def test_only_stat_clears_a_peers_event(self) -> None:
        handle = self.create(Config())
        rx = handle.receiver()
        rx.watch_peers = True
        handle.sender()
        mea.Receiver(os.dup(rx.fileno())).close()
        rebuild, args = rx.__reduce__()
        rebuild(*args).close()
        self.assertEqual(select.select([], [], [rx], 0)[2], [rx])
        rx.stat()
        self.assertEqual(select.select([], [], [rx], 0)[2], [])

    def test_leave_lets_the_last_receiver_drain(self) -> None:
        handle = self.create(Config())
        tx, rx = handle.sender(), handle.receiver()
        tx.send_batch([b"a", b"b"])
        mea.unlink("python")
        self.assertEqual(rx.leave(), 2)
        self.assertRaises(mea.Closed, tx.send, b"c")
        self.assertEqual(list(rx), [b"a", b"b"])


class Lines(Named):
    def test_copyfile_sends_each_line(self) -> None:
        rx = self.create(Config(max_size=64, lines=True)).receiver()
        lines = [b"line %04d\n" % n for n in range(900)]
        with tempfile.NamedTemporaryFile() as file:
            file.writelines(lines)
            file.flush()
            shutil.copyfile(file.name, mea.path("python"))
        self.assertEqual([m.data for m in rx.recv_batch(1024, 0)], lines)

    def test_close_reports_a_line_that_was_too_long(self) -> None:
        rx = self.create(Config(max_size=8, lines=True)).receiver()
        tx = mea.open_sender("python")
        tx.stream = True
        os.write(tx.fileno(), b"much too long\nshort\n")
        self.assertRaises(mea.BadSize, tx.close)
        self.assertEqual((tx.closed, rx.recv(0)), (True, b"short\n"))


class Memory(Named):
    def test_a_full_cgroup_refuses(self) -> None:
        def fill() -> None:
            (cgroup / "cgroup.procs").write_text("0")
            while True:
                tx.send(data)

        cgroup, data = Path("/sys/fs/cgroup/mea-python"), bytes(60000)
        (cgroup.parent / "cgroup.subtree_control").write_text("+memory")
        cgroup.mkdir()
        self.addCleanup(cgroup.rmdir)
        (cgroup / "memory.max").write_text("32M")
        tx, rx = mea.channel(Config("mpsc", "unbounded"))
        self.assertRegex(in_child(fill), "^OutOfMemory: .*cgroup")
        self.assertEqual(rx.stat().cgroup_id, cgroup.stat().st_ino)
        info = mea.info()
        self.assertGreaterEqual(info.total_bytes, info.user_bytes)
        self.assertLess(info.total_used, info.total_bytes)
        self.assertIn("mutex", info.object_kinds)

    def test_a_batch_of_the_largest_slots(self) -> None:
        size = min(mea.info().max_slot, 17 << 20)
        tx, rx = mea.channel(Config("disruptor-single", 1, size))
        tx.send(b"a")
        self.assertEqual([each.data for each in rx.recv_batch()], [b"a"])
