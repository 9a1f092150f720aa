# SPDX-License-Identifier: MIT
"""The emulated machine. It has no network device."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from kernels import Kernel

KERNEL_ARGUMENTS = [
    "console=ttyS0", "loglevel=5", "panic=-1", "oops=panic",
    # Emulation is slow at these.
    "cryptomgr.notests", "mitigations=off", "random.trust_cpu=on",
    # QEMU reuses translated code only at the same address.
    "norandmaps",
    # Smaller tables to clear, and for kmemleak to scan
    "dhash_entries=16384", "ihash_entries=8192", "thash_entries=256",
]
X86_ARGUMENTS = [
    # Emulation would otherwise get a slow clock.
    "tsc=reliable", "no_timer_check",
    # Interpreting ACPI's interrupt routing takes the debug kernel minutes. The
    # rest of ACPI stays for its timers, which calibrate the clock.
    "pci=noacpi",
]


@dataclass(frozen=True)
class Machine:
    cpus: int = 2
    memory: int = 2048  # MiB
    icount: bool = False

    def accelerator(self, kernel: Kernel) -> str:
        if self.icount:
            return "icount"
        # Without one of these flags /dev/kvm may exist, and hang its guests.
        flags = Path("/proc/cpuinfo").read_text()
        if (kernel.architecture != "arm64"
                and re.search(r"^flags\s*:.*\b(vmx|svm)\b", flags, re.M)
                and os.access("/dev/kvm", os.R_OK | os.W_OK)):
            return "kvm"
        return "tcg"


def escaped(path: Path) -> str:
    return str(path).replace(",", ",,")


def _processor(machine: Machine, kernel: Kernel) -> list[str]:
    if machine.accelerator(kernel) == "kvm":
        return ["-accel", "kvm", "-cpu", "host"]
    # SMAP, and arm64's PAN, make a stray access to user memory an oops.
    cpu = ["-cpu", "qemu64,+rdrand" + (",+smep,+smap" if kernel.debug else "")]
    if kernel.architecture == "arm64":
        cpu = ["-cpu", "neoverse-n1"]
    if machine.icount:
        return [*cpu, "-accel", "tcg,thread=single",
                "-icount", "shift=0,sleep=off"]
    return [*cpu, "-accel", "tcg,thread=multi"]


def _share(tag: str, path: Path, options: str = "") -> list[str]:
    return ["-virtfs", f"local,path={escaped(path)},mount_tag={tag},"
            f"security_model=none,multidevs=remap{options}"]


def board(machine: Machine, kernel: Kernel, initramfs: Path,
          arguments: list[str]) -> list[str]:
    """Return the command line of a guest that has no devices yet."""
    if kernel.architecture == "arm64":
        emulator = ["qemu-system-aarch64", "-machine", "virt,gic-version=3"]
    else:
        emulator = ["qemu-system-x86_64"]
        arguments = X86_ARGUMENTS + arguments
    return [
        *emulator, "-nodefaults", "-no-user-config", "-no-reboot",
        "-display", "none", "-nic", "none", *_processor(machine, kernel),
        "-smp", str(machine.cpus), "-m", str(machine.memory),
        "-kernel", str(kernel.image), "-initrd", str(initramfs),
        "-append", " ".join(KERNEL_ARGUMENTS + arguments)]


def command(machine: Machine, kernel: Kernel, files: Path, results: Path, *,
            kunit: bool, interactive: bool) -> list[str]:
    """Return the command line of a guest.

    It boots files/initramfs, and writes console, verdict, stdout and stderr
    beside it. These are regular files since a virtio console drops what its
    reader is not ready for.
    """
    ports = {name: f"file,path={escaped(files / name)}"
             for name in ("console", "verdict", "stdout", "stderr")}
    if interactive:
        ports["stdout"] = "stdio,signal=off"
    # A booting kernel patches its own code, and QEMU can leave another CPU
    # running the breakpoint that this uses. supervise.sh starts the others.
    arguments = ["maxcpus=1", *[f"kunit.enable={int(kunit)}"] * kernel.debug]
    serial = ["-serial", "chardev:console", "-serial", "chardev:verdict"]
    if kernel.architecture == "arm64":  # whose board has only one such port
        serial = ["-device", "pci-serial-2x,chardev1=console,chardev2=verdict"]
    return [
        *board(machine, kernel, files / "initramfs", arguments),
        *_share("host", Path("/"), ",readonly=on"),
        *_share("results", results),
        *(word for name, backend in ports.items()
          for word in ("-chardev", f"{backend},id={name}")),
        *serial,
        "-device", "virtio-serial-pci,max_ports=2",
        "-device", "virtconsole,chardev=stdout",
        "-device", "virtconsole,chardev=stderr"]
