#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# suite_time.sh PERFPROOF DIR: fails unless the default suite, with a full cache and two guests,
# takes at most 40 s. That is the median wall time of three runs, after one that fills the cache.
set -eu
most_ms=40000
times=

for run in cold 1 2 3; do
	start_ms=$(date +%s%3N)
	"$1" run --target qemu -j 2 --force -o "$2" >"$2.log" 2>&1 || {
		cat "$2.log"
		exit 1
	}
	[ "$run" = cold ] || times="$times $(($(date +%s%3N) - start_ms))"
done
median_ms=$(echo "$times" | tr ' ' '\n' | sort -n | tail -n 2 | head -n 1)
echo "the default suite took$times ms; the median is $median_ms ms, and may be $most_ms"
[ "$median_ms" -le "$most_ms" ]
