# SPDX-License-Identifier: MIT
"""The kernel's source tree, and the kernels that are built from it."""

import re
import shutil
from pathlib import Path

import cache
import debian
from steps import Failure, capture, jobs, long_step

PACKAGE = "linux-source-6.12"

# The checkers run at every lock and allocation. Checking them too would take
# much of an emulated guest's time, and find no bug of the module's.
CHECKERS = ["lockdep", "kmemleak", "crc32", "unwind_frame", "stacktrace",
            "extable", "trace_preemptirq"]
# Each kernel, and the variables that leave parts of it without a sanitizer
KERNELS = {
    "debug": [f"{sanitizer}_SANITIZE_{name}.o=n" for name in CHECKERS
              for sanitizer in ("KASAN", "UBSAN")],
    "kcsan": ["KCSAN_SANITIZE=n"],
}


def tree() -> Path:
    def fill(directory: Path) -> None:
        deb = directory / "deb"
        debian.unpack(lambda: [PACKAGE], deb)
        long_step("unpacking the kernel source",
                  ["tar", "-x", "-I", "xz -T0", "--no-same-owner",
                   "-f", deb / f"usr/src/{PACKAGE}.tar.xz", "-C", directory],
                  directory / "log")
        (directory / "version").write_text(debian.version(PACKAGE))
        shutil.rmtree(deb)

    return cache.entry("source", fill) / PACKAGE


def options(config: str) -> dict[str, str]:
    """Parse a kernel configuration; an option that is not set is "n"."""
    unset = re.findall(r"^# (CONFIG_\w+) is not set$", config, re.M)
    return (dict.fromkeys(unset, "n")
            | dict(re.findall(r"^(CONFIG_\w+)=(.*)$", config, re.M)))


def lost_options(wanted: str, result: str) -> list[str]:
    got = options(result)
    return [f"{name}={value}" for name, value in options(wanted).items()
            if got.get(name, "n") != value]


def build(name: str) -> Path:
    """Return the build directory of one of KERNELS."""
    source = tree()
    fragments = [Path(__file__).with_name(f"{part}.config")
                 for part in ("base", name)]
    wanted = "".join(fragment.read_text() for fragment in fragments)
    recipe = sorted(options(wanted).items()), KERNELS[name]
    version = (source.parent / "version").read_text().partition("-")[0]

    def fill(directory: Path) -> None:
        make = ["make", "-C", str(source), f"O={directory}", *KERNELS[name]]
        config = directory / ".config"
        capture([*make, "tinyconfig"])
        capture([source / "scripts/kconfig/merge_config.sh", "-m", config,
                 *fragments], cwd=directory)
        capture([*make, "olddefconfig"])
        if lost := lost_options(wanted, config.read_text()):
            raise Failure(f"Kconfig refused {', '.join(lost)} for {name}")
        long_step(f"building the {name} kernel, once",
                  [*make, jobs(), "bzImage", "modules"], directory / "log")

    return cache.entry(f"{name}-{version}-{cache.digest(recipe)}", fill,
                       resumable=True)
