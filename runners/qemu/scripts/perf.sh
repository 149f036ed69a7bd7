#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# perf.sh SOURCE LIBRARIES: builds a static arm64 perf here from a tree's tools/perf, with no Python.
set -eu
# shellcheck source=runners/qemu/scripts/kbuild.sh
. "$(dirname "$0")/kbuild.sh"
require gcc:gcc flex:flex bison:bison
plain "$1" "$2" "$PWD"

set -- -C "$1/tools/perf" -f Makefile.perf O="$PWD/" WERROR=0 CORESIGHT=1 \
	EXTRA_CFLAGS="-idirafter $2/usr/include" LDFLAGS="-static -s -L$2/usr/lib/aarch64-linux-gnu"
for feature in LIBPYTHON JEVENTS LIBPERL LIBELF LIBUNWIND LIBBPF LIBTRACEEVENT LIBCRYPTO LIBNUMA \
	LIBAUDIT LIBCAP LIBLLVM LIBPFM4 SLANG DEMANGLE JVMTI SDT SHELLCHECK RUST; do
	set -- "$@" "NO_$feature=1"
done
unset LLVM
verbosity=--no-print-directory
kbuild "$@" PKG_CONFIG=false "$PWD/perf"
