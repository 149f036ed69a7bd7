#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# notices.sh DIR: writes our licence, and the notices of the libraries in the static program, to DIR.
set -eu
licences=/usr/share/common-licenses
root=build/arm64/sysroot cross=-arm64-cross
[ "$(uname -m)" != aarch64 ] || root='' cross=''

install -D -m 644 $licences/GPL-2 "$1/COPYING"
for package in libjansson4 libzstd1 libmd0 libopencsd1; do
	install -D -m 644 "$root/usr/share/doc/$package/copyright" "$1/notices/$package"
done
for package in libc6 libgcc-s1 libstdc++6; do
	install -D -m 644 "/usr/share/doc/$package$cross/copyright" "$1/notices/$package"
done
# Debian's notices point to these texts instead of quoting them.
grep -oh "$licences/[A-Za-z0-9.-]*[A-Za-z0-9]" "$1"/notices/lib* | sort -u | while read -r text; do
	install -D -m 644 "$text" "$1/notices/common-licenses/${text##*/}"
done
