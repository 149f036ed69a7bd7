#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# tree.sh SOURCE [CONFIG_X=VALUE...]: builds a kernel here from a tree, into which nothing is written.
set -eu
# shellcheck source=runners/qemu/scripts/kbuild.sh
. "$(dirname "$0")/kbuild.sh"
require gcc:gcc flex:flex bison:bison bc:bc
source=$1
shift
plain "$source" "$PWD"

# LLVM is 1, a suffix or a directory, as in the kernel's Documentation/kbuild/llvm.rst.
case ${LLVM-} in
'') compiler=${CROSS_COMPILE}gcc ;;
*/) compiler=${LLVM}clang ;;
-*) compiler=clang$LLVM ;;
*) compiler=clang && require ld.lld:lld llvm-ar:llvm ;;
esac
require "$compiler:clang"
! command -v ccache >/dev/null || compiler="ccache $compiler"

# Every time, since the tree may now be another version. An unchanged .config rebuilds nothing.
{ cat "$(dirname "$0")/../kernel.config" && printf '%s\n' "$@"; } >wanted.config
kbuild -C "$source" O="$PWD" CC="$compiler" KCONFIG_ALLCONFIG="$PWD/wanted.config" allnoconfig
for setting; do
	case $setting in
	*=n) ! grep -q "^${setting%=*}=" .config ;;
	*) grep -qxF "$setting" .config ;;
	esac || {
		echo "$setting did not hold: this tree lacks the option, or a fragment must also set what it depends on."
		exit 1
	}
done

# The first build's size is about that of kernel.config on Linux 6.1.
[ -e objects ] || echo 1000 >objects
echo "Objects in a full build: $(cat objects)"
verbosity=--no-print-directory
# A fixed release string, or each commit of a bisection would rebuild what quotes it.
kbuild -C "$source" O="$PWD" CC="$compiler" LOCALVERSION= Image modules
find . -name '*.o' | wc -l >objects
