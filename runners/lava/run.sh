#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The step of perfproof.yaml, on the board. Its variables are that definition's parameters.
set -fu
program=perfproof
if [ -n "$PERFPROOF_URL" ]; then
	program=./perfproof
	wget -q -O $program "$PERFPROOF_URL" && chmod +x $program
fi

set --
for glob in $REQUIRE; do
	set -- "$@" --require "$glob"
done

# Failed cases leave a LAVA job green anyway, and a step that fails may lose what it printed.
# So the exit code becomes a case, which also shows a run that could not start or checked nothing.
# shellcheck disable=SC2086 # lists of words
$program run $CASES "$@" $FLAGS --format lava -o results --force && result=pass || result=fail
lava-test-case perfproof-run --result "$result"
