# SPDX-License-Identifier: MIT
"""The values that describe channels and messages.

None is a tuple: a program that unpacked one would break when it gains a field.
"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field, fields
from typing import Any, Literal

from . import _libmea

Capacity = int | Literal["rendezvous", "unbounded"]

_CAPACITIES: dict[Capacity | None, int] = {
    None: _libmea.CAPACITY_DEFAULT,
    "rendezvous": _libmea.CAPACITY_RENDEZVOUS,
    "unbounded": _libmea.CAPACITY_UNBOUNDED,
}
_CAPACITY_WORDS = {value: word for word, value in _CAPACITIES.items()}
_OPTIONS = {name.replace("-", "_"): 1 << bit for bit in range(32)
            if (name := _libmea.option_name(1 << bit))}


def in_range(name: str, value: object, low: int, high: int) -> int:
    """Check a number before C would cut it to its field."""
    if not isinstance(value, int) or not low <= value <= high:
        raise ValueError(f"{name} must be {low} to {high}, not {value!r}")
    return value


@dataclass(frozen=True, slots=True)
class Config:
    """What a channel is created with. None stands for a default."""

    kind: str = "mpmc"
    capacity: Capacity | None = None
    max_size: int | None = None
    max_bytes: int | None = None
    _: KW_ONLY
    fixed_size: bool = False
    single_sender: bool = False
    lines: bool = False
    drop_oldest: bool = False
    ack: bool = False
    credentials: bool = False
    attachments: bool = False
    timestamps: bool = False


def pack_limit(name: str, value: int | None, high: int) -> int:
    return 0 if value is None else in_range(name, value, 1, high)


def pack_config(config: Config) -> tuple[int, int, int, int, int]:
    kind = _libmea.kind_parse(config.kind)
    if kind < 0:
        raise ValueError(f"no kind {config.kind!r}; there are: "
                         + ", ".join(_names(-1, _libmea.kind_name)))
    return (kind,
            sum(bit for name, bit in _OPTIONS.items()
                if getattr(config, name)),
            _CAPACITIES.get(config.capacity)
            or in_range("capacity", config.capacity, 1, _libmea.CAPACITY_MAX),
            pack_limit("max_size", config.max_size, 2**32 - 1),
            pack_limit("max_bytes", config.max_bytes, 2**64 - 1))


def unpack_config(packed: tuple[int, int, int, int, int]) -> Config:
    kind, options, capacity, max_size, max_bytes = packed
    return Config(_libmea.kind_name(kind) or str(kind),
                  _CAPACITY_WORDS.get(capacity, capacity), max_size, max_bytes,
                  **{name: True for name, bit in _OPTIONS.items()
                     if options & bit})


@dataclass(slots=True)
class Message:
    """A message with all that the kernel tells of it.

    `lag` counts the messages missed just before it. Without the credentials
    option `pid`, `uid` and `gid` are 0, -1 and -1. Each of `fds` is a new
    descriptor, which the caller closes, or a negative errno. `handed_back`
    counts the earlier `deliveries` that ended with nack() and not in a crash.
    `time_ns` is when it was sent, as time.time_ns() counts, or 0 without the
    timestamps option. Only browse() sets `in_flight` and `holder_pid`.
    """

    data: bytes
    seq: int
    lag: int
    deliveries: int
    pid: int
    uid: int
    gid: int
    fds: tuple[int, ...]
    # Left out of ==, so that one made of the fields above still matches.
    handed_back: int = field(default=0, compare=False)
    time_ns: int = field(default=0, compare=False)
    in_flight: bool = field(default=False, compare=False)
    holder_pid: int = field(default=0, compare=False)


# The extension makes and frees a Message by itself.
MESSAGE_LAYOUT = _libmea.message_layout(
    Message, tuple(getattr(Message, each.name) for each in fields(Message)))


@dataclass(frozen=True, slots=True)
class Stat:
    """A view of a channel.

    `control`, `backlog`, `last_lag` and `total_lag` are the endpoint's.
    """

    config: Config
    named: bool
    shutdown: bool
    senders_gone: bool
    receivers_gone: bool
    control: bool
    id: int
    overhead: int
    depth: int
    in_flight: int
    bytes: int
    memory: int
    senders: int
    receivers: int
    waiting_senders: int
    waiting_receivers: int
    sent: int
    received: int
    dropped: int
    lagged: int
    redelivered: int
    claimed: int
    abandoned: int
    claimant_pid: int
    slowest_pid: int
    backlog: int
    last_lag: int
    total_lag: int
    handed_back: int = 0
    cgroup_id: int = 0
    oldest_age_ns: int = 0


def unpack_stat(packed: tuple[Any, ...]) -> Stat:
    config, _, state, rights, counters = packed
    return Stat(unpack_config(config),
                bool(state & _libmea.STATE_NAMED),
                bool(state & _libmea.STATE_SHUTDOWN),
                bool(state & _libmea.STATE_SENDERS_GONE),
                bool(state & _libmea.STATE_RECEIVERS_GONE),
                bool(rights & _libmea.RIGHT_CONTROL), *counters)


@dataclass(frozen=True, slots=True)
class Info:
    """What the loaded module offers, and the caller's use of its limits."""

    abi_version: int
    exempt: bool
    kinds: tuple[str, ...]
    options: tuple[str, ...]
    max_size: int
    max_capacity: int
    max_spin_ns: int
    user_bytes: int
    used_bytes: int
    user_names: int
    used_names: int
    user_fds: int
    used_fds: int
    total_bytes: int = 0
    total_used: int = 0
    max_slot: int = 0
    object_kinds: tuple[str, ...] = ()


def _names(mask: int, name_of: Callable[[int], str | None]) -> tuple[str, ...]:
    return tuple(name for bit in range(32)
                 if mask >> bit & 1 and (name := name_of(bit)))


def info() -> Info:
    """Ask the module what it offers."""
    version, flags, kinds, options, *limits, objects = _libmea.info()
    numbers: Any = *limits, _names(objects, _libmea.object_kind_name)
    return Info(version, bool(flags & _libmea.INFO_EXEMPT),
                _names(kinds, _libmea.kind_name),
                tuple(name for name, bit in _OPTIONS.items() if options & bit),
                *numbers)
