#!/bin/busybox sh
# The guest's first process. The host writes /perfproof/modules and /perfproof/job for each boot.
# shellcheck shell=sh
export PATH=/usr/local/bin:/usr/bin:/usr/sbin HOME=/root
/bin/busybox --install -s /usr/bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs dev /dev

while read -r module parameters; do
	# shellcheck disable=SC2086 # a list of NAME=VALUE
	insmod "/perfproof/$module.ko" $parameters || {
		echo "perfproof: cannot load the module $module"
		poweroff -f
	}
done </perfproof/modules

# The job's input and output are the host's virtio port, which appears a moment after its driver.
open_port() {
	for _ in $(seq 500); do
		for port in /dev/vport*p1; do
			[ ! -e "$port" ] || { exec 3<>"$port" && return; }
		done
		sleep 0.01
	done
	echo "perfproof: the kernel has no virtio port"
	poweroff -f
}

# shellcheck source=/dev/null
. /perfproof/job
poweroff -f
