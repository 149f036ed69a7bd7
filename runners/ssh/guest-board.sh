#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# guest-board.sh DIR PORT [FLAG...]: a QEMU guest that stands in for a board, with sshd on
# 127.0.0.1:PORT, until it is killed. `ssh -F DIR/config` reaches it once DIR/PORT/ready is not
# empty. The flags are those of `perfproof shell`, such as --fault.
set -eu
[ $# -ge 2 ] || { echo "usage: $0 DIR PORT [FLAG...]" >&2 && exit 99; }
mkdir -p "$1/$2"
dir=$(realpath "$1") port=$2
shift 2

# Boards in one directory share a key. A guest makes a new host key at each boot.
(
	flock 9
	[ -e "$dir/key" ] || ssh-keygen -q -t ed25519 -N '' -C test -f "$dir/key"
	[ -e "$dir/config" ] || printf '%s\n' "IdentityFile \"$dir/key\"" 'IdentitiesOnly yes' \
		'IdentityAgent none' 'User root' 'StrictHostKeyChecking no' 'LogLevel ERROR' \
		'UserKnownHostsFile /dev/null' 'KexAlgorithms curve25519-sha256' >"$dir/config"
) 9<"$dir"

# In a checkout, or installed as PREFIX/lib/perfproof/runners/ssh/guest-board.sh.
top=$(dirname "$(realpath "$0")")/../..
program=$top/build/perfproof
[ -x "$program" ] || program=$top/../../bin/perfproof
[ -x "$program" ] || { echo "perfproof: $0 finds no program; \`make all arm64\` builds it" >&2 && exit 99; }

exec "$program" shell --timing free --timeout 12h -o "$dir/$port" \
	--package dropbear-bin --module virtio_net --qemu -netdev \
	--qemu "user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:$port-:22" \
	--qemu -device --qemu virtio-net-device,netdev=net "$@" -c "
		set -e
		mkdir -p /root/.ssh /etc/dropbear
		echo '$(cat "$dir/key.pub")' >/root/.ssh/authorized_keys
		chmod -R go= /root
		ip address add 10.0.2.15/24 dev eth0
		ip link set eth0 up
		dropbearkey -t ed25519 -f /etc/dropbear/dropbear_ed25519_host_key >/dev/null 2>&1
		dropbear -s
		echo ready
		exec sleep 43200" >"$dir/$port/ready"
