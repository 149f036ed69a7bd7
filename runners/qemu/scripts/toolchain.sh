# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# The compiler and kbuild programs of a Debian suite that is newer than the host. kernel.sh sources it.

# toolchain SUITE GCC_MAJOR KBUILD_PACKAGE unpacks them in bulk/host, and makes every program in
# bulk run on that suite's C library.
toolchain() {
	(
		unset APT_CONFIG
		# shellcheck disable=SC2034 # debian() reads it
		architecture=$(dpkg --print-architecture)
		debian "$1" bulk/host --include="gcc-$2-aarch64-linux-gnu,$3"
	)
	rm -rf bulk/host/var bulk/host/dev bulk/host/usr/share/doc bulk/host/usr/share/locale
	ln -sf "aarch64-linux-gnu-gcc-$2" bulk/host/usr/bin/aarch64-linux-gnu-gcc
	loader=$(cd bulk && find host/usr/lib/*-linux-gnu -maxdepth 1 -name 'ld-linux-*' | head -n 1)
	find bulk/host/usr/bin bulk/host/usr/libexec bulk/usr/lib/linux-kbuild-* -type f -perm -u+x \
		! -name '*.so*' | while read -r program; do
		readelf -l "$program" 2>/dev/null | grep -q INTERP || continue
		mv "$program" "$program.real"
		cat >"$program" <<-END
			#!/bin/sh
			self=\$(realpath "\$0")
			loader=\${self%${program#bulk}}/$loader
			exec "\$loader" --library-path "\${loader%/*}" --argv0 "\$self" "\$self.real" "\$@"
		END
		chmod +x "$program"
	done
}
