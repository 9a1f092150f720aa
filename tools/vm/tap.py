# SPDX-License-Identifier: MIT
"""Count the results of TAP, and of KUnit's nested KTAP, strictly."""

import re
from dataclasses import dataclass, field

PLAN = re.compile(r"((?:    )*)1\.\.(\d+)\b.*")
RESULT = re.compile(r"((?:    )*)(ok|not ok)\b *\d* *(?:- )?(.*)")
NOT_RUN = re.compile(r"(?<!\\)#\s*(SKIP|TODO|XFAIL|XPASS)", re.I)
BAIL_OUT = re.compile(r"\s*Bail out!")
ROUTINE = re.compile(r"\s*(ok \d|# +(RUN|OK) |$)")
# KUnit gives no plan for the parameters of a case, which are at this depth.
PARAMETER_DEPTH = 2
REMARKS = 12


@dataclass
class Tally:
    passed: int = 0
    failures: list[str] = field(default_factory=list)
    # What the programs that failed had to say, for the end of a long log
    remarks: list[str] = field(default_factory=list, compare=False)

    def add(self, other: "Tally", prefix: str = "") -> None:
        self.passed += other.passed
        self.failures += [prefix + failure for failure in other.failures]
        self.remarks += [prefix + remark for remark in other.remarks]

    def __str__(self) -> str:
        return f"{self.passed} passed, {len(self.failures)} failed"


@dataclass
class _Level:
    plans: list[int] = field(default_factory=list)
    seen: int = 0
    tally: Tally = field(default_factory=Tally)

    def close(self, depth: int) -> Tally:
        if len(self.plans) > 1:
            self.tally.failures.append("more than one plan")
        elif not self.plans and depth < PARAMETER_DEPTH:
            self.tally.failures.append("no plan")
        elif self.plans and self.plans[0] != self.seen:
            self.tally.failures.append(
                f"planned {self.plans[0]} tests, ran {self.seen}")
        elif not self.seen:
            self.tally.failures.append("no tests")
        return self.tally


def count(output: str, status: int | None = 0) -> Tally:
    """Judge a program by its output and its exit status (None: no exit).

    A result that sums up subtests does not count again, unless it alone fails.
    """
    levels = [_Level()]

    def descend(indent: str) -> tuple[_Level, Tally | None]:
        """Return the level of a line, and the subtests that it ends."""
        depth = len(indent) // 4
        levels.extend(_Level() for _ in range(depth + 1 - len(levels)))
        inner = None
        while len(levels) > depth + 1:
            level = levels.pop()
            level.tally.add(inner or Tally())
            inner = level.close(len(levels))
        return levels[depth], inner

    for line in output.splitlines():
        if plan := PLAN.fullmatch(line):
            level, inner = descend(plan[1])
            level.plans.append(int(plan[2]))
            level.tally.add(inner or Tally())
        elif result := RESULT.fullmatch(line):
            level, inner = descend(result[1])
            name = result[3]
            good = result[2] == "ok" and not NOT_RUN.search(name)
            level.seen += 1
            level.tally.add(inner or Tally(passed=int(good)), f"{name}: ")
            if not good and not (inner and inner.failures):
                level.tally.failures.append(name or f"test {level.seen}")
        elif BAIL_OUT.match(line):
            levels[0].tally.failures.append(line.strip())

    top, inner = descend("")
    top.tally.add(inner or Tally())
    tally = top.close(0)
    if status is None:
        tally.failures.append("did not finish")
    elif status and not tally.failures:
        tally.failures.append(f"exit status {status}")
    if tally.failures:
        tally.remarks = [line for line in output.splitlines()
                         if not ROUTINE.match(line)][-REMARKS:]
    return tally
