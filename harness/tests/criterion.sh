#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Runs a Criterion program. Criterion exits 0 when it finds no test, so the count is checked here.
set -eu
report=$(mktemp)
trap 'rm -f "$report"' EXIT
"$@" --tap="$report"
if ! grep '^ok' "$report" | grep -qv '# SKIP'; then
	echo "$1 ran no test" >&2
	exit 1
fi
