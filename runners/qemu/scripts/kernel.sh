#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# kernel.sh SUITE VERSION: Debian's newest arm64 kernel of that series. Leaves Image, release and config,
# and in bulk/ its modules, the build directory for ours, and the source of exactly that version.
# shellcheck disable=SC2016 # mmdebstrap expands its hooks
set -eu
# shellcheck source=runners/qemu/scripts/toolchain.sh
. "$(dirname "$0")/toolchain.sh"
# shellcheck source=runners/qemu/scripts/debian.sh
. "$(dirname "$0")/debian.sh"
series=$(echo "$2" | grep -o '^[0-9]*\.[0-9]*')
host=$(dpkg --print-architecture)

# A lone mirror has no security updates, which is where the newer series is otherwise found.
backports=true
[ "$series${PERFPROOF_MIRROR:+ mirror}" != "6.12 mirror" ] ||
	backports='sed -i "p; s/ bookworm / bookworm-backports /" "$1/etc/apt/sources.list"'
debian_lists "$1" --arch="$host" --setup-hook="$backports"

version=$(apt-cache madison "linux-source-$series" | awk '{ print $3; exit }')
image=$(apt-cache search --names-only \
	"^linux-(image-$series\.[^-]*(-[0-9]+)?-arm64-unsigned|binary-$series([.+][^-]*)?-arm64)\$" |
	while read -r name _; do apt-cache madison "$name"; done |
	awk -v version="$version" '$3 == version { print $1; exit }')
release=${image:?Debian $1 has no arm64 image of Linux $series}
release=${release#linux-*-}
release=${release%-unsigned}
kbuild=$(apt-cache depends "linux-headers-$release=$version" | grep -om1 'linux-kbuild-[^ :]*')
apt-get download "$image=$version" "linux-headers-$release=$version" "$kbuild:$host=$version" \
	"linux-headers-${release%-arm64}-common=$version" "linux-source-$series=$version"
# Newer suites have the image and its modules in a package each.
case $image in
linux-binary-*) apt-get download "linux-modules-$release=$version" "linux-base-$release=$version" ;;
esac
gcc=$(apt-cache depends "linux-headers-$release=$version" | sed -n 's/.* gcc-\([0-9]*\)-for-host$/\1/p')

mkdir bulk
for package in ./*.deb; do
	dpkg-deb --fsys-tarfile "$package" | tar -x -C bulk --exclude=dtbs --exclude=doc \
		--exclude='*/kernel/sound' --exclude='*/kernel/drivers/gpu' \
		--exclude='*/kernel/drivers/media' --exclude='*/kernel/drivers/net/*/*'
done
rm -rf apt ./*.deb
[ "$1" != unstable ] || toolchain "$1" "$gcc" "$kbuild"

mv "$(find bulk/boot bulk/usr/lib -type f -name 'vmlinuz*' | head -n 1)" Image
cp "bulk/usr/src/linux-headers-$release/.config" config
echo "$release" >release
mv "bulk/usr/src/linux-source-$series.tar.xz" bulk/source.tar.xz
mv "$(find bulk -path "*/lib/modules/$release/kernel" | head -n 1)" bulk/modules
cp "$(find bulk -name modules.builtin | head -n 1)" bulk/modules/
ln -s "usr/src/linux-headers-$release" bulk/build
ln -s "usr/src/linux-headers-${release%-arm64}-common" bulk/headers
