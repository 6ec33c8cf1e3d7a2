#!/bin/sh
# Starts a session with a channel for each category, and with the applications' events that match
# PATTERN. Then run the profiler, and:
#
#   rocm-lttng replay run.db --session NAME --clock original
#   lttng destroy NAME && babeltrace2 FOLDER
set -eu
# shellcheck source=session-scripts/common.sh
. "$(dirname "$0")/common.sh"
[ $# -ge 2 ] || usage NAME FOLDER '[PATTERN]'

create "$1" --output="$2"
add_blocking_rocm_channels
add_userspace "${3:-}"
lttng start "$session"
"$program" prime "$session"
