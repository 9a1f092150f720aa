# SPDX-License-Identifier: MIT
"""Fetch Debian packages and unpack them without installing them."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from steps import CHECKOUT, Failure, capture, long_step, say


def _field(package: str, name: str) -> str:
    record = capture(["apt-cache", "show", "--no-all-versions", package])
    if not record:
        raise Failure(f"apt has no version of {package}")
    found = re.search(rf"^{name}: (.*)$", record, re.M)
    return found[1] if found else ""


def version(package: str) -> str:
    return _field(package, "Version")


def dependencies(package: str, prefix: str) -> list[str]:
    """Name the direct dependencies of a package that start with prefix."""
    names = re.findall(r"(?:^|, )([^ ,]+)", _field(package, "Depends"))
    return [name for name in names if name.startswith(prefix)]


def _download(packages: list[str], directory: Path) -> None:
    long_step(f"downloading {' '.join(packages)}",
              ["env", "-C", directory, "apt-get", "download", *packages],
              directory / "log")


def download(resolve: Callable[[], list[str]], directory: Path) -> list[Path]:
    """Download the packages that resolve() names into an empty directory.

    Old kernels leave the archive, so package lists that fail are updated and
    resolve() is asked again.
    """
    needs = "a guest needs apt with Debian 12's main and security archives"
    if not shutil.which("apt-get"):
        raise Failure(needs)
    try:
        _download(resolve(), directory)
    except Failure:
        subprocess.run([CHECKOUT / "tools/deps", "--update"])
        try:
            _download(resolve(), directory)
        except Failure as failure:
            raise Failure(f"{failure}\n{needs}") from None
    return sorted(directory.glob("*.deb"))


def unpack(resolve: Callable[[], list[str]], directory: Path) -> None:
    """Unpack the packages that resolve() names."""
    directory.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=directory) as downloads:
        for deb in download(resolve, Path(downloads)):
            say(f"unpacking {deb.name}")
            capture(["dpkg-deb", "-x", deb, directory])
