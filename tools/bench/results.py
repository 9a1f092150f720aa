# SPDX-License-Identifier: MIT
"""Raw samples, the figures that follow from them, and the verdicts."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import median

from plan import BYTES, Target, Workload


@dataclass(frozen=True)
class Sample:
    workload: str
    contender: str
    mode: str
    run: str
    fields: dict[str, int]


@dataclass(frozen=True)
class Figure:
    """One contender's samples of one workload, in one mode."""

    samples: list[Sample]

    def _each(self, name: str) -> list[float]:
        return [sample.fields[name] / sample.fields["count"]
                for sample in self.samples]

    @property
    def cost(self) -> float:
        """The median instructions, nanoseconds or bytes for one message."""
        return median(self._each(
            "bytes" if self.samples[0].mode == BYTES else "ns"))

    @property
    def spread(self) -> float:
        """Half the range of the rates, as a fraction of their median."""
        rates = [1 / cost for cost in self._each("ns")]
        return (max(rates) - min(rates)) / 2 * self.cost

    @property
    def cpu_ns(self) -> float:
        return median(self._each("cpu_ns"))

    def field(self, name: str) -> float | None:
        if name not in self.samples[0].fields:
            return None
        return median(sample.fields[name] for sample in self.samples)


@dataclass(frozen=True)
class Verdict:
    target: Target
    mode: str
    value: float  # a ratio of rates, or bytes
    peer: str | None  # the best of the target's

    @property
    def met(self) -> bool:
        if self.peer:
            return self.value >= self.target.value
        return self.value < self.target.value


@dataclass
class Results:
    machines: dict[str, str] = field(default_factory=dict)
    samples: list[Sample] = field(default_factory=list)
    complete: bool = True  # no run has failed

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n")

    @staticmethod
    def load(path: Path) -> "Results":
        saved = json.loads(path.read_text())
        return Results(saved["machines"],
                       [Sample(**sample) for sample in saved["samples"]],
                       saved["complete"])

    def figure(self, workload: Workload, contender: str,
               mode: str) -> Figure | None:
        key = workload.name, contender, mode
        samples = [sample for sample in self.samples
                   if (sample.workload, sample.contender, sample.mode) == key]
        return Figure(samples) if samples else None

    def compare(self, workload: Workload, target: Target,
                mode: str) -> Verdict | None:
        """Judge in one mode, unless one of the figures is missing."""
        costs = {}
        subject = workload.contenders[0].name
        for name in subject, *target.peers:
            if not (figure := self.figure(workload, name, mode)):
                return None
            costs[name] = figure.cost
        if not target.peers:
            return Verdict(target, mode, costs[subject], None)
        best = min(target.peers, key=costs.__getitem__)
        return Verdict(target, mode, costs[best] / costs[subject], best)

    def verdicts(self, workload: Workload) -> list[Verdict]:
        found = ([verdict for mode in workload.modes
                  if (verdict := self.compare(workload, target, mode))]
                 for target in workload.targets)
        return [in_modes[0] for in_modes in found if in_modes]
