#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# userland.sh SUITE PACKAGES [PROGRAM NAME]: leaves in root/ what the guest needs of the packages.
# That is all of them, or with PROGRAM only that file, as /usr/bin/NAME, and its libraries.
set -eu
# shellcheck source=runners/qemu/scripts/debian.sh
. "$(dirname "$0")/debian.sh"
libraries=usr/lib/aarch64-linux-gnu

add_libraries() {
	for name in $(readelf -d "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'); do
		[ ! -e "root/$libraries/$name" ] || continue
		found=$(find all/lib/ all/usr/lib/ -name "$name" 2>/dev/null | head -n 1)
		cp -L "${found:?no package holds $name}" "root/$libraries/$name"
		add_libraries "root/$libraries/$name"
	done
}

debian "$1" all --include="$2"
if [ $# = 2 ]; then
	(cd all && rm -rf dev tmp var etc/apt etc/dpkg usr/share/doc usr/share/locale usr/share/man \
		"$libraries/gconv")
	mv all root
	exit
fi
mkdir -p root/usr/bin "root/$libraries"
cp "all/$3" "root/usr/bin/$4"
add_libraries "root/usr/bin/$4"
loader=ld-linux-aarch64.so.1
[ ! -e "root/$libraries/$loader" ] || ln -s "aarch64-linux-gnu/$loader" "root/usr/lib/$loader"
rm -rf all
