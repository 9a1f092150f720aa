# SPDX-License-Identifier: MIT
from collections.abc import Sequence
from types import EllipsisType
from typing import Any, Generic, NewType, TypeVar

from _typeshed import FileDescriptorLike, ReadableBuffer

from ._records import Message


class File:
    """Owns a descriptor, or holds the -errno that calls fail with."""

    def __new__(cls, fd: int, /) -> "File": ...
    @classmethod
    def for_reply(cls, fd: int, /) -> "File": ...
    @property
    def fd(self) -> int: ...
    def close(self) -> None: ...
    def detach(self) -> int: ...


class Slot:
    def __buffer__(self, flags: int, /) -> memoryview: ...


class _Span:
    @property
    def seq(self) -> int: ...
    @property
    def count(self) -> int: ...
    @property
    def slots(self) -> tuple[Slot, ...]: ...
    def __buffer__(self, flags: int, /) -> memoryview: ...
    def __exit__(self, *exception: object) -> None: ...


class Claim(_Span):
    def publish(self, size: int | Sequence[int] | None = None) -> None: ...
    def abandon(self) -> None: ...
    def __enter__(self) -> "Claim": ...


class Batch(_Span):
    def release(self, count: int | None = None) -> None: ...
    def __enter__(self) -> "Batch": ...


class Mapping:
    """One mapped end of a ring, which gives out Claims or Batches."""

    @property
    def closed(self) -> bool: ...
    def take(self, count: int, rows: bool, wait: float | None, /) -> Any: ...
    def close(self) -> None: ...


def map_ring(file: File, sends: bool, strategy: int, /) -> Mapping: ...
def memfd_create() -> int: ...
def pidfd_open(pid: int, /) -> int: ...


RING_BLOCK: int
RING_SPIN: int
RING_YIELD: int
RING_PHASED: int

_Config = tuple[int, int, int, int, int]
_Fds = tuple[File | FileDescriptorLike, ...]
_Layout = NewType("_Layout", object)
_Stat = tuple[_Config, int, int, int, tuple[Any, ...]]
_Timeout = float | None
# ... queues the wait.
_Wait = float | None | EllipsisType
_Request = tuple[int, int, bytes | None]
_Args = TypeVar("_Args")
_Result = TypeVar("_Result")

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
SET_PER_PROCESS: int
SET_SPIN_NS: int
TRAIT_QUEUE: int
SEND_DROP_OLDEST: int
SEND_DROP_NEWEST: int
COUNT_MAX: int
KEY_MAX: int
RIGHT_OBSERVE: int
RIGHT_TAKE_PART: int
ACQUIRE_SHARED: int
ACQUIRE_CONSUME: int
BARRIER_LEADER: int
OBJECT_STATE_NAMED: int
OBJECT_STATE_ABANDONED: int
OBJECT_STATE_EXCLUSIVE: int
OBJECT_STATE_BROKEN: int
OBJECT_STATE_SIGNALLED: int
OBJECT_STATE_FULL: int
MEMBER_PARTICIPANT: int
MEMBER_SETTLED: int
PARTY_SHARED: int
PARTY_QUEUED: int
PARTY_CONDITION: int
IOC_RELEASE: int
IOC_DOWNGRADE: int
IOC_ADD: int
IOC_REMOVE: int
IOC_REMOVE_FREE: int
IOC_SET_PERMITS: int
IOC_WAIT: int
IOC_WAIT_DONE: int
IOC_COUNT_DOWN: int
IOC_RESET: int
IOC_BARRIER_JOIN: int
IOC_BARRIER_LEAVE: int
IOC_BARRIER_BREAK: int
IOC_SIGNAL: int
IOC_BEGIN: int
IOC_GET: int
IOC_WAIT_VALUE: int
IOC_ABORT: int


class _Operation(Generic[_Args, _Result]):
    """Called with [], so that no signal's handler can discard its result."""

    def __getitem__(self, args: _Args, /) -> _Result: ...


send: _Operation[tuple[File, ReadableBuffer, _Timeout, _Fds], int]
send_batch: _Operation[tuple[File, tuple[ReadableBuffer, ...], _Timeout], int]
# How to make room, and the largest message that can be evicted
force_send: _Operation[tuple[File, ReadableBuffer, int, int], bytes | None]
offer: _Operation[tuple[File, ReadableBuffer], int]
offer_end: _Operation[tuple[File], int | None]
call_start: _Operation[tuple[File, ReadableBuffer, _Timeout, _Fds], int]
ask: _Operation[tuple[File, ReadableBuffer, _Timeout], bytes]
answer: _Operation[tuple[File, int, ReadableBuffer], bool]
peek: _Operation[tuple[File, _Timeout], bytes]
# The bool says that it is an ack queue. A batch adds its count, max_size, and
# whether the channel's messages have extras.
recv: _Operation[tuple[File, _Timeout, bool], bytes]
recv_message: _Operation[tuple[File, _Timeout, bool, _Layout], Message]
recv_batch: _Operation[tuple[File, _Timeout, bool, _Layout, int, int, bool],
                       list[Message]]
