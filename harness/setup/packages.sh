#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Installs the Debian packages of a group that are missing. PERFPROOF_INSTALL=0 only names them.
set -eu
lists=$(dirname "$0")/packages
case $(uname -m) in
aarch64) other=cross ;;
*) other=native ;;
esac

renames=
! grep -Eqs '^ID(_LIKE)?=.*ubuntu' /etc/os-release ||
	renames='s/^linux-perf$/linux-tools-generic/; s/^chromium$/chromium-browser/'

# A list has one package a line; "NAME cross" and "NAME native" depend on the host being arm64.
missing() {
	sed -e 's/#.*//' -e "/ $other\$/d" -e 's/ .*//' -e "$renames" "$lists/$1.txt" | while read -r package; do
		[ -n "$package" ] || continue
		dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null |
			grep -qx installed || printf '%s ' "$package"
	done
}

# On another distribution nothing is installed. sysroot.sh and the runner name what they lack.
if ! command -v dpkg-query >/dev/null; then
	[ "$1" = build ] || exit 0
	lacking=
	for pair in jansson.h:Jansson zstd.h:zstd sha2.h:libmd opencsd/c_api/opencsd_c_api.h:OpenCSD; do
		echo "#include <${pair%:*}>" | ${CC:-gcc} -E - >/dev/null 2>&1 || lacking="$lacking ${pair#*:}"
	done
	[ -n "$lacking" ] || exit 0
	echo "This host is not Debian or Ubuntu, so nothing is installed for you." >&2
	echo "Install gcc, g++ and the development packages of:$lacking" >&2
	exit 1
fi
[ -n "$(missing "$1")" ] || exit 0

# Parallel make jobs take turns, since apt cannot run twice at once.
exec 9<"$lists"
flock 9
packages=$(missing "$1")
[ -n "$packages" ] || exit 0

if [ "${PERFPROOF_INSTALL:-1}" = 0 ]; then
	echo "PERFPROOF_INSTALL=0, so these missing packages are not installed: $packages" >&2
	exit 0
elif [ "$(id -u)" = 0 ]; then
	echo "Installing as root (PERFPROOF_INSTALL=0 turns this off): $packages" >&2
	set -- env
elif command -v sudo >/dev/null; then
	echo "Installing through sudo (PERFPROOF_INSTALL=0 turns this off): $packages" >&2
	set -- sudo env
else
	echo "Packages are missing and there is no sudo. As root: apt-get install $packages" >&2
	exit 1
fi
"$@" apt-get -qq update >&2 || echo "apt-get update failed; trying the lists at hand" >&2
# shellcheck disable=SC2086 # a list of package names
"$@" DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends $packages >&2
