# SPDX-License-Identifier: MIT
"""Fetch Debian packages and unpack them without installing them."""

import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from steps import Failure, capture, say


def _field(package: str, name: str) -> str:
    if not shutil.which("apt-cache"):
        raise Failure(f"the guest's kernels come from Debian 12 ({package}),"
                      " and this machine has no apt")
    try:
        record = capture(["apt-cache", "show", "--no-all-versions", package])
    except Failure:
        record = ""
    if not record:
        raise Failure(f"apt does not know {package}: it needs the main and"
                      " security archives of Debian 12, and apt-get update")
    found = re.search(rf"^{name}: (.*)$", record, re.M)
    return found[1] if found else ""


def version(package: str) -> str:
    return _field(package, "Version")


def dependencies(package: str, prefix: str) -> list[str]:
    """Name the direct dependencies of a package that start with prefix."""
    names = re.findall(r"(?:^|, )([^ ,]+)", _field(package, "Depends"))
    return [name for name in names if name.startswith(prefix)]


def unpack(packages: Sequence[str], directory: Path) -> None:
    directory.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=directory) as downloads:
        say(f"downloading {' '.join(packages)}")
        capture(["apt-get", "download", *packages], cwd=Path(downloads))
        for deb in Path(downloads).glob("*.deb"):
            say(f"unpacking {deb.name}")
            capture(["dpkg-deb", "-x", deb, directory])
