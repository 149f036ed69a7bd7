# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Running a kernel tree's make for arm64. The scripts beside this one source it.

unset MAKEFLAGS MAKELEVEL MFLAGS KBUILD_OUTPUT KCONFIG_CONFIG
export CROSS_COMPILE="${CROSS_COMPILE-aarch64-linux-gnu-}"

# require PROGRAM:PACKAGE...
require() {
	for pair; do
		command -v "${pair%:*}" >/dev/null || {
			echo "${pair%:*} is missing; Debian has it in ${pair##*:}"
			return 1
		}
	done
}

# plain DIR...
plain() {
	for dir; do
		case $dir in
		*[!A-Za-z0-9_./+@~-]*)
			echo "The kernel's make cannot work in '$dir', which has a space or the like."
			echo "Move the tree, or name another cache with PERFPROOF_CACHE."
			return 1
			;;
		esac
	done
}

kbuild() {
	make "${verbosity:--s}" -j"$(nproc)" ARCH=arm64 CROSS_COMPILE="$CROSS_COMPILE" "$@"
}

require make:make "${CROSS_COMPILE}gcc:gcc-aarch64-linux-gnu"
