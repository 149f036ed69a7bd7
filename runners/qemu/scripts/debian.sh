# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Getting Debian's arm64 packages without root. The scripts beside this one source it.
# shellcheck disable=SC2016 # mmdebstrap expands its hooks

# debian SUITE DIR [MMDEBSTRAP_FLAG...] unpacks packages, and leaves apt's lists in DIR.
# They are for $architecture, or else for arm64.
debian() {
	suite=$1 dir=$2
	shift 2
	# Bullseye's updates have left the mirrors, though their indexes are still served.
	[ "$suite" != bullseye ] || set -- "$@" --setup-hook='sed -i "2,\$d" "$1/etc/apt/sources.list"'
	# mmdebstrap ignores how the host's apt is told to reach and accept a mirror.
	while read -r setting; do
		[ -z "$setting" ] || set -- "$@" --aptopt="$setting"
	done <<-END
		$(apt-config dump --no-empty | grep -E '^Acquire::(https?::|Check-|Retries)')
	END
	mmdebstrap --mode=chrootless --variant=extract --arch="${architecture:-arm64}" \
		--skip=check/chrootless,cleanup "$@" "$suite" "$dir" ${PERFPROOF_MIRROR:+"$PERFPROOF_MIRROR"} || {
		echo "Could not fetch from Debian $suite. PERFPROOF_MIRROR names another mirror."
		return 1
	}
}

# debian_lists SUITE [MMDEBSTRAP_FLAG...] points apt's commands at that suite, with lists in apt/.
debian_lists() {
	suite=$1
	shift
	debian "$suite" apt "$@" --extract-hook='cp "$MMDEBSTRAP_APT_CONFIG" "$1/apt.conf"'
	export APT_CONFIG="$PWD/apt/apt.conf"
}
