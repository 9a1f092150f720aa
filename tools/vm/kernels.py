# SPDX-License-Identifier: MIT
"""The kernels that a guest can boot, and mea_channel.ko for each."""

import lzma
import shutil
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

import cache
import debian
import source
from steps import BUILD, capture, make

# What follows "linux-image-" and "linux-headers-" in the meta-packages
STOCK = {"6.1": "amd64", "6.12": "6.12-amd64"}
NAMES = [*STOCK, *source.KERNELS]
# What a guest needs before it has the host's root
BOOT_DRIVERS = ["virtio_pci", "virtio_console", "9pnet_virtio", "9p",
                "overlay"]
# UBSAN's handlers are all there, so its costlier checks can be for us alone.
DEBUG_MODULE = ["MEA_KUNIT=y", "CONFIG_UBSAN_SHIFT=y"]
# What the module can be built with for the debug kernel
INSTRUMENTS = {
    # gcov derives most counts from others, so none may be lost to a race.
    "gcov": ["GCOV_PROFILE=y", "KCFLAGS=-fprofile-update=atomic"],
}


@dataclass(frozen=True)
class Kernel:
    name: str
    image: Path
    headers: Path
    drivers: list[Path]  # in the order of loading

    @property
    def debug(self) -> bool:
        return self.name == "debug"


def get(name: str) -> Kernel:
    """Return a kernel, fetching or building it if the cache lacks it."""
    if name in source.KERNELS:
        built = source.build(name)
        return Kernel(name, built / "arch/x86/boot/bzImage", built, [])
    tree = cache.entry(f"stock-{name}", lambda into: _fetch(STOCK[name], into))
    return Kernel(name, tree / "vmlinux", (tree / "headers").resolve(),
                  sorted((tree / "drivers").iterdir()))


def module_directory(name: str, instrument: str | None) -> Path:
    return BUILD / (f"{name}-{instrument}" if instrument else name)


def build_module(kernel: Kernel, instrument: str | None = None) -> Path:
    directory = module_directory(kernel.name, instrument)
    with cache.locked(directory):
        make("module-objects", f"KDIR={kernel.headers}",
             f"MODULE_DIR={directory}", *DEBUG_MODULE * kernel.debug,
             *(INSTRUMENTS[instrument] if instrument else []))
    return directory / "mea_channel.ko"


def packages(flavour: str) -> list[str]:
    """Name the image, the headers, and then what the headers need."""
    headers, = debian.dependencies(f"linux-headers-{flavour}",
                                   "linux-headers-")
    return [headers.replace("headers", "image"), headers,
            *debian.dependencies(headers, "linux-headers-"),
            *debian.dependencies(headers, "linux-kbuild-")]


def _fetch(flavour: str, tree: Path) -> None:
    debian.unpack(lambda: packages(flavour), tree)
    modules, = (tree / "lib/modules").iterdir()
    release = modules.name

    (tree / "headers").symlink_to(f"usr/src/linux-headers-{release}")
    makefile = tree / "headers/Makefile"
    makefile.write_text(
        makefile.read_text().replace("/usr/src/", f"{tree}/usr/src/"))
    decompress(tree / f"boot/vmlinuz-{release}", tree / "vmlinux")
    collect_drivers(BOOT_DRIVERS, modules, tree / "drivers")
    shutil.rmtree(tree / "lib/modules")


def decompress(bzimage: Path, vmlinux: Path) -> None:
    """Save the guest seconds of emulated decompression at every boot.

    QEMU enters the result through its PVH entry point. The offsets are those
    of the kernel's Documentation/arch/x86/boot.rst.
    """
    image = bzimage.read_bytes()
    offset, length = struct.unpack_from("<II", image, 0x248)
    start = (image[0x1f1] + 1) * 512 + offset
    payload = image[start:start + length - 4]  # a size field ends it
    tool = "xz" if payload.startswith(b"\xfd7zXZ") else "zstd"
    with vmlinux.open("wb") as out:
        subprocess.run([tool, "-dc"], input=payload, stdout=out, check=True)


def collect_drivers(names: list[str], modules: Path, into: Path) -> None:
    """Copy the drivers that are not built in, numbered in load order."""
    files = {path.name.partition(".")[0].replace("-", "_"): path
             for path in modules.rglob("*.ko*")}
    order: list[str] = []

    def add(name: str) -> None:
        if name not in files or name in order:
            return
        needs = capture(["/sbin/modinfo", "-F", "depends", files[name]])
        for need in needs.strip().replace("-", "_").split(","):
            add(need)
        order.append(name)

    for name in names:
        add(name)
    into.mkdir()
    for index, name in enumerate(order):
        data = files[name].read_bytes()
        if files[name].suffix == ".xz":
            data = lzma.decompress(data)
        copy = into / f"{index:02}-{name}.ko"
        copy.write_bytes(data)
        # This drops the signature too. Emulation is slow to check either.
        capture(["objcopy", "--remove-section=.BTF", copy])
