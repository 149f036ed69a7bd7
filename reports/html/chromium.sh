#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Runs headless Chromium with a fresh profile and no traffic of its own. CHROMIUM names another.
set -eu
profile=$(mktemp -d)
trap 'rm -rf "$profile"' EXIT
# It refuses to start as root with its sandbox on.
[ "$(id -u)" != 0 ] || set -- --no-sandbox "$@"
"${CHROMIUM:-chromium}" --headless --disable-gpu --disable-quic --no-first-run --disable-sync \
	--disable-background-networking --disable-component-update --hide-scrollbars \
	--log-level=3 --user-data-dir="$profile" "$@"
