#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# debian-lava.sh PROGRAM [ARGUMENT...]: runs a program of Debian's LAVA, such as bin/lava-run.
# LAVA is unpacked under build/, since installing it would start a worker and replace the init system.
set -eu
root=$(realpath -m "$(dirname "$0")/../../build/lava")

if [ ! -d "$root" ]; then
	echo "  FETCH  LAVA" >&2
	rm -rf "$root.part"
	mkdir -p "$(dirname "$root")"
	mmdebstrap --quiet --mode=chrootless --variant=extract --skip=check/chrootless \
		--include=lava-dispatcher \
		bookworm "$root.part" ${PERFPROOF_MIRROR:+"$PERFPROOF_MIRROR"} </dev/null >&2
	(cd "$root.part" && rm -rf dev usr/src usr/libexec usr/share/doc usr/share/locale usr/lib/gcc)
	mv "$root.part" "$root"
fi

# Through the loader, so that the programs that it starts keep the host's libraries.
program=$root/usr/$1
shift
triplet=$(uname -m)-linux-gnu
MAGIC=$root/usr/lib/file/magic.mgc PYTHONHOME=$root/usr PYTHONNOUSERSITE=1 \
	exec "$root/lib/$triplet"/ld-linux-*.so.? \
	--library-path "$root/lib/$triplet:$root/usr/lib/$triplet" \
	"$root/usr/bin/python3" "$program" "$@"
