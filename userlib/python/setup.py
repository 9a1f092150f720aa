# SPDX-License-Identifier: MIT
"""Compile libmea into the extension, so that a wheel needs no library."""

from glob import glob
from pathlib import Path

from setuptools import Extension, setup  # type: ignore

VERSION = Path("VERSION").read_text().strip()

setup(ext_modules=[Extension(
    "mea_channel._libmea",
    sources=sorted(glob("extension/*.c") + glob("libmea/src/*.c")),
    include_dirs=["libmea/include", "libmea/uapi"],
    define_macros=[("_GNU_SOURCE", "1"), ("MEA_VERSION", f'"{VERSION}"')],
    extra_compile_args=["-fvisibility=hidden"],
)])
