#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# tree.sh SOURCE: builds a kernel here from a tree, into which nothing is written.
set -eu
# shellcheck source=runners/qemu/scripts/kbuild.sh
. "$(dirname "$0")/kbuild.sh"
require gcc:gcc flex:flex bison:bison bc:bc
plain "$1" "$PWD"

# Every time, since the tree may now be another version. An unchanged .config rebuilds nothing.
cp "$(dirname "$0")/../kernel.config" wanted.config
kbuild -C "$1" O="$PWD" KCONFIG_ALLCONFIG="$PWD/wanted.config" allnoconfig
# A fixed release string, or each commit of a bisection would rebuild what quotes it.
kbuild -C "$1" O="$PWD" LOCALVERSION= Image modules
