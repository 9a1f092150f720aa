# SPDX-License-Identifier: MIT
"""Draw the module's rate as a multiple of a peer's, for each workload."""

from collections.abc import Iterator, Sequence
from html import escape
from math import ceil, floor, log2

from plan import CLOCK, INSTRUCTIONS, Workload
from results import Results, Verdict

WIDTH, LEFT, RIGHT, TOP, ROW, BAR = 860, 370, 800, 84, 30, 10
COLOURS = {INSTRUCTIONS: "#1f5fa8", CLOCK: "#d9822b"}
INK, FAINT, GRID = "#222", "#666", "#ddd"


def _text(x: float, y: float, words: str, anchor: str = "start",
          colour: str = INK, size: int = 12) -> str:
    return (f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"'
            f' fill="{colour}" font-size="{size}">{escape(words)}</text>')


def _box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return (f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}"'
            f' height="{height:.1f}" fill="{colour}"/>')


class _Axis:
    """A logarithmic scale, from one power of two to another."""

    def __init__(self, values: Sequence[float]) -> None:
        self.low = floor(log2(min([0.5, *values])))
        self.high = ceil(log2(max([2, *values])))

    def x(self, value: float) -> float:
        share = (log2(value) - self.low) / (self.high - self.low)
        return LEFT + share * (RIGHT - LEFT)

    def draw(self, bottom: float) -> Iterator[str]:
        for power in range(self.low, self.high + 1):
            x = self.x(2 ** power)
            yield _box(x - 0.5, TOP, 1, bottom - TOP, GRID if power else FAINT)
            yield _text(x, TOP - 6, f"{2 ** power:g}x", "middle", FAINT)


def _heading() -> Iterator[str]:
    yield _text(16, 26, "Message rate of mea, as a multiple of the peer's;"
                " further right is faster", size=15)
    for x, mode, words in ((16, INSTRUCTIONS, "counted in instructions"),
                           (200, CLOCK, "by the clock")):
        yield _box(x, 39, 18, BAR, COLOURS[mode])
        yield _text(x + 24, 48, words)
    yield _box(324, 35, 2, 18, INK)
    yield _text(334, 48, "target")


def _row(axis: _Axis, y: float, workload: Workload,
         verdicts: Sequence[Verdict]) -> Iterator[str]:
    target = verdicts[0].target
    peer = "best peer" if target.peers[1:] else target.peers[0]
    if len(target.peers) == 2:
        peer = ", ".join(target.peers)
    yield _text(16, y + 19, workload.title)
    yield _text(LEFT - 12, y + 19, f"vs {peer}", "end", FAINT, 11)
    for verdict in verdicts:
        top = y + 4 + (BAR + 1) * list(COLOURS).index(verdict.mode)
        start, end = sorted((axis.x(1), axis.x(verdict.value)))
        yield _box(start, top, max(end - start, 1), BAR, COLOURS[verdict.mode])
        yield _text(WIDTH - 12, top + 9, f"{verdict.value:.2f}x", "end",
                    COLOURS[verdict.mode], 10)
    yield _box(axis.x(target.value) - 1, y + 2, 2, ROW - 5, INK)
    yield _box(16, y + ROW - 0.5, WIDTH - 28, 0.5, GRID)


def draw(results: Results, workloads: Sequence[Workload]) -> str:
    rows = [(workload, verdicts) for workload in workloads if (verdicts := [
        verdict for mode in COLOURS
        if (verdict := results.compare(workload, workload.targets[0], mode))])]
    axis = _Axis([value for _, verdicts in rows for verdict in verdicts
                  for value in (verdict.value, verdict.target.value)])
    bottom = TOP + ROW * len(rows)
    height = bottom + 16 + 16 * len(results.machines)
    parts = [_box(0, 0, WIDTH, height, "#fff"), *_heading(),
             *axis.draw(bottom)]
    for number, (workload, verdicts) in enumerate(rows):
        parts += _row(axis, TOP + ROW * number, workload, verdicts)
    for number, (mode, machine) in enumerate(results.machines.items()):
        parts.append(_text(16, bottom + 20 + 16 * number, f"{mode}: {machine}",
                           colour=FAINT, size=11))
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}"'
        f' height="{height}" viewBox="0 0 {WIDTH} {height}"'
        ' font-family="sans-serif">', *parts, "</svg>\n"])
