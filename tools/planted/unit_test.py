#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Every bug can still be planted in today's module."""

from pathlib import Path

from bugs import BUGS

MODULE = Path(__file__).resolve().parents[2] / "module"

print("1..1")
for bug in BUGS:
    source = (MODULE / bug.file).read_text()
    assert bug.plant(source) != source, bug.name
print("ok 1 every_bug_applies")
