#!/bin/busybox sh
# SPDX-License-Identifier: GPL-2.0
# The guest's first process. The host writes /perfproof/modules and /perfproof/job for each boot.
# shellcheck shell=sh
export PATH=/usr/local/bin:/usr/bin:/usr/sbin HOME=/root
/bin/busybox --install -s /usr/bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs dev /dev
# A host that stalls us would make the kernel lower its sample rate for the rest of the boot.
echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent
# static_keys.c says why.
[ ! -e /perfproof/free-timing ] || perfproof workload hold-keys

while read -r module parameters; do
	# shellcheck disable=SC2086 # a list of NAME=VALUE
	insmod "/perfproof/$module.ko" $parameters || {
		echo "perfproof: cannot load the module $module"
		poweroff -f
	}
done </perfproof/modules

# Opens the host's virtio port as descriptor 3, and echoes its watchdog's questions on the other.
# Both appear a moment after their driver.
open_port() {
	tries=500
	while [ $((tries -= 1)) -gt 0 ]; do
		set -- /dev/vport*p2
		if [ -e "$1" ]; then
			cat <>"$1" >&0 &
			exec 3<>"${1%2}1"
			return
		fi
		sleep 0.01
	done
	echo "perfproof: the kernel has no virtio port"
	poweroff -f
}

# shellcheck source=/dev/null
. /perfproof/job
poweroff -f
