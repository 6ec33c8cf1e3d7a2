# shellcheck shell=sh
# What the recipes share. They use the stock lttng command, and take our channels from the program.

# The program that was built or installed with this script, unless ROCM_LTTNG names one.
for program in "${ROCM_LTTNG:-}" "$(dirname "$0")/../../../bin/rocm-lttng" \
    "$(dirname "$0")/../build/rocm-lttng" rocm-lttng; do
    [ ! -x "$program" ] || break
done

usage() {
    echo "usage: $(basename "$0") $*" >&2
    exit 2
}

# Whether `lttng COMMAND` has OPTION, as only newer versions do.
lttng_has() {
    lttng "$1" --list-options | grep -qx -- "$2"
}

# create NAME [OPTION]...: makes a session, which is destroyed again if the script fails.
create() {
    session=$1
    if lttng_has create --trace-format; then set -- "$@" --trace-format=ctf-1.8; fi
    lttng create "$@"
    trap '[ $? = 0 ] || lttng destroy "$session"' EXIT
    trap 'exit 130' INT TERM HUP
}

# add_rocm_channels [OPTION]...: a channel for each category. No event outgrows these sub-buffers.
add_rocm_channels() {
    if lttng_has enable-channel --buffer-allocation; then
        set -- "$@" --buffer-allocation=per-channel
    fi
    channels=$("$program" channels)
    while read -r channel events; do
        lttng -q enable-channel -u -s "$session" --subbuf-size=128k "$@" "$channel"
        lttng -q enable-event -u -s "$session" -c "$channel" "$events"
    done <<END
$channels
END
}

# Channels that make a replay wait, and so lose nothing.
add_blocking_rocm_channels() {
    add_rocm_channels --num-subbuf=2 --blocking-timeout=inf
}

# add_userspace [PATTERN]: live events of applications, in a channel of their own. PATTERN must not
# match ours.
add_userspace() {
    [ -n "${1:-}" ] || return 0
    lttng -q enable-channel -u -s "$session" --subbuf-size=1M --num-subbuf=4 userspace
    lttng -q add-context -u -s "$session" -c userspace -t vpid -t vtid -t procname
    lttng -q enable-event -u -s "$session" -c userspace "$1"
}
