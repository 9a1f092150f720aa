#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Usage: shell.sh NODE
# Redirection is all that a shell needs.
set -eu
node=${1:?usage: shell.sh NODE}

echo one >"$node"
echo 'two words' >"$node"

# Open the receiver once. A name never gives EOF, so stop when it is empty.
exec 3<"$node"
while read -t 0 -u 3 && IFS= read -r -u 3 line; do
	echo "received $line"
done
