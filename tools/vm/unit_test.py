#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Test how tools/vm judges output, and its cache. Needs no guest."""

import io
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stderr, suppress
from pathlib import Path

import cache
import gcov
import source
import suite
import tap
import unit
import verdict
from steps import Failure, capture
from unit import Case

KUNIT = """KTAP version 1
1..1
    KTAP version 1
    # Subtest: fifo
    1..2
    ok 1 empty
        KTAP version 1
        # Subtest: wrap
        ok 1 at 0
        ok 2 at max
    ok 2 wrap
# fifo: pass:2 fail:0 skip:0 total:2
ok 1 fifo
"""

# name, output, exit status, passes, failures
TAP = [
    ("passes", "TAP version 13\n1..2\nok 1 a\n# ok 9\nok 2 - b\n", 0, 2, []),
    ("plan last", "ok 1\n1..1\n", 0, 1, []),
    ("carriage returns", "1..1\r\nok 1 a\r\n", 0, 1, []),
    ("failure", "1..2\nok 1 a\nnot ok 2 b\n", 1, 1, ["b"]),
    ("failure with status 0", "1..1\nnot ok\n", 0, 0, ["test 1"]),
    ("skip", "1..1\nok 1 a # SKIP why\n", 0, 0, ["a # SKIP why"]),
    ("bare skip", "1..1\nok 1 # skip\n", 0, 0, ["# skip"]),
    ("expected failure", "1..1\nok 1 a # XFAIL\n", 0, 0, ["a # XFAIL"]),
    ("all skipped", "1..0 # SKIP why\n", 0, 0, ["no tests"]),
    ("silence", "", 0, 0, ["no plan"]),
    ("no plan", "ok 1 a\n", 0, 1, ["no plan"]),
    ("two plans", "1..1\nok 1\n1..1\n", 0, 1, ["more than one plan"]),
    ("too few", "1..2\nok 1\nokay\n", 0, 1, ["planned 2 tests, ran 1"]),
    ("too many", "1..1\nok 1\nok 2\n", 0, 2, ["planned 1 tests, ran 2"]),
    ("bail out", "1..1\nok 1\nBail out! x\n", 0, 1, ["Bail out! x"]),
    ("bad status", "1..1\nok 1\n", 139, 1, ["exit status 139"]),
    ("no status", "1..1\nok 1\n", None, 1, ["did not finish"]),
    ("KUnit", KUNIT, 0, 3, []),
    ("KUnit parameter fails", KUNIT.replace("ok 2", "not ok 2"), 0, 2,
     ["fifo: wrap: at max"]),
    ("KUnit skips", KUNIT.replace("empty", "empty # SKIP"), 0, 2,
     ["fifo: empty # SKIP"]),
    ("KUnit suite alone fails", KUNIT.replace("ok 1 f", "not ok 1 f"), 0, 3,
     ["fifo"]),
    ("KUnit short", KUNIT.replace("1..2", "1..3"), 0, 3,
     ["fifo: planned 3 tests, ran 2"]),
    ("KUnit cut off", KUNIT.partition("    ok 2 wrap")[0], 0, 3,
     ["planned 2 tests, ran 1", "planned 1 tests, ran 0"]),
]

GOOD = "load 0\r\nstatus 0\r\nunload 0\r\nleaks 0\r\ntaint 12288\r\n"

# name, report, status, problems
REPORTS = [
    ("good", GOOD, 0, []),
    ("status", GOOD.replace("status 0", "status 7"), 7, []),
    ("silence", "", None,
     ["no verdict on: load, status, unload, leaks, taint"]),
    ("cut off", GOOD[:-4], 0, ["no verdict on: taint"]),
    ("no leak check", GOOD.replace("leaks 0", ""), 0,
     ["no verdict on: leaks"]),
    ("load", GOOD.replace("load 0\r\nstatus 0", "load 1"), None,
     ["the module did not load"]),
    ("unload", GOOD.replace("unload 0", "unload 1"), 0,
     ["the module could not be unloaded"]),
    ("leak", GOOD.replace("leaks 0", "leaks 1"), 0,
     ["kmemleak found a leak, or could not scan"]),
    ("taint", GOOD.replace("12288", "12800"), 0,
     ["the kernel is tainted by a warning"]),
]

KERNEL_REPORTS = [
    "[  7.1] WARNING: CPU: 1 PID: 90 at main.c:9 f+0x5/0x10 [mea_channel]",
    "WARNING: possible circular locking dependency detected",
    "BUG: KASAN: slab-use-after-free in f+0x5/0x10",
    "BUG: KCSAN: data-race in f [mea_channel] / g [mea_channel]",
    "BUG: sleeping function called from invalid context at mutex.c:5",
    "BUG mea (Tainted: G O): Objects remaining in mea on shutdown",
    "kernel BUG at lib/list_debug.c:29!",
    "UBSAN: shift-out-of-bounds in main.c:3:4",
    "INFO: task a:90 blocked for more than 30 seconds.",
    "rcu: INFO: rcu_preempt self-detected stall on CPU",
    "turning off the locking correctness validator.",
    "a: page allocation failure: order:9, mode:0x40cc0(GFP_KERNEL)",
    "kmemleak: Kernel memory leak detector disabled",
    "Kernel panic - not syncing: Attempted to kill init!",
]
COMPLAINTS = [
    "[  9.2] workqueue: work func mea_work [mea_channel] enqueued on"
    " deprecated workqueue. Use system_{percpu|dfl}_wq instead.",
    "workqueue: max_active 9999 requested for mea is out of range, clamping",
    "workqueue mea: drain_workqueue() isn't complete after 10 tries",
    "a (90): /proc/90/oom_adj is deprecated, please use oom_score_adj",
    "Deprecated flags (1) in rseq_cs ABI structure",
    "mea_channel: Ignoring obsolete parameters",
    "mea_channel: unknown parameter 'user_byte' ignored",
    "this interface will be removed in 2030",
]
HARMLESS = [
    "Workqueue: events_unbound mea_work [mea_channel]",
    "workqueue: drain_vmap_area_work hogged CPU for >10000us 4 times",
    "mea_channel: loading out-of-tree module taints kernel.",
    "FAULT_INJECTION: forcing a failure.\nCall Trace:",
    "Memory cgroup out of memory: Killed process 90 (a)",
    "traps: a[90] general protection fault ip:401000 sp:7ffc0 error:0",
]


