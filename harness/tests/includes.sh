#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# includes.sh [ROOT]: fails on an include that layers.txt does not allow, and on a cycle among
# headers or among directories.
set -eu
layers=$(realpath "$(dirname "$0")/layers.txt")
cd "${1:-.}"

# FILE HEADER, for each include of one of our own headers, found as the compiler finds it.
includes() {
	find harness cases runners reports -name '*.[ch]' ! -path 'harness/tests/*' \
		-exec grep -H '^[[:space:]]*#[[:space:]]*include' {} + |
		sed -n 's/^\([^:]*\):[^"<]*["<]\([^">]*\).*/\1 \2/p' |
		while read -r file name; do
			for header in "${file%/*}/$name" "$name" "harness/$name"; do
				[ -f "$header" ] || continue
				case $header in *./*) header=$(realpath --relative-to=. "$header") ;; esac
				echo "$file $header"
				break
			done
		done
}
all=$(includes)

echo "$all" | awk -v layers="$layers" '
	function layer(path) {
		while (!(path in known) && sub("/[^/]*$", "", path))
			;
		return path
	}
	BEGIN {
		while ((getline <layers) > 0)
			for (i = 1; $1 !~ /^#/ && i <= NF; i++)
				allowed[$1, $i] = known[$1] = 1
	}
	NF && !((layer($1), layer($2)) in allowed) {
		print $1 " may not include " $2 "; see harness/tests/layers.txt"
		failed = 1
	}
	END { exit failed }' >&2

{
	echo "$all"
	echo "$all" | sed 's|/[^/ ]* | |; s|/[^/]*$||'
	sed '/^#/d' "$layers" | awk '{ for (i = 2; i <= NF; i++) print $1, $i }'
} | tsort >/dev/null
