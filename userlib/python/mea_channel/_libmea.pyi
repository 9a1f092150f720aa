# SPDX-License-Identifier: MIT
from typing import Any

from _typeshed import FileDescriptorLike, ReadableBuffer

_Config = tuple[int, int, int, int, int]
_Fds = tuple[FileDescriptorLike, ...]
_Message = tuple[bytes, int, int, int, int, int, int, tuple[int, ...]]
_Stat = tuple[_Config, int, int, int, tuple[Any, ...]]
_Timeout = float | None

VERSION: str
CAPACITY_MAX: int
CAPACITY_DEFAULT: int
CAPACITY_RENDEZVOUS: int
CAPACITY_UNBOUNDED: int
MAX_BATCH: int
INFO_EXEMPT: int
ROLE_SENDER: int
ROLE_RECEIVER: int
ROLE_HANDLE: int
IOC_OPEN: int
IOC_CLONE: int
IOC_SUBSCRIBE: int
OPEN_SENDER: int
OPEN_RECEIVER: int
OPEN_NO_CONTROL: int
OPEN_FROM_OLDEST: int
RIGHT_CONTROL: int
STATE_NAMED: int
STATE_SHUTDOWN: int
STATE_SENDERS_GONE: int
STATE_RECEIVERS_GONE: int
SET_STREAM: int
SET_SKIP_LAG: int
SET_WATCH_PEERS: int
SET_SPIN_NS: int
SEND_DROP_OLDEST: int
SEND_DROP_NEWEST: int


def kind_name(kind: int, /) -> str | None: ...
def kind_parse(name: str, /) -> int: ...
def option_name(bit: int, /) -> str | None: ...
def create(config: _Config, initial: bytes, /) -> tuple[int, int]: ...
def unlink(name: bytes, force: bool, /) -> int: ...
def path(name: bytes, /) -> str: ...
def open(name: bytes, role: int, /) -> int: ...
def derive(fd: int, request: int, flags: int, /) -> int: ...
def follow(*leaders: FileDescriptorLike) -> int: ...
def shutdown(fd: int, /) -> int: ...
def settings(fd: int, change: int, on: int, ns: int, /) -> tuple[int, int]: ...
def info() -> tuple[int, ...]: ...
def stat(fd: int, name: bytes = ..., /) -> _Stat: ...
def send(fd: int, data: ReadableBuffer, t: _Timeout, fds: _Fds, /) -> int: ...
def offer(fd: int, data: ReadableBuffer, /) -> int: ...
def offer_end(fd: int, /) -> int | None: ...
def recv(fd: int, t: _Timeout, peek: bool, /) -> bytes: ...
def recv_message(fd: int, t: _Timeout, /) -> _Message: ...
def settle(fd: int, seq: int, done: bool, /) -> int: ...


def create_named(name: bytes, config: _Config, initial: bytes,
                 mode: int, uid: int, gid: int, /) -> int: ...


def send_batch(fd: int, messages: tuple[ReadableBuffer, ...],
               t: _Timeout, /) -> int: ...


def recv_batch(fd: int, t: _Timeout, count: int,
               size: int, /) -> list[_Message]: ...


def force_send(fd: int, data: ReadableBuffer, how: int,
               room: int, /) -> bytes | None: ...


def call_start(fd: int, data: ReadableBuffer, t: _Timeout,
               fds: _Fds, /) -> int: ...
