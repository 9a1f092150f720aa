#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Today's `mea reload` takes a backlog off the released module, wherever it is
# killed, and gives it back if that module cannot be unloaded.
set -u -o pipefail
# shellcheck source=userlib/tests/tap.sh
. "$(dirname "$0")/../../../userlib/tests/tap.sh"

released=$MEA_BUILD/mea_channel.ko
fakes=$(mktemp -d)

fake()
{
	printf '#!/bin/sh\n%s\n' "$2" >"$fakes/$1"
	chmod +x "$fakes/$1"
}

today()
{
	PATH=$fakes:$PATH "$MEA_TODAY/mea" "$@"
}

load_release()
{
	rmmod mea_channel && insmod "$released"
}

every_kind()
{
	load_release && mea apply - <<-EOT &&
		jobs queue --ack --credentials --mode 0622
		events broadcast-overflow --capacity 2
		latest watch
		ring disruptor-multi
	EOT
		setpriv --reuid 60001 sh -c 'echo job >/dev/mea/jobs' &&
		mea close jobs && mea send events a b c && mea send latest old new
}

all_is_there()
{
	says '"uid":60001' today recv jobs --peek --json &&
		prints 622 stat -c %a /dev/mea/jobs && says shutdown today stat jobs &&
		prints $'b\nc' today recv events --from-oldest --drain &&
		prints new today recv latest --peek && test -c /dev/mea/ring &&
		prints '' ls /var/lib/mea
}

# Until it gets through without being killed
kill_at_each_step()
{
	local step status=137

	for ((step = 1; status == 137; step++)); do
		load_release && mea create jobs queue && mea send jobs one two || return
		LD_PRELOAD=$MEA_TODAY/mea-tests/killer.so MEA_KILL_AT=$step today reload
		status=$?
		echo "step $step gave $status"
		today reload && prints $'one\ntwo' mea recv jobs --drain && mea rm jobs || return
	done
	((status == 0 && step > 8))
}

fake modinfo ''
fake modprobe "insmod $MEA_MODULE"

check "the released module has channels" every_kind
check "and is too old for timestamps" fails_with 'too old' today create new queue --timestamps
check "and for ack with attachments" fails_with 'too old' today create new queue --ack --attachments
fake rmmod 'exit 1'
check "it cannot be unloaded" fails_with 'back on the old module' today reload
check "and has everything back" all_is_there
rm "$fakes/rmmod"
check "it is replaced" today reload
check "by a module that can be looked into" prints job today peek jobs
check "which has everything" all_is_there
check "the names go" mea rm --force jobs events latest ring
check "a reload that is killed loses nothing" kill_at_each_step
rm -r "$fakes"
finish
