# SPDX-License-Identifier: MIT
"""Turn the counts that a guest saved into the module's line coverage."""

import json
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from steps import CHECKOUT, Failure, capture

# How often each line ran, by the file's path in the checkout
Lines = dict[str, Counter[int]]


def merge(reports: Iterable[str], built: Path) -> Lines:
    """Add up gcov's reports: a header's lines recur in many objects."""
    lines: Lines = defaultdict(Counter)
    for report in reports:
        for file in json.loads(report)["files"]:
            path = Path(file["file"])
            if (path.is_relative_to(built / "module")
                    and not path.is_relative_to(built / "module/tests")):
                counts = lines[str(path.relative_to(built))]
                for line in file["lines"]:
                    counts[line["line_number"]] += line["count"]
    return {name: lines[name] for name in sorted(lines) if lines[name]}


def read(saved: Path, built: Path) -> Lines:
    """Read the counts for each object of the module in that directory."""
    objects = [Path(name).resolve().relative_to(built)
               for name in (built / "mea_channel.mod").read_text().split()]
    # An object of data alone has no counters.
    objects = [path for path in objects
               if "__gcov_init" in capture(["nm", "-u", built / path])]
    for path in objects:
        if not (saved / path).with_suffix(".gcda").exists():
            raise Failure(f"the guest saved no counts for {path}")
        shutil.copy((built / path).with_suffix(".gcno"), saved / path.parent)
    return merge(capture(["gcov-12", "--json-format", "--stdout", *objects],
                         cwd=saved).splitlines(), built)


def table(lines: Lines) -> str:
    rows = [(name, sum(map(bool, counts.values())), len(counts))
            for name, counts in lines.items()]
    rows.append(("total", sum(row[1] for row in rows),
                 sum(row[2] for row in rows)))
    return "\n".join(
        f"{name:44} {ran:5} of {total:5} lines {1000 * ran // total / 10:6}%"
        for name, ran, total in rows)


def uncovered(lines: Lines) -> str:
    """List the lines that never ran as a compiler would."""
    listing = []
    for name, counts in lines.items():
        text = (CHECKOUT / name).read_text().splitlines()
        listing += [f"{name}:{number}: {text[number - 1].strip()}\n"
                    for number in sorted(counts) if not counts[number]]
    return "".join(listing)
