#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""The Python package still offers all that it was released with.

The tables only ever gain entries; docs/abi.md has the rules.
"""

import dataclasses
import inspect
import sys
from collections.abc import Callable
from concurrent.futures.process import BrokenProcessPool
from operator import attrgetter

sys.path[:0] = ["build/python", "selftests/support"]
import mea_channel as mea  # noqa: E402
import mea_channel.aio  # noqa: E402, F401
import mea_channel.futures  # noqa: E402, F401
import mea_channel.ring  # noqa: E402, F401
import mea_channel.sync  # noqa: E402, F401
from cli import main  # noqa: E402

# Each lambda has the parameters of the function or constructor of that name.
CALLS = {
    "channel": lambda config="mpmc", *, initial=b"": ...,
    "create": lambda name, config="mpmc", *, initial=b"", mode=0o600, uid=-1,
    gid=-1: ...,
    "unlink": lambda name, *, force=False: ...,
    "open_sender": lambda name: ...,
    "open_receiver": lambda name: ...,
    "open_handle": lambda name: ...,
    "open_viewer": lambda name: ...,
    "path": lambda name: ...,
    "stat": lambda name: ...,
    "info": lambda: ...,
    "Config": lambda kind="mpmc", capacity=None, max_size=None, max_bytes=None,
    *, fixed_size=False, single_sender=False, lines=False, drop_oldest=False,
    ack=False, credentials=False, attachments=False, timestamps=False: ...,
    "Sender": lambda fd: ...,
    "Receiver": lambda fd: ...,
    "Handle": lambda fd: ...,
    "aio.Sender": lambda endpoint: ...,
    "aio.Receiver": lambda endpoint: ...,
    "futures.ProcessPoolExecutor": lambda max_workers=None, mp_context=None,
    initializer=None, initargs=(), *, max_tasks_per_child=None,
    max_retries=2: ...,
    "ring.Sender": lambda endpoint, strategy="block": ...,
    "ring.Receiver": lambda endpoint, strategy="block": ...,
}

CLOSING = {
    "close": lambda self: ...,
    "__enter__": lambda self: ...,
    "__exit__": lambda self, *exception: ...,
}
FILE = CLOSING | {
    "fileno": lambda self: ...,
    "detach": lambda self: ...,
    "stat": lambda self: ...,
}
ENDPOINT = FILE | {"subscribe": lambda self, *, from_oldest=False: ...}
METHODS = {
    "Endpoint": ENDPOINT,
    "Sender": ENDPOINT | {
        "send": lambda self, data, timeout=None, *, fds=(): ...,
        "send_batch": lambda self, messages, timeout=None: ...,
        "force_send": lambda self, data, drop="oldest": ...,
        "offer": lambda self, data: ...,
        "offer_end": lambda self: ...,
        "call": lambda self, data, timeout=None, *, fds=(): ...,
        "call_start": lambda self, data, timeout=None, *, fds=(): ...,
        "ask": lambda self, data, timeout=None: ...,
        "clone": lambda self, *, control=True: ...,
        "resize": lambda self, capacity=None, max_bytes=None: ...,
        "shutdown": lambda self: ...,
    },
    "Receiver": ENDPOINT | {
        "recv": lambda self, timeout=None: ...,
        "recv_message": lambda self, timeout=None: ...,
        "recv_batch": lambda self, limit=64, timeout=None: ...,
        "recv_request": lambda self, timeout=None: ...,
        "peek": lambda self, timeout=None: ...,
        "ack": lambda self, message: ...,
        "answer": lambda self, message, data: ...,
        "nack": lambda self, message: ...,
        "clone": lambda self: ...,
        "leave": lambda self: ...,
        "browse": lambda self, start=0: ...,
        "seek": lambda self, seq: ...,
        "seek_last": lambda self, count: ...,
        "follow": lambda self, *others: ...,
        "__iter__": lambda self: ...,
        "__next__": lambda self: ...,
    },
    "Handle": FILE | {
        "sender": lambda self, *, control=True: ...,
        "receiver": lambda self: ...,
        "browse": lambda self, start=0: ...,
        "resize": lambda self, capacity=None, max_bytes=None: ...,
        "shutdown": lambda self: ...,
    },
    "Request": CLOSING | {"reply": lambda self, data, *, fds=(): ...},
    "futures.ProcessPoolExecutor": {
        "submit": lambda self, fn, /, *args, **kwargs: ...,
        "map": lambda self, fn, *iterables, timeout=None, chunksize=1: ...,
        "shutdown": lambda self, wait=True, *, cancel_futures=False: ...,
        "terminate_workers": lambda self: ...,
        "kill_workers": lambda self: ...,
    },
    "ring.Sender": CLOSING | {
        "claim": lambda self, timeout=None: ...,
        "claim_batch": lambda self, count, timeout=None: ...,
    },
    "ring.Receiver": CLOSING | {
        "receive": lambda self, timeout=None: ...,
        "receive_batch": lambda self, limit=64, timeout=None: ...,
    },
    "ring.Claim": {
        "publish": lambda self, /, size=None: ...,
        "abandon": lambda self, /: ...,
    },
    "ring.Batch": {"release": lambda self, /, count=None: ...},
    "aio.Sender": CLOSING,
    "aio.Receiver": CLOSING | {"__aiter__": lambda self: ...},
}

ASYNC_CLOSING = {
    "__aenter__": lambda self: ...,
    "__aexit__": lambda self, *exception: ...,
}
COROUTINES = {
    "aio.Sender": ASYNC_CLOSING | {
        "send": lambda self, data, *, fds=(): ...,
        "send_batch": lambda self, messages: ...,
        "call": lambda self, data, *, fds=(): ...,
    },
    "aio.Receiver": ASYNC_CLOSING | {
        "recv": lambda self: ...,
        "recv_message": lambda self: ...,
        "recv_batch": lambda self, limit=64: ...,
        "recv_request": lambda self: ...,
        "peek": lambda self: ...,
        "__anext__": lambda self: ...,
    },
}

PROPERTIES = {
    "Sender": "closed stream watch_peers spin_ns",
    "Receiver": "closed stream watch_peers spin_ns skip_lag per_process",
    "Handle": "closed",
    "ring.Sender": "closed",
    "ring.Receiver": "closed",
    "ring.Claim": "seq count slots",
    "ring.Batch": "seq count slots",
}

# Locks and the other objects. A key names every class that has its entries.


def pin(table: dict, package: str, entries: dict) -> None:
    for names, entry in entries.items():
        for name in (f"{package}.{name}" for name in names.split()):
            if isinstance(entry, dict):
                table[name] = table.get(name, {}) | entry
            elif isinstance(entry, str):
                table[name] = f"{table.get(name, '')} {entry}"
            else:
                table[name] = entry


def plain(names: str) -> dict[str, Callable]:
    return dict.fromkeys(names.split(), lambda self: ...)


POOLS = "Semaphore BoundedSemaphore Admission JobServer"
MEMBERS = f"""Member Lock RLock RWLock {POOLS} Event Latch Barrier WaitGroup
    Shutdown Once SingleFlight Cell"""
AIO_LOCKS = "Claim Lock Semaphore Admission JobServer Condition"
AIO_MEMBERS = """Lock Semaphore Admission JobServer RWLock Event Latch Barrier
    WaitGroup Shutdown Once SingleFlight"""
pin(CALLS, "sync", {
    "stat": lambda name: ...,
    "Member.open": lambda name, access="rw": ...,
    "Member.from_fd": lambda fd: ...,
    "Lock RLock Event WaitGroup Shutdown":
    lambda *, name=None, mode=0o600: ...,
    "Semaphore BoundedSemaphore":
    lambda value=1, *, name=None, mode=0o600: ...,
    "Condition": lambda lock=None, *, name=None, mode=0o600, number=None: ...,
    "Barrier":
    lambda parties, action=None, timeout=None, *, name=None, mode=0o600: ...,
    "RWLock": lambda max_readers=None, *, name=None, mode=0o600: ...,
    "Latch": lambda count, *, name=None, mode=0o600: ...,
    "Admission": lambda permits, *, name=None, mode=0o600: ...,
    "JobServer": lambda permits=None, *, name=None, mode=0o600: ...,
    "Once SingleFlight Cell":
    lambda *, max_size=None, max_bytes=None, name=None, mode=0o600: ...,
})
pin(CALLS, "aio", {AIO_MEMBERS: lambda member: ...,
                   "Condition": lambda condition: ...})
pin(METHODS, "sync", {
    MEMBERS: plain("close fileno stat") | {
        "clone":
        lambda self, *, control=True, observe=True, take_part=True: ...},
    f"Claim Lock RLock Condition {POOLS}": {
        "acquire": lambda self, /, block=True, timeout=None: ...,
        "release": lambda self, /: ...,
        "__enter__": lambda self, /: ...,
        "__exit__": lambda self, /, *exception: ...},
    "Lock RLock": plain("locked"),
    "Lock RLock RWLock Condition": plain("abandon"),
    "RWLock": plain("read write downgrade"),
    "Condition": plain("notify_all") | {
        "notify": lambda self, n=1: ...,
        "wait_for": lambda self, predicate, timeout=None: ...},
    POOLS: plain("get_value") | dict.fromkeys(
        ["add", "remove", "remove_free", "set_permits"], lambda self, n: ...),
    "Semaphore BoundedSemaphore": {"release": lambda self, n=1: ...,
                                   "permits": lambda self, n: ...},
    "Admission": {"key": lambda self, key: ...},
    "Condition Event Latch Barrier WaitGroup Shutdown": {
        "wait": lambda self, timeout=None: ...},
    "Event": plain("is_set set clear"),
    "Latch": plain("reset") | {"count_down": lambda self, n=1: ...},
    "Barrier": plain("abort reset join leave"),
    "WaitGroup Shutdown": CLOSING | plain("join"),
    "Shutdown": plain("signal") | {
        "wait_done": lambda self, timeout=None: ...},
    "Once SingleFlight": plain("keys") | {
        "begin": lambda self, key=b"", timeout=None: ...,
        "wait": lambda self, key=b"", timeout=None: ...,
        "compute": lambda self, key, function, timeout=None: ...,
        "forget": lambda self, key=b"": ...},
    "Once": {"get": lambda self, key=b"": ...},
    "Lead": CLOSING | {"finish": lambda self, value: ...},
    "Cell": plain("load load_versioned") | {
        "store": lambda self, value: ...,
        "swap": lambda self, value, *, if_version=None: ...},
})
pin(METHODS, "aio", {
    f"{AIO_MEMBERS} Condition": plain("close"),
    AIO_LOCKS: plain("release"),
    "Lock": plain("locked"),
    "Lock RWLock Condition": plain("abandon"),
    "RWLock": plain("read write"),
    "Semaphore": {"permits": lambda self, n: ...},
    "Admission": {"key": lambda self, key: ...},
    "Condition": plain("notify_all") | {"notify": lambda self, n=1: ...},
    "Event": plain("is_set set clear"),
})
pin(COROUTINES, "aio", {
    AIO_LOCKS: ASYNC_CLOSING | plain("acquire"),
    "Condition Event Latch Barrier WaitGroup Shutdown": plain("wait"),
    "Condition": {"wait_for": lambda self, predicate: ...},
    "Barrier": plain("reset"),
    "Shutdown": plain("wait_done"),
    "Once SingleFlight": {"begin": lambda self, key=b"": ...,
                          "wait": lambda self, key=b"": ...,
                          "compute": lambda self, key, function: ...},
})
pin(PROPERTIES, "sync", {
    MEMBERS: "closed", "Lock RLock RWLock Condition": "abandoned",
    "Condition": "lock", "Latch": "count", "Shutdown": "signalled",
    "Barrier": "parties n_waiting broken",
})
pin(PROPERTIES, "aio", {"Lock RWLock Condition": "abandoned"})

FIELDS = {
    "Message": """data seq lag deliveries pid uid gid fds handed_back time_ns
        in_flight holder_pid""",
    "Stat": """config named shutdown senders_gone receivers_gone control id
        overhead depth in_flight bytes memory senders receivers waiting_senders
        waiting_receivers sent received dropped lagged redelivered claimed
        abandoned claimant_pid slowest_pid backlog last_lag total_lag
        handed_back cgroup_id oldest_age_ns""",
    "Info": """abi_version exempt kinds options max_size max_capacity
        max_spin_ns user_bytes used_bytes user_names used_names user_fds
        used_fds total_bytes total_used max_slot object_kinds""",
    "sync.ObjectStat": """kind id count max_size max_bytes overhead bytes
        members participants holders waiters permits available held keys
        shortfall version acquired waited abandoned named lock_abandoned
        exclusive broken signalled full control observe take_part participant
        holder_list waiter_list""",
    "sync.Party": "pid uid count age_ns key shared queued on_condition",
}

# What an `except` clause of each class catches
CAUGHT_BY = {
    OSError: "Error",
    mea.Error: """AlreadySent AmbiguousName BadSize Busy Closed EndOfChannel
        Lagged LeaderGone MaxBytesExceeded NoReceivers NoReply NotAChannel
        NotEmpty NotLoaded QuotaExceeded Timeout WouldBlock BadConfig
        OutOfMemory NotHeld Stale WrongKind""",
    ValueError: "BadConfig NotHeld",
    PermissionError: "NotHeld",
    RuntimeError: "NotHeld sync.BrokenBarrierError",
    AssertionError: "NotHeld",
    BlockingIOError: "WouldBlock",
    TimeoutError: "Timeout",
    BrokenPipeError: "Closed",
    EOFError: "EndOfChannel",
    mea.EndOfChannel: "NoReply",
    BrokenProcessPool: "futures.WorkerDied",
}


def find(name: str):
    assert name.partition(".")[0] in [*mea.__all__, "aio", "futures",
                                      "ring", "sync"], name
    return attrgetter(name)(mea)


def accepts(new: Callable, old: Callable) -> bool:
    """Whether every call that suited `old` means the same to `new`."""
    now = dict(inspect.signature(new).parameters)
    places = list(now)
    for place, was in enumerate(inspect.signature(old).parameters.values()):
        its = now.pop(was.name, None)
        if (its is None or its.kind != was.kind
                or was.default not in (was.empty, its.default)
                or was.kind != was.KEYWORD_ONLY and places[place] != was.name):
            return False
    return all(added.default is not added.empty for added in now.values())


def test_only_optional_parameters_may_be_added() -> None:
    def old(a, b=1, *, c=2): ...

    assert accepts(lambda a=0, b=1, d=3, *, e=4, c=2: ..., old)
    for new in (lambda a, b=1: ..., lambda a, b=0, *, c=2: ...,
                lambda z, b=1, *, c=2: ..., lambda a, d=3, b=1, *, c=2: ...,
                lambda a, *, b=1, c=2: ..., lambda a, b=1, *, c=2, d: ...):
        assert not accepts(new, old), inspect.signature(new)


def test_functions_and_constructors() -> None:
    for name, old in CALLS.items():
        assert accepts(find(name), old), name


def test_methods() -> None:
    for table in METHODS, COROUTINES:
        for owner, methods in table.items():
            for name, old in methods.items():
                new = find(f"{owner}.{name}")
                assert accepts(new, old), (owner, name)
                assert (inspect.iscoroutinefunction(new)
                        == (table is COROUTINES)), (owner, name)


def test_properties() -> None:
    for owner, names in PROPERTIES.items():
        for name in names.split():
            assert inspect.isdatadescriptor(find(f"{owner}.{name}")), name


def test_fields() -> None:
    for owner, names in FIELDS.items():
        now = {field.name for field in dataclasses.fields(find(owner))}
        assert not set(names.split()) - now, owner


def test_names_of_the_ring() -> None:
    assert find("ring.Slot").__name__ == "Slot"
    assert {"block", "spin", "yield", "phased"} <= set(
        find("ring.Strategy").__args__)


def test_exceptions() -> None:
    for base, names in CAUGHT_BY.items():
        for name in names.split():
            assert issubclass(find(name), base), name


main(globals())