# The least sequence number, and the count and max_size of a batch
browse: _Operation[tuple[File, int, _Layout, int, int], list[Message]]
# A sequence number, and whether to acknowledge it or else hand it back
settle: _Operation[tuple[File, int, bool], int]

# Objects. A call that has no result yet returns None.
do: _Operation[tuple[File, int, int], int]
acquire: _Operation[tuple[File, _Request, _Wait], int | None]
wait: _Operation[tuple[File, int, _Wait], int | None]
queue_on_condition: _Operation[tuple[File, int], None]
# A condition, and whether to notify all
notify: _Operation[tuple[File, int, bool], int]
# A request, a key and max_size. The result is a value or a lead.
lookup: _Operation[tuple[File, int, bytes, int, _Wait], bytes | int | None]
end: _Operation[tuple[File, int], bytes | int]
finish: _Operation[tuple[File, int, ReadableBuffer], int]
forget: _Operation[tuple[File, bytes], int]
next_key: _Operation[tuple[File, bytes | None], bytes | None]
load: _Operation[tuple[File, int], tuple[bytes | None, int]]
store: _Operation[tuple[File, ReadableBuffer | None], int]
# max_size, and whether the version that follows has to match
swap: _Operation[tuple[File, ReadableBuffer | None, int, bool, int],
                 bytes | None]


class Owner:
    """The thread that holds a mutex or a write lock, and how often."""


class Lockable:
    def acquire(self, block: bool = True,
                timeout: float | None = None) -> bool: ...

    def _abandon(self) -> None: ...

    def _bind(self, file: File, request: _Request,
              owner: Owner | None,
              recursive: bool = False, /) -> None: ...

    def release(self) -> None: ...
    def __enter__(self) -> bool: ...
    def __exit__(self, *exception: object) -> None: ...
    def _is_mine(self) -> bool: ...
    def _wait(self, condition: int, timeout: _Timeout, /) -> bool: ...


def object_kind_name(kind: int, /) -> str | None: ...
def object_kind_parse(name: str, /) -> int: ...
def object_create(config: tuple[int, ...], /, *node: bytes | int) -> int: ...
def object_open(name: bytes, rights: int, /) -> int: ...
def object_clone(file: File, drop: int, /) -> int: ...
def object_join(file: File, /) -> int: ...
def object_stat(file: File, /) -> tuple[Any, ...]: ...
def object_stat_name(name: bytes, /) -> tuple[Any, ...]: ...
def identify(fd: int, /) -> tuple[str | None, int, int, int]: ...
# The object's state, the member's flags, and what is available
def glance(file: File, /) -> tuple[int, int, int]: ...
def may_hold(file: File, /) -> bool: ...


def kind_name(kind: int, /) -> str | None: ...
def kind_parse(name: str, /) -> int: ...
def kind_traits(kind: int, /) -> int: ...
def option_name(bit: int, /) -> str | None: ...
def message_layout(cls: type, slots: tuple[object, ...], /) -> _Layout: ...
def explain(config: _Config, /) -> str | None: ...
def create(config: _Config, initial: bytes, /) -> tuple[int, int]: ...
def unlink(name: bytes, force: bool, /) -> int: ...
def path(name: bytes, /) -> str: ...
def open(name: bytes, role: int, /) -> int: ...
def open_viewer(name: bytes, /) -> int: ...
def derive(file: File, request: int, flags: int, /) -> int: ...
def follow(*leaders: File | FileDescriptorLike) -> int: ...
def shutdown(file: File, /) -> int: ...
def leave(file: File, /) -> int: ...
def resize(file: File, capacity: int, max_bytes: int, /) -> int: ...
def seek(file: File, number: int, from_end: bool, /) -> int: ...
def arm(file: File, epoll: int, events: int, token: int, /) -> None: ...
def info() -> tuple[int, ...]: ...
def stat(file: File, peek: bool, /) -> _Stat: ...
def stat_fd(fd: int, /) -> _Stat: ...
def stat_name(name: bytes, /) -> _Stat: ...


def settings(file: File, change: int, on: int,
             spin_ns: int, /) -> tuple[int, int]: ...


def create_named(name: bytes, config: _Config, initial: bytes,
                 mode: int, uid: int, gid: int, /) -> int: ...
