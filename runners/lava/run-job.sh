#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# run-job.sh GUEST DIR [CASES]: runs qemu-job.yaml in lava-run, with no server and no network, on
# the images in GUEST. LAVA's log goes to standard error, with a mapping for each result.
set -eu
[ $# -ge 2 ] || { echo "usage: $0 GUEST DIR [CASES]" >&2 && exit 99; }
here=$(realpath "$(dirname "$0")")
mkdir -p "$2/definition/runners/lava"
guest=$(realpath "$1") out=$(realpath "$2") cases=${3:-*}
cd "$out"

cp "$here/perfproof.yaml" "$here/run.sh" definition/runners/lava
git -C definition init -q
git -C definition add .
git -C definition -c user.name=test -c user.email=test@example.org commit -q --allow-empty -m test

sed -e "s|https://files.example.org/perfproof|file://$guest|" \
	-e "s|https://git.example.org/perfproof.git|file://$out/definition|" \
	-e "s|CASES: .*|CASES: \"$cases\"|" "$here/qemu-job.yaml" >job.yaml
# An absolute prefix keeps its working files out of /var/lib.
printf 'dispatcher_ip: 127.0.0.1\nprefix: "%s/job-"\n' "$out" >dispatcher.yaml

set -- "$here/debian-lava.sh" bin/lava-run --job-id 1 --output-dir log \
	--device "$here/qemu-device.yaml" --dispatcher dispatcher.yaml job.yaml
[ "$(id -u)" = 0 ] || set -- unshare --map-root-user "$@"
exec "$@"
