#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Unpacks the arm64 static libraries into the directory $1. Needs no root.
set -eu
# shellcheck source=runners/qemu/scripts/debian.sh
. runners/qemu/scripts/debian.sh
lacking=
for program in dpkg apt-get mmdebstrap; do
	command -v $program >/dev/null || lacking="$lacking $program"
done
if [ -n "$lacking" ]; then
	cat >&2 <<-END
		The arm64 program and its guest are made of Debian's packages, and this host lacks:$lacking
		Build on Debian or Ubuntu (apt-get install mmdebstrap); a container will do. There, \`make dist\`
		gives the program for a board, and \`perfproof shell --export DIR\` a guest that needs only QEMU.
	END
	exit 1
fi
echo "  FETCH  arm64 libraries" >&2
rm -rf "$1.part"
mkdir -p "$(dirname "$1")"
if ! debian bookworm "$1.part" --include=libjansson-dev,libzstd-dev,libopencsd-dev,libmd-dev \
	</dev/null >"$1.log" 2>&1; then
	tail -n 15 "$1.log" >&2
	echo "Could not fetch the arm64 libraries." >&2
	exit 1
fi
# The C library is the cross compiler's own.
rm -f "$1.part"/usr/lib/aarch64-linux-gnu/libc.* "$1.part"/usr/lib/aarch64-linux-gnu/libm.*
rm -rf "$1"
mv "$1.part" "$1"
touch "$1"
