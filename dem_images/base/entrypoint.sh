#!/bin/sh
# Runs the given command, and kills it when standard input closes: that is how a dead caller shows.
exec 3<&0
"$@" </dev/null &
runner=$!
(cat <&3; kill -KILL "$runner") >/dev/null 2>&1 &
wait "$runner"
