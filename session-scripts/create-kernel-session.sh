#!/bin/sh
# Like create-session.sh, with the kernel too. It needs lttng-modules, and root or the tracing group.
set -eu
# shellcheck source=session-scripts/common.sh
. "$(dirname "$0")/common.sh"
[ $# -ge 2 ] || usage NAME FOLDER '[PATTERN]'

create "$1" --output="$2"
lttng -q enable-channel -k -s "$session" --subbuf-size=4M --num-subbuf=8 kernel || {
    echo "Cannot trace the kernel: that needs lttng-modules and root's session daemon." >&2
    exit 1
}
lttng -q enable-event -k -s "$session" -c kernel "$("$program" channels --kernel)"
lttng -q enable-event -k -s "$session" -c kernel --syscall --all
add_blocking_rocm_channels
add_userspace "${3:-}"
lttng start "$session"
"$program" prime "$session"
