#!/vm/busybox sh
# SPDX-License-Identifier: MIT
# shellcheck shell=dash
#
# The guest's first process: mount the Debian system and start its systemd.
set -eu

/vm/busybox mkdir -p /proc /dev /debian
/vm/busybox mount -t proc proc /proc
for driver in /*.ko; do
	insmod "$driver"
done
mount -t devtmpfs devtmpfs /dev
mount -t ext4 /dev/vda /debian
mount --move /dev /debian/dev
exec switch_root /debian /sbin/init
