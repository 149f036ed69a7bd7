#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# stock.sh DIR NAME...: copies those modules of a kernel here, with what they depend on, and
# lists them in "order" as they must be loaded. One that is built in needs nothing.
set -eu
dir=$1
shift
: >order

add() (
	name=$(echo "$1" | tr - _)
	pattern=$(echo "$name" | sed 's/_/[-_]/g')
	[ ! -e "$name.ko" ] || return 0
	! grep -qs "/$pattern\.ko\$" "$dir/modules.builtin" || return 0
	file=$(find "$dir/" -name "$pattern.ko" -o -name "$pattern.ko.xz" | head -n 1)
	case $file in
	*.xz) xz -dc "$file" >"$name.ko" ;;
	*) cp "${file:?the kernel has no module $name}" "$name.ko" ;;
	esac
	for other in $(tr '\0' '\n' <"$name.ko" | sed -n 's/^depends=//p' | tr , ' '); do
		add "$other"
	done
	echo "$name" >>order
)

for name; do
	add "$name"
done
