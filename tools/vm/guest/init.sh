#!/vm/busybox sh
# SPDX-License-Identifier: MIT
# shellcheck shell=dash
#
# The guest's first process: make a throwaway overlay of the host's root the
# guest's own, then go on in supervise.sh. An error here panics the kernel,
# which leaves the host without a verdict.
set -eu

results='' usr=''
# shellcheck source=/dev/null
. /vm/settings

# Busybox finds its own applets through /proc.
/vm/busybox mkdir -p /proc /host /changes /guest
/vm/busybox mount -t proc proc /proc
for driver in /*.ko; do
	[ ! -e "$driver" ] || insmod "$driver"
done

virtio=trans=virtio,version=9p2000.L,msize=512000
mount -t 9p -o "ro,cache=loose,$virtio" host /host
mount -t tmpfs changes /changes
mkdir /changes/upper /changes/work
mount -t overlay \
	-o lowerdir=/host,upperdir=/changes/upper,workdir=/changes/work \
	root /guest

cd /guest
# On another architecture, the programs and libraries are not the host's.
[ -z "$usr" ] || mount --bind "/guest$usr" usr
mount -t proc proc proc
mount -t sysfs sysfs sys
mount -t cgroup2 cgroup2 sys/fs/cgroup
mount -t debugfs debugfs sys/kernel/debug
[ ! -d sys/kernel/tracing ] || mount -t tracefs tracefs sys/kernel/tracing
mount -t tmpfs -o mode=755 run run
mount -t devtmpfs devtmpfs dev
mkdir dev/pts dev/shm dev/mqueue
mount -t devpts -o gid=5,mode=620,ptmxmode=666 devpts dev/pts
mount -t tmpfs shm dev/shm
mount -t mqueue mqueue dev/mqueue
ln -s /proc/self/fd dev/fd
ln -s fd/0 dev/stdin
ln -s fd/1 dev/stdout
ln -s fd/2 dev/stderr
mount -t 9p -o "$virtio" results "/guest$results"

# Unlike chroot, switch_root leaves user namespaces available.
cp -r /vm run/vm
exec switch_root /guest /run/vm/busybox sh /run/vm/supervise.sh
