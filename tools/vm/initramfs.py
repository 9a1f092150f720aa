# SPDX-License-Identifier: MIT
"""Pack what a guest needs until it has mounted the host's root."""

import stat
from pathlib import Path

import userland
from kernels import Kernel

SCRIPTS = Path(__file__).with_name("guest")


def _member(name: str, mode: int, data: bytes = b"") -> bytes:
    """Encode one file in cpio's "newc" format."""
    fields = [0, mode, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(name) + 1, 0]
    head = f"070701{''.join(f'{n:08x}' for n in fields)}{name}\0".encode()
    return b"".join(part + bytes(-len(part) % 4) for part in (head, data))


def pack(kernel: Kernel, settings: str,
         init: Path = SCRIPTS / "init.sh") -> bytes:
    """Return the archive; settings is shell code that the scripts read."""
    files = {
        "init": init.read_bytes(),
        "vm/supervise.sh": (SCRIPTS / "supervise.sh").read_bytes(),
        "vm/busybox": userland.busybox(kernel.architecture).read_bytes(),
        "vm/settings": settings.encode(errors="surrogateescape"),
        **{path.name: path.read_bytes() for path in kernel.drivers},
    }
    return b"".join([
        _member("vm", stat.S_IFDIR | 0o755),
        *(_member(name, stat.S_IFREG | 0o755, data)
          for name, data in files.items()),
        _member("TRAILER!!!", 0)])
