#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# deb.sh VERSION: packs the built checkout as build/perfproof_VERSION_ARCH.deb. Needs no root.
set -eu
umask 022
here=$(dirname "$0")
arch=$(dpkg --print-architecture)
stage=build/deb/debian/perfproof
package=build/perfproof_$1_$arch.deb

rm -rf build/deb
"$here/install.sh" "$stage/usr"
gzip -9n "$stage/usr/share/man/man1/perfproof.1"
cat >"$stage/usr/share/doc/perfproof/copyright" <<END
perfproof is free software under the GNU General Public License, version 2 (SPDX: GPL-2.0).
The text is in COPYING here, and in /usr/share/common-licenses/GPL-2.
The notices of the libraries in the static arm64 program are in notices/.
END
mkdir "$stage/DEBIAN"
: >build/deb/debian/control
libraries=$(cd build/deb && dpkg-shlibdeps -O debian/perfproof/usr/bin/perfproof)

# The guest's models are compiled on first use, so the compiler is needed at run time.
compiler=gcc-aarch64-linux-gnu cxx=g++-aarch64-linux-gnu perf=
[ "$arch" != arm64 ] || compiler=gcc cxx=g++ perf=', linux-perf'
cat >"$stage/DEBIAN/control" <<END
Package: perfproof
Version: $1
Architecture: $arch
Maintainer: ${DEBFULLNAME:-$(id -un)} <${DEBEMAIL:-$(id -un)@localhost}>
Section: devel
Priority: optional
Installed-Size: $(du -sk "$stage/usr" | cut -f 1)
Depends: ${libraries#*=}, qemu-system-arm, mmdebstrap, debian-archive-keyring, binutils, make, xz-utils, $compiler$perf
Recommends: gcc, libc6-dev, $cxx, flex, bison, bc, openssh-client
Description: checks that Linux perf tells the truth about time and counts on arm64
 It judges SPE and CoreSight timestamps, the time fields of perf's mmap page and
 sampling periods: on a board, in a perf.data file, or on any kernel tree in QEMU.
END
dpkg-deb --root-owner-group --build "$stage" "$package" >/dev/null
echo "$package"
