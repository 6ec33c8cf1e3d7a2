#!/bin/sh
# Starts a session that keeps only the latest events of each category, in memory:
#
#   rocm-lttng replay run.db --session NAME
#   lttng snapshot record --session NAME
set -eu
# shellcheck source=session-scripts/common.sh
. "$(dirname "$0")/common.sh"
[ $# -eq 2 ] || usage NAME FOLDER

create "$1" --snapshot --output="$2"
add_rocm_channels --num-subbuf=4
lttng start "$session"
