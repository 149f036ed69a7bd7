#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# module.sh DIR HEADERS BUILD SOURCE [GLOB...]: builds the modules of a model's directory against a
# kernel, with copies of the files under SOURCE that the globs name, and leaves them here.
set -eu
# shellcheck source=runners/qemu/scripts/kbuild.sh
. "$(dirname "$0")/kbuild.sh"
dir=$1 headers=$(realpath "$2") build=$(realpath "$3") source=$4
shift 4
out=$PWD
work=$(mktemp -d /tmp/perfproof-module.XXXXXX)
trap 'rm -rf "$work"' EXIT
trap 'exit 1' TERM INT
model=$work/$(basename "$dir")

cp -R "$dir" "$model"
cp "$dir"/../*.h "$work"
for glob; do
	# shellcheck disable=SC2086 # a glob
	(cd "$source" && cp $glob "$model")
done

# A suite that is newer than the host brings its own compiler.
[ ! -d "$headers/../../../host/usr/bin" ] || own_compiler=true

# Kbuild cannot work in a path with a space in it, and Debian's headers may be cached in one.
case $headers in
*[!A-Za-z0-9_./+-]*/usr/src/linux-headers-*)
	cp -a "$headers/../.." "$work/usr"
	[ -z "${own_compiler-}" ] || ln -s "$headers/../../../host" "$work/host"
	headers=$work/usr/src/${headers##*/} build=$work/usr/src/${build##*/}
	;;
esac

[ -z "${own_compiler-}" ] || CROSS_COMPILE=$headers/../../../host/usr/bin/aarch64-linux-gnu-

# Debian names the very compiler version that it used, which the host need not have.
if grep -qx CONFIG_CC_IS_CLANG=y "$build/.config"; then
	compiler=LLVM=${LLVM:-1}
else
	compiler=CC=${CROSS_COMPILE}gcc
	unset LLVM
fi
kbuild -C "$build" -f "$headers/Makefile" KBUILD_OUTPUT="$build" M="$model" W=1 \
	CONFIG_DEBUG_INFO_BTF_MODULES= CONFIG_PAHOLE_VERSION=0 PAHOLE_VERSION=0 "$compiler" modules >"$work/messages" 2>&1 || {
	sed "s|$work/||g" "$work/messages"
	exit 1
}
sed "s|$work/||g" "$work/messages" >"$out/warnings"
for module in "$model"/*.ko; do
	"${CROSS_COMPILE}strip" --strip-debug -o "$out/${module##*/}" "$module"
done
