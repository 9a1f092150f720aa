# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# TAP for shell tests, which run from the top of the checkout.

tests=0
failures=0

# check NAME COMMAND...: shows the command's output only if it fails.
check()
{
	local output

	tests=$((tests + 1))
	if ! output=$("${@:2}" 2>&1); then
		failures=$((failures + 1))
		printf '# %s\nnot ' "${output//$'\n'/$'\n# '}"
	fi
	echo "ok $tests $1"
}

# prints EXPECTED COMMAND...
prints()
{
	local output

	output=$("${@:2}") && [ "$output" = "$1" ] && return
	printf 'expected:\n%s\ngot:\n%s\n' "$1" "$output"
	return 1
}

finish()
{
	echo "1..$tests"
	[ $failures = 0 ]
}

# says TEXT COMMAND...: it succeeds, with TEXT among what it prints.
says()
{
	local output

	output=$("${@:2}" 2>&1) && [[ $output = *"$1"* ]] && return
	printf 'expected success and: %s\ngot:\n%s\n' "$1" "$output"
	return 1
}

# fails_with TEXT COMMAND...
fails_with()
{
	local output

	! output=$("${@:2}" 2>&1) && [[ $output = *"$1"* ]] && return
	printf 'expected failure and: %s\ngot:\n%s\n' "$1" "$output"
	return 1
}
