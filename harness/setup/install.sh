#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# install.sh [--remove] ROOT: copies the built checkout under ROOT, or takes it away again.
set -eu
umask 022
remove=false
[ "$1" != --remove ] || { remove=true && shift; }
root=$1

# Also before an install: a model that this version no longer has must not stay behind.
rm -rf "$root/bin/perfproof" "$root/lib/perfproof" "$root/share/doc/perfproof" \
	"$root/share/man/man1/perfproof.1"
! $remove || exit 0

install -D -s build/perfproof "$root/bin/perfproof"
install -D -m 644 build/perfproof.1 "$root/share/man/man1/perfproof.1"

# The runners find their files here by the names that they have in a checkout.
install -D build/arm64/perfproof "$root/lib/perfproof/build/arm64/perfproof"
{
	find runners -type f ! -name '*.[ch]' ! -name '*.mk' ! -name '*.md'
	find fixtures/model -type f ! -name '*.md'
} | while read -r file; do
	mode=644
	[ ! -x "$file" ] || mode=755
	install -D -m $mode "$file" "$root/lib/perfproof/$file"
done

"$(dirname "$0")/notices.sh" "$root/share/doc/perfproof"
find README.md harness cases fixtures runners reports -name README.md | while read -r file; do
	install -D -m 644 "$file" "$root/share/doc/perfproof/$file"
done
