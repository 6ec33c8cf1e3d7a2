#!/bin/sh
# Starts a live session and shows its events as they come, until `lttng destroy NAME`. In another
# terminal:
#
#   rocm-lttng replay run.db --session NAME --speed 0.1
#
# It needs a relay on this machine: lttng-relayd --daemonize
set -eu
# shellcheck source=session-scripts/common.sh
. "$(dirname "$0")/common.sh"
[ $# -eq 1 ] || usage NAME

create "$1" --live=200000 --set-url=net://127.0.0.1
add_blocking_rocm_channels
lttng start "$session"
babeltrace2 -i lttng-live "net://127.0.0.1/host/$(uname -n)/$session" \
    --params='session-not-found-action="end"'
