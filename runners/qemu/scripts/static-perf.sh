#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# static-perf.sh TARBALL LIBRARIES: leaves in "perf" a static arm64 perf, from a kernel's source.
set -eu
here=$(dirname "$0")

mkdir source build
(cd source && "$here/sources.sh" "$1" Makefile scripts tools include lib arch/arm64 kernel/bpf)
(cd build && "$here/perf.sh" "$PWD/../source" "$2")
mv build/perf perf
rm -rf source build
