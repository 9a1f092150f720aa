# SPDX-License-Identifier: MIT
"""Name the module's functions in a leak report, which follows its unload."""

import re
from pathlib import Path

from steps import capture

BASE = re.compile(r"mea-guest: module text at (0x[0-9a-f]+)")
FUNCTION = re.compile(r"^(\w+) .* F \.text\t(\w+) (\S+)$", re.M)


def resolve(console: str, module: Path) -> str:
    base = BASE.search(console)
    if not base:
        return console
    functions = [(int(base[1], 16) + int(offset, 16), int(size, 16), name)
                 for offset, size, name
                 in FUNCTION.findall(capture(["objdump", "-t", module]))]

    def name_of(frame: re.Match[str]) -> str:
        address = int(frame[0], 16)
        for start, size, name in functions:
            if start < address <= start + size:
                return f"{name}+{address - start:#x}/{size:#x} [{module.stem}]"
        return frame[0]

    return re.sub(r"(?<=    )0x[0-9a-f]{16}$", name_of, console, flags=re.M)
