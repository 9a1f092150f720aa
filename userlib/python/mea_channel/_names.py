# SPDX-License-Identifier: MIT
"""Creating, finding and removing channels."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from . import _libmea
from ._endpoints import Handle, Receiver, Sender
from ._records import Config, Stat, in_range, pack_config, read_stat

Name = str | os.PathLike[str]


@contextmanager
def _about(name: Name) -> Iterator[bytes]:
    """Encode a name, and show it in any error."""
    try:
        yield os.fsencode(name)
    except OSError as error:
        error.filename = os.fspath(name)
        raise


def _config(config: Config | str) -> tuple[int, int, int, int, int]:
    return pack_config(Config(config) if isinstance(config, str) else config)


def channel(config: Config | str = "mpmc", *,
            initial: bytes = b"") -> tuple[Sender, Receiver]:
    """Create an anonymous channel. `initial` is a watch's first value."""
    sender, receiver = _libmea.create(_config(config), initial)
    return Sender(sender), Receiver(receiver)


def create(name: Name, config: Config | str = "mpmc", *, initial: bytes = b"",
           mode: int = 0o600, uid: int = -1, gid: int = -1) -> Handle:
    """Create a named channel, which lasts until unlink()."""
    with _about(name) as encoded:
        return Handle(_libmea.create_named(
            encoded, _config(config), initial,
            in_range("mode", mode, 0, 0o777),
            in_range("uid", uid, -1, 2**32 - 2),
            in_range("gid", gid, -1, 2**32 - 2)))


def unlink(name: Name, *, force: bool = False) -> None:
    """Remove a name. Without `force`, raise NotEmpty rather than lose data."""
    with _about(name) as encoded:
        _libmea.unlink(encoded, force)


def open_sender(name: Name) -> Sender:
    with _about(name) as encoded:
        return Sender(_libmea.open(encoded, _libmea.ROLE_SENDER))


def open_receiver(name: Name) -> Receiver:
    with _about(name) as encoded:
        return Receiver(_libmea.open(encoded, _libmea.ROLE_RECEIVER))


def open_handle(name: Name) -> Handle:
    with _about(name) as encoded:
        return Handle(_libmea.open(encoded, _libmea.ROLE_HANDLE))


def path(name: Name) -> str:
    """Return the path of an existing name's node."""
    with _about(name) as encoded:
        return _libmea.path(encoded)


def stat(name: Name) -> Stat:
    """Look at a named channel without joining it or opening its node."""
    with _about(name) as encoded:
        return read_stat(-1, encoded)
