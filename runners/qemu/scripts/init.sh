#!/bin/busybox sh
# SPDX-License-Identifier: GPL-2.0
# The guest's first process. The host writes /perfproof/modules and /perfproof/job for each boot.
# shellcheck shell=sh
export PATH=/usr/local/bin:/usr/bin:/usr/sbin HOME=/root
/bin/busybox --install -s /usr/bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs dev /dev
# For cgroup and tracepoint events, where the kernel has them.
# cgroup2 would give its cgroups no perf_event until some other controller had been enabled.
mount -t cgroup -o perf_event cgroup /sys/fs/cgroup 2>/dev/null
mount -t tracefs tracefs /sys/kernel/tracing 2>/dev/null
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

# Sets $port and $echo to the host's two virtio ports, which appear a moment after their driver.
find_ports() {
	tries=500
	while [ $((tries -= 1)) -gt 0 ]; do
		set -- /dev/vport*p2
		if [ -e "$1" ]; then
			port=${1%2}1 echo=$1
			return
		fi
		sleep 0.01
	done
	echo "perfproof: the kernel has no virtio port"
	poweroff -f
}

# Opens the first as descriptor 3, and echoes the watchdog's questions on the other.
open_port() {
	find_ports
	cat <>"$echo" >&0 &
	exec 3<>"$port"
}

# Two things that no case needs take most of the time of a short perf command. One is reading the
# kernel's symbols, of which the first few tell perf where it begins. The other is that QEMU
# translates a program anew at each new address.
speed_up_perf() {
	head -n 16 /proc/kallsyms >/run/kallsyms && mount --bind /run/kallsyms /proc/kallsyms
	echo 0 >/proc/sys/kernel/randomize_va_space
}

# The other end of run.sh, which gives $arguments.
run_exported() {
	find_ports
	speed_up_perf
	mkdir /out/run
	echo "${arguments-}" | xxd -r -p |
		xargs -0 sh -c 'perfproof run -o /out/run "$@"; echo $? >/out/run/exit-code' sh "$@" >"$port"
	tar -c -C /out/run . >"$echo"
}

# shellcheck source=/dev/null
. /perfproof/job
poweroff -f
