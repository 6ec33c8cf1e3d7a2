#!/bin/sh
# Starts a session that sends its trace to lttng-relayd on another machine:
#
#   rocm-lttng replay run.db --session NAME --speed max
#   lttng destroy NAME
set -eu
# shellcheck source=session-scripts/common.sh
. "$(dirname "$0")/common.sh"
[ $# -eq 2 ] || usage NAME HOST

create "$1" --set-url="net://$2"
add_blocking_rocm_channels
lttng start "$session"