def tap_cases() -> Iterator[Case]:
    for name, output, status, passed, failures in TAP:
        yield name, tap.count(output, status), tap.Tally(passed, failures)


def program_cases() -> Iterator[Case]:
    output = ("# program: kunit/a\n1..1\nok 1\n# exit status: 0\n"
              "# program: b\n1..1\nok 1\n# exit status: 3\n"
              "# program: c\n1..1\nok 1\n")
    yield ("each is judged alone",
           suite.count_programs(output, ["kunit", "b", "c", "d"]),
           tap.Tally(3, ["b: exit status 3", "c: did not finish",
                         "d: did not start"]))
    output = ("# program: a\n1..1\n# fine\nok 1\n# exit status: 0\n"
              "# program: b\n#  RUN  x\nok 1 x\n# why\nnot ok 2 y\n")
    yield ("a failed one's remarks are kept",
           suite.count_programs(output, []).remarks,
           ["b: # why", "b: not ok 2 y"])


def verdict_cases() -> Iterator[Case]:
    for name, report, status, problems in REPORTS:
        yield (name, verdict.judge(report, "", True),
               verdict.Verdict(status, problems))
    for line in KERNEL_REPORTS:
        yield (line, verdict.judge(GOOD, f"a\r\n{line}\r\n", True).problems,
               [f"kernel report: {line}"])
    for line in COMPLAINTS:
        console = f"{line}\r\n{verdict.BOOTED}\r\n{line}\r\n"
        yield (line, verdict.judge(GOOD, console, True).problems,
               [f"kernel report: {line}"])
    for text in HARMLESS:
        console = f"{verdict.BOOTED}\n{text}"
        yield text[:40], verdict.judge(GOOD, console, True).problems, []


def config_cases() -> Iterator[Case]:
    wanted = ("CONFIG_A=y\nCONFIG_B=y\nCONFIG_C=8\n"
              "# CONFIG_D is not set\n# CONFIG_E is not set\n")
    got = "CONFIG_A=y\nCONFIG_C=2\nCONFIG_D=y\n"
    yield ("lost options", sorted(source.lost_options(wanted, got)),
           ["CONFIG_B=y", "CONFIG_C=8", "CONFIG_D=n"])


def coverage_cases() -> Iterator[Case]:
    def report(files: dict[str, dict[int, int]]) -> str:
        return json.dumps({"files": [
            {"file": name, "lines": [{"line_number": number, "count": count}
                                     for number, count in lines.items()]}
            for name, lines in files.items()]})

    lines = gcov.merge([
        report({"/b/module/a.h": {1: 0, 2: 0}, "/linux/module/b.h": {1: 1}}),
        report({"/b/module/a.h": {1: 4, 3: 1}, "/b/module/tests/c.c": {1: 1}}),
    ], Path("/b"))
    yield ("only the module's lines count, each once", lines,
           {"module/a.h": {1: 4, 2: 0, 3: 1}})
    yield ("the total is rounded down", gcov.table(lines).split()[-6:],
           ["total", "2", "of", "3", "lines", "66.6%"])


def counts_cases() -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as home:
        built = Path(home).resolve()
        saved, module = built / "saved", built / "module"
        module.mkdir()
        (module / "code.c").write_text("int main(void) { return 0; }\n")
        (module / "data.c").write_text("const int data = 1;\n")
        objects = [module / "code.o", module / "data.o"]
        (built / "mea_channel.mod").write_text(" ".join(map(str, objects)))
        for path in objects:
            capture(["gcc-12", "--coverage", "-c", path.with_suffix(".c"),
                     "-o", path])
        capture(["gcc-12", "--coverage", *objects, "-o", built / "program"])
        try:
            outcome = str(gcov.read(saved, built))
        except Failure as failure:
            outcome = str(failure)
        yield ("code without counts is an error", outcome,
               "the guest saved no counts for module/code.o")
        capture([built / "program"])
        (saved / "module").mkdir(parents=True)
        (module / "code.gcda").rename(saved / "module/code.gcda")
        yield ("data needs no counts", gcov.read(saved, built),
               {"module/code.c": {1: 1}})


def cache_cases() -> Iterator[Case]:
    def interrupted(directory: Path) -> None:
        (directory / "half").touch()
        raise KeyboardInterrupt

    found: list[list[str]] = []

    def fill(directory: Path) -> None:
        found.append(os.listdir(directory))

    with tempfile.TemporaryDirectory() as home:
        os.environ["XDG_CACHE_HOME"] = home
        for name, resumable, left in ("a", False, []), ("b", True, ["half"]):
            found.clear()
            with suppress(KeyboardInterrupt):
                cache.entry(name, interrupted, resumable)
            with redirect_stderr(io.StringIO()), ThreadPoolExecutor(4) as pool:
                list(pool.map(lambda _: cache.entry(name, fill, resumable),
                              range(4)))
            yield f"filled once, resumable={resumable}", found, [left]


if __name__ == "__main__":
    sys.exit(unit.run(tap_cases, program_cases, verdict_cases, config_cases,
                      coverage_cases, counts_cases, cache_cases))
