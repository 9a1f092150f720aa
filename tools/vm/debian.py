# SPDX-License-Identifier: MIT
"""Fetch Debian packages and unpack them without installing them."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from steps import CHECKOUT, Failure, capture, long_step, say

RELEASE = "bookworm"
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
NEEDS = "a guest needs apt with Debian 12's main and security archives"

# Options that select a private apt; none select this machine's.
Apt = Sequence[str]


def archives() -> dict[str, str]:
    """Return the address of each suite of RELEASE that this machine uses."""
    if not shutil.which("apt-get"):
        raise Failure(NEEDS)
    # The last option includes those whose lists have not been fetched.
    targets = capture(["apt-get", "indextargets", "--format",
                       "$(RELEASE) $(REPO_URI)", "Component: main",
                       "--no-release-info"])
    found = dict(re.findall(rf"^({RELEASE}(?:-security|-updates)?) (\S+)$",
                            targets, re.M)[::-1])
    if RELEASE not in found:
        raise Failure(NEEDS)
    return found


@contextmanager
def private_apt(architecture: str, suites: dict[str, str]) -> Iterator[Apt]:
    """Make an apt for other archives, which has nothing installed."""
    with tempfile.TemporaryDirectory() as directory:
        state = Path(directory)
        (state / "lists").mkdir()
        (state / "status").touch()
        (state / "sources.list").write_text("".join(
            f"deb [signed-by={KEYRING}] {address} {suite} main\n"
            for suite, address in suites.items()))
        (state / "apt.conf").write_text(f"""
            #clear APT::Update;
            #clear APT::Architectures;
            APT::Architecture "{architecture}";
            APT::Architectures "{architecture}";
            APT::Install-Recommends "false";
            Dir::Cache "{state}";
            Dir::Cache::pkgcache "pkgcache.bin";
            Dir::State "{state}";
            Dir::State::status "{state}/status";
            Dir::Etc::SourceList "{state}/sources.list";
            Dir::Etc::SourceParts "-";
            """)
        apt = ["-c", str(state / "apt.conf")]
        say(f"reading the {architecture} package lists of {', '.join(suites)}")
        capture(["apt-get", *apt, "--error-on=any", "update"])
        yield apt


def _field(package: str, name: str, apt: Apt = ()) -> str:
    record = capture(["apt-cache", *apt, "show", "--no-all-versions", package])
    if not record:
        raise Failure(f"apt has no version of {package}")
    found = re.search(rf"^{name}: (.*)$", record, re.M)
    return found[1] if found else ""


def version(package: str) -> str:
    return _field(package, "Version")


def dependencies(package: str, prefix: str, apt: Apt = ()) -> list[str]:
    """Name the direct dependencies of a package that start with prefix."""
    names = re.findall(r"(?:^|, )([^ ,]+)", _field(package, "Depends", apt))
    return [name for name in names if name.startswith(prefix)]


def closure(packages: list[str], apt: Apt) -> list[str]:
    """Name these packages and all that they need, each with its version."""
    plan = capture(["apt-get", *apt, "--simulate", "install", *packages])
    return list(map("=".join, re.findall(r"^Inst (\S+) \((\S+)", plan, re.M)))


def _download(packages: list[str], directory: Path, apt: Apt) -> None:
    what = f"{len(packages)} packages" if packages[4:] else " ".join(packages)
    long_step(f"downloading {what}",
              ["env", "-C", directory, "apt-get", *apt, "download", *packages],
              directory / "log")


def download(resolve: Callable[[], list[str]], directory: Path,
             apt: Apt = ()) -> list[Path]:
    """Download the packages that resolve() names into an empty directory.

    Old kernels leave the archive, so if this machine's package lists fail,
    they are updated and resolve() is asked again.
    """
    if not shutil.which("apt-get"):
        raise Failure(NEEDS)
    try:
        _download(resolve(), directory, apt)
    except Failure:
        if apt:
            raise
        subprocess.run([CHECKOUT / "tools/deps", "--update"])
        try:
            _download(resolve(), directory, apt)
        except Failure as failure:
            raise Failure(f"{failure}\n{NEEDS}") from None
    return sorted(directory.glob("*.deb"))


def unpack(resolve: Callable[[], list[str]], directory: Path,
           apt: Apt = ()) -> None:
    """Unpack the packages that resolve() names."""
    directory.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=directory) as downloads:
        debs = download(resolve, Path(downloads), apt)
        say(f"unpacking into {directory}")
        for deb in debs:
            capture(["dpkg-deb", "-x", deb, directory])
