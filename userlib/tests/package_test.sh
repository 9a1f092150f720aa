#!/bin/bash
# SPDX-License-Identifier: MIT
#
# pip installs the Python package from a git URL and from a wheel, offline,
# with the system's setuptools. Nothing here needs the module.
set -u -o pipefail
# shellcheck source=userlib/tests/tap.sh
. userlib/tests/tap.sh

python=/usr/bin/python3
version=$(<VERSION)
scratch=$(mktemp -d) || exit
trap 'rm -rf "$scratch"' EXIT
url=git+file://$scratch/repository#subdirectory=userlib/python

pip()
{
	$python -m pip --isolated --disable-pip-version-check --no-cache-dir \
		"$1" --no-index --no-build-isolation "${@:2}"
}

# A repository of the files as they are now, committed or not
snapshot()
{
	mkdir "$scratch/repository" &&
		cp -a VERSION LICENSES include userlib .gitignore "$scratch/repository" &&
		cd "$scratch/repository" && git init -q && git add . &&
		git -c user.name=test -c user.email=test@localhost commit -qm test
}

from_sdist()
{
	cd "$scratch/repository/userlib/python" &&
		$python -c 'import sys, setuptools.build_meta as b
b.build_sdist(sys.argv[1])' "$scratch" &&
		pip wheel --wheel-dir "$scratch" "$scratch"/mea?channel-"$version".tar.gz
}

describe()
{
	cd / && PYTHONPATH=$scratch/$1 $python -c '
import importlib.metadata, importlib.resources, mea_channel.aio
files = importlib.resources.files("mea_channel")
print(mea_channel.__version__, importlib.metadata.version("mea-channel"),
      (files / "py.typed").is_file(), (files / "_libmea.pyi").is_file())'
}

check "a repository to install from" snapshot
check "pip installs from a git URL" pip install --target "$scratch/git" "$url"
check "that imports, with its version and types" \
	prints "$version $version True True" describe git
check "a source archive builds a wheel" from_sdist
check "pip installs the wheel" pip install --target "$scratch/wheel" \
	"$scratch"/mea_channel-"$version"-*.whl
check "that imports, with its version and types" \
	prints "$version $version True True" describe wheel
finish
