#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Installs the Debian packages of a group that are missing. PERFPROOF_INSTALL=0 only names them.
set -eu
lists=$(dirname "$0")/packages
case $(uname -m) in
aarch64) other=cross ;;
*) other=native ;;
esac

# A list has one package a line; "NAME cross" and "NAME native" depend on the host being arm64.
missing() {
	sed -e 's/#.*//' -e "/ $other\$/d" -e 's/ .*//' "$lists/$1.txt" | while read -r package; do
		[ -n "$package" ] || continue
		dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null |
			grep -qx installed || printf '%s ' "$package"
	done
}

# Elsewhere than on Debian the compiler or the runner names what it lacks.
command -v dpkg-query >/dev/null || exit 0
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
