#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# run.sh DIR [ARGUMENT...]: boots the exported guest beside this script, and runs
# `perfproof run ARGUMENT...` in it. DIR receives the results and the evidence. It needs only QEMU.
set -eu
give_up() {
	echo "$0: $1" >&2
	exit 99
}
here=$(cd "$(dirname "$0")" && pwd)
case ${1:--} in
-*) give_up "usage: run.sh DIR [GLOB...] [FLAG...], where DIR receives the results" ;;
esac
command -v qemu-system-aarch64 >/dev/null || give_up "qemu-system-aarch64 is missing"
mkdir -p "$1" || exit 99
cd "$1"
[ -z "$(ls -A)" ] || give_up "$1 is not empty"
shift

# The kernel passes this on to its first process. Its command line holds 2,048 bytes.
arguments=$(printf '%s\0' --intrusive "$@" | od -An -v -tx1 | tr -d ' \n')
[ ${#arguments} -le 1500 ] || give_up "the arguments are longer than 700 bytes"
eval "set -- $(cat "$here/qemu.txt")"
"$@" -kernel "$here/Image" -initrd "$here/initramfs.cpio" \
	-append "$(cat "$here/append.txt") arguments=$arguments" -serial file:console.log \
	-device virtio-serial-device,max_ports=3 \
	-chardev file,id=report,path=/dev/stdout,append=on -device virtserialport,chardev=report,nr=1 \
	-chardev file,id=results,path=results.tar -device virtserialport,chardev=results,nr=2 ||
	give_up "QEMU failed"
tar -xmf results.tar && code=$(cat exit-code) || code=
[ -n "$code" ] || give_up "the guest ended early; see $PWD/console.log"
rm results.tar exit-code
[ "$code" != 99 ] || tail -n 5 console.log >&2
exit "$code"
