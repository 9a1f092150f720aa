# SPDX-License-Identifier: MIT
"""What every kind of object has: creating, opening, passing on and closing."""

from __future__ import annotations

import errno
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, ClassVar, Literal, Self, TypeVar

from . import _libmea
from ._libmea import File
from ._names import Name, about, pack_access
from ._object_stat import ObjectStat, unpack_object_stat
from ._records import in_range, pack_limit
from .errors import BadConfig, WrongKind, from_errno

Key = bytes | str
_M = TypeVar("_M", bound="Member")

_ACCESS = {"r": _libmea.RIGHT_OBSERVE, "w": _libmea.RIGHT_TAKE_PART,
           "rw": _libmea.RIGHT_OBSERVE | _libmea.RIGHT_TAKE_PART}

# Members that the program dropped while it held something, by the object's
# id. Closing one could abandon the hold, and let another process in.
_kept: dict[int, Member] = {}


def pack_count(name: str, value: int, low: int = 0) -> int:
    return in_range(name, value, low, _libmea.COUNT_MAX)


def pack_key(key: Key) -> bytes:
    packed = key.encode() if isinstance(key, str) else bytes(memoryview(key))
    in_range("a key's length", len(packed), 0, _libmea.KEY_MAX)
    return packed


class Member:
    """One open file of an object.

    A constructor makes an anonymous object. With `name` it opens that object,
    and creates it first if there is none; only then do its other arguments
    count. The name stays until mea_channel.unlink().
    """

    _KIND: ClassVar[str]
    # The attributes that a copy takes over
    _COPIED: ClassVar[tuple[str, ...]] = ()
    _file = File(-errno.EBADF)

    def _create(self, name: Name | None, mode: int, count: int = 0,
                max_size: int | None = None,
                max_bytes: int | None = None) -> None:
        config = (_libmea.object_kind_parse(self._KIND), count,
                  pack_limit("max_size", max_size, 2**32 - 1),
                  pack_limit("max_bytes", max_bytes, 2**64 - 1))
        if name is None:
            return self._take(_new(config))
        with about(name) as encoded:
            self._take(_open_or_new(config, encoded, mode))

    def _take(self, fd: int) -> None:
        """As _adopt(), for a descriptor that nobody else would close."""
        try:
            self._adopt(fd)
        except OSError:
            os.close(fd)
            raise

    def _adopt(self, fd: int) -> None:
        kind, self._id, self._count, self._max_size = _libmea.identify(fd)
        if kind != self._KIND:
            raise WrongKind(errno.EPROTOTYPE,
                            f"its kind is {kind}, not {self._KIND}")
        # What ends each wait of an event loop, which has its own descriptor
        self._waits: set[Callable[[], None]] = set()
        self._file = File(fd)
        self._opened()

    def _opened(self) -> None:
        """For a subclass to finish, however the descriptor came."""

    @classmethod
    def open(cls, name: Name, access: Literal["r", "w", "rw"] = "rw") -> Self:
        """Open an object that exists: "r" to observe, "w" to take part."""
        if access not in _ACCESS:
            raise ValueError(f"access must be r, w or rw, not {access!r}")
        member = cls.__new__(cls)
        with about(name) as encoded:
            member._take(_libmea.object_open(encoded, _ACCESS[access]))
        return member

    @classmethod
    def from_fd(cls, fd: int) -> Self:
        """Check an inherited descriptor and take it over."""
        member = cls.__new__(cls)
        member._adopt(fd)
        return member

    def _copied(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in self._COPIED}

    def clone(self, *, control: bool = True, observe: bool = True,
              take_part: bool = True) -> Self:
        """Return another member, without the rights that are False."""
        drop = (_libmea.RIGHT_CONTROL * (not control)
                | _libmea.RIGHT_OBSERVE * (not observe)
                | _libmea.RIGHT_TAKE_PART * (not take_part))
        return _copy(type(self), _libmea.object_clone(self._file, drop),
                     self._copied())

    def fileno(self) -> int:
        if (fd := self._file.fd) < 0:
            raise from_errno(errno.EBADF)
        return fd

    def stat(self) -> ObjectStat:
        return unpack_object_stat(_libmea.object_stat(self._file))

    def _in_state(self, bit: int) -> bool:
        return bool(_libmea.glance(self._file)[0] & bit)

    def _available(self) -> int:
        return _libmea.glance(self._file)[2]

    @property
    def closed(self) -> bool:
        return self._file.fd < 0

    def close(self) -> None:
        """Close it. The process's last descriptor abandons what it holds.

        Calls that other threads or tasks wait in raise OSError(EBADF).
        """
        if not self.closed:
            self._file.close()
            for interrupt in self._waits.copy():
                interrupt()
            _kept.pop(self._id, None)

    def __del__(self, exiting: Callable[[], bool] = sys.is_finalizing) -> None:
        # The File closes itself unless this is kept. At exit, globals may be
        # gone already.
        if not self.closed and not exiting():
            _kept.pop(self._id, None)
            if _libmea.may_hold(self._file):
                _kept[self._id] = self

    def _describe(self) -> str:
        return f"fd={self._file.fd}"

    def __repr__(self) -> str:
        return (f"<sync.{type(self).__name__} at {id(self):#x}: "
                f"{'closed' if self.closed else self._describe()}>")

    def __reduce__(self) -> tuple[Any, ...]:
        # Imported here because most programs never need it, and it is large.
        from multiprocessing.reduction import DupFd
        return _inherit, (type(self), DupFd(self.fileno()), self._id,
                          self._copied())


def _new(config: tuple[int, int, int, int], *node: bytes | int) -> int:
    try:
        return _libmea.object_create(config, *node)
    except OSError as error:
        if error.errno != errno.EINVAL or not any(config[2:]):
            raise
        raise BadConfig(errno.EINVAL, "max_size must be within "
                        "info().max_size, and max_bytes have room for such a "
                        "value and its overhead") from None


def _open_or_new(config: tuple[int, int, int, int], name: bytes,
                 mode: int) -> int:
    try:
        return _libmea.object_open(name, _ACCESS["rw"])
    except FileNotFoundError:
        with suppress(FileExistsError):  # Another process was quicker.
            return _new(config, name, *pack_access(mode, -1, -1))
    except PermissionError:
        # A new node is root's for a moment. Creating its path waits for that,
        # and unlike a bare name cannot make a private twin of a system name.
        with suppress(OSError):
            return _new(config, os.fsencode(_libmea.path(name)),
                        *pack_access(mode, -1, -1))
    return _libmea.object_open(name, _ACCESS["rw"])


def _copy(kind: type[_M], fd: int, attributes: dict[str, object]) -> _M:
    member = kind.__new__(kind)
    vars(member).update(attributes)
    member._take(fd)
    return member


def _inherit(kind: type[Member], duplicate: Any, object_id: int,
             attributes: dict[str, object]) -> Member:
    fd = duplicate.detach()
    os.set_inheritable(fd, False)
    member = _copy(kind, fd, attributes)
    # DupFd goes by the number, which another thread may have closed meanwhile.
    if member._id != object_id:
        raise OSError(errno.EBADF, "it was closed while it was being passed")
    return member
