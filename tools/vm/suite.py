# SPDX-License-Identifier: MIT
"""Find test programs, run them in a guest or natively, and add them up."""

import re
import shlex
import subprocess
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import session
import tap
import userland
from steps import CHECKOUT, Failure

KUNIT = "kunit"
KUNIT_RESULTS = "/sys/kernel/debug/kunit"
FUZZER = "fuzz_debug_test"
HOST_TIMEOUT = 300
GUEST_TIMEOUT = 1800  # for all the tests on one kernel
SLOW_TIMEOUT = 4 * GUEST_TIMEOUT  # on debug, or with the thorough cases

# Each program's output stands between a line with its name and its status.
EACH = """each() {
    echo "# program: $1"
    shift
    "$@" 2>&1
    printf '\\n# exit status: %s\\n' $?
}"""
EACH_SUITE = f"""for suite in {KUNIT_RESULTS}/*; do
    each "{KUNIT}/${{suite##*/}}" cat "$suite/results"
done"""


def _is_called(test: Path, name: str) -> bool:
    if name.endswith("/"):
        return f"/{name}" in f"/{test}"
    return any(f"/{test}".endswith(f"/{name}{rest}")
               for rest in ("", test.suffix, f"_test{test.suffix}"))


def selftests(names: str | None = None) -> list[Path]:
    """Return the sources of these tests, or of all, relative to the checkout.

    Commas separate the names. Each is a NAME, a FOLDER/NAME or a FOLDER/.
    """
    sources = sorted(path.relative_to(CHECKOUT)
                     for path in CHECKOUT.glob("selftests/**/*_test.*")
                     if path.suffix in (".c", ".sh", ".py"))
    chosen = []
    for name in (names or "selftests/").split(","):
        found = [path for path in sources if _is_called(path, name)]
        if not found:
            known = {path.stem.removesuffix("_test") for path in sources}
            raise Failure(f"no test {name} in selftests/; there are:"
                          f" {' '.join([KUNIT, *sorted(known)])}")
        chosen += found
    return list(dict.fromkeys(chosen))


def program(job: session.Job, test: Path) -> Path:
    """Return what is run for a test's source."""
    if test.suffix != ".c":
        return test
    return userland.directory(job.architecture) / test.with_suffix("")


def needs_debug(test: Path) -> bool:
    return test.stem.endswith("_debug_test")


def needs_bindings(test: Path) -> bool:
    """Other languages' programs are built for the host's architecture only."""
    return test.parent.name == "bindings"


def can_run(job: session.Job, test: Path) -> bool:
    return ((job.kernel == "debug" or not needs_debug(test))
            and (not job.i386 or test.suffix == ".c")
            and (job.kernel != "arm64" or not needs_bindings(test)))


def _build(job: session.Job, tests: Sequence[Path]) -> list[Path]:
    """Return the program of each test. Scripts get all that they may run."""
    programs = [program(job, test) for test in tests]
    if any(test.suffix != ".c" for test in tests):
        userland.build(job.architecture, ["userspace", "test-helpers"])
    if any(map(needs_bindings, tests)):
        userland.build(job.architecture, ["bindings"])
    if programs:
        userland.build(job.architecture, programs)
    return programs


def by_program(output: str) -> list[tuple[str, str]]:
    """Split the output of one boot into each program's name and text."""
    _, *parts = re.split(r"^# program: (.*)\n", output, flags=re.M)
    return list(zip(parts[::2], parts[1::2]))


def count_programs(output: str, expected: Sequence[str]) -> tap.Tally:
    """Add up the output of one boot, which must hold the expected programs."""
    tally = tap.Tally()
    programs = by_program(output)
    for name, text in programs:
        status = re.search(r"^# exit status: (\d+)$", text, re.M)
        tally.add(tap.count(text, int(status[1]) if status else None),
                  f"{name}: ")
    started = {part for name, _ in programs
               for part in (name, name.partition("/")[0])}
    tally.failures += [f"{name}: did not start" for name in expected
                       if name not in started]
    return tally


def in_guest(job: session.Job, tests: Sequence[Path],
             arguments: Sequence[str] = ()) -> tap.Tally:
    """Run the tests in one boot, after KUnit if the job asks for it."""
    programs = _build(job, tests)
    if any(path.stem == FUZZER for path in programs):
        job = replace(job, instrument=job.instrument or "kcov")
    script = [EACH, *[EACH_SUITE] * job.kunit]
    script += [shlex.join(["each", path.name, str(path), *arguments])
               for path in programs]
    verdict, output = session.run(
        replace(job, command=["sh", "-c", "\n".join(script)]))
    expected = [KUNIT] * job.kunit + [path.name for path in programs]
    tally = count_programs(output, expected)
    tally.failures += verdict.problems
    return tally


def on_host(path: str) -> tap.Tally:
    print(f"# program: {path}", flush=True)
    done = subprocess.run(
        ["timeout", "-k", "5", str(HOST_TIMEOUT), str(CHECKOUT / path)],
        cwd=CHECKOUT, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT, text=True, errors="replace")
    print(done.stdout, end="", flush=True)
    return tap.count(done.stdout, done.returncode)


def conclude(tally: tap.Tally) -> int:
    """Print the failures and the total, and return an exit status."""
    for remark in tally.remarks:
        print(f"# {remark}")
    for failure in tally.failures:
        print(f"FAILED {failure}")
    print(tally)
    return 1 if tally.failures or not tally.passed else 0
