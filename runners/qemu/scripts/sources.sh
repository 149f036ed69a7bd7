#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# sources.sh TARBALL GLOB...: unpacks those files of a kernel's source. Some may not be in it.
set -eu
tarball=$1
shift
for glob; do
	shift
	set -- "$@" "*/$glob"
done
xz -T0 -dc "$tarball" | LC_ALL=C tar -x --strip-components=1 --wildcards \
	--no-wildcards-match-slash "$@" 2>errors || true
! grep -v 'Not found in archive\|Exiting with failure' errors
