# SPDX-License-Identifier: MIT
# shellcheck shell=dash
#
# Process 1 of a running guest: load the module, run the command, unload, look
# for leaks, and report each step on the second serial port (see verdict.py).
# The settings give load_module and run_command.
set -u

module='' counts='' leak_check='' interactive='' rows='' columns=''
# shellcheck source=/dev/null
. /run/vm/settings

kmemleak=/sys/kernel/debug/kmemleak

report()
{
	echo "$*" >&3
}

start_cpus()
{
	for online in /sys/devices/system/cpu/cpu[1-9]*/online; do
		[ ! -e "$online" ] || echo 1 >"$online" || return
	done
}

run()
{
	# The virtio consoles appear some time after their driver has loaded.
	until [ -e /dev/hvc1 ]; do
		usleep 10000
	done
	exec 4<>/dev/hvc0 5>/dev/hvc1
	if [ "$interactive" ]; then
		stty rows "$rows" cols "$columns" <&4
		(run_command) <&4 >&4 2>&4 3>&- 4>&- 5>&-
	else
		stty raw -echo <&4
		stty raw -echo <&5
		(run_command) </dev/null >&4 2>&5 3>&- 4>&- 5>&-
	fi
	report status $?
	kill -KILL -1 2>/dev/null
}

unload()
{
	[ -d /sys/module/mea_channel ] || return 0
	[ -z "$leak_check" ] || echo "mea-guest: module text at" \
		"$(cat /sys/module/mea_channel/sections/.text)"
	# Killed processes and io_uring drop their files in the background.
	for _ in $(seq 100); do
		read -r users </sys/module/mea_channel/refcnt
		[ "$users" != 0 ] || break
		usleep 50000
	done
	rmmod mea_channel && return
	echo "mea_channel has $users users. Each name is one; /dev/mea holds:"
	ls -A /dev/mea
	false
}

# kmemleak reports an object once it is 5 s old and two scans found it the same.
find_leaks()
{
	sleep 5 &
	echo scan >$kmemleak || return
	wait $!
	echo scan >$kmemleak || return
	leaks=$(cat $kmemleak) || return
	[ -z "$leaks" ] || { echo "$leaks"; false; }
}

# The kernel adds up gcov's counts over all loads, and keeps them after the last.
save_counts()
(
	cd "/sys/kernel/debug/gcov${module%/*}" || exit
	find . -name '*.gcda' | while read -r file; do
		mkdir -p "$counts/${file%/*}" && cat "$file" >"$counts/$file"
	done
)

exec 3>/dev/ttyS1
hostname mea-guest
ip link set lo up
echo 30 >/proc/sys/kernel/hung_task_timeout_secs
# From here on, the console has all but debugging messages.
echo 7 >/proc/sys/kernel/printk
echo "mea-guest: booted" >/dev/kmsg

[ -z "$module" ] || load_module
loaded=$?
report load $loaded
[ $loaded != 0 ] || { start_cpus && run; }
unload
report unload $?
[ -z "$counts" ] || save_counts
if [ "$leak_check" ]; then
	find_leaks
	report leaks $?
fi
report taint "$(cat /proc/sys/kernel/tainted)"

# Setting a terminal's mode waits until its output has been sent.
stty -echo <&3
stty -echo <&1
# QEMU exits instead of resetting.
reboot -f -n
