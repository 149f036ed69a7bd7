#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# latest.sh SUITE: leaves in "version" that of the suite's newest kernel, which its perf shares.
set -eu
# shellcheck source=runners/qemu/scripts/debian.sh
. "$(dirname "$0")/debian.sh"

debian_lists "$1"
apt-cache madison linux-source | awk '{ print $3; exit }' | grep . >version
rm -rf apt
