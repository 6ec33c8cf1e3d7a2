#!/bin/sh
# Replays a whole job on several machines: each rank writes its share of the nodes or slices. They
# must all see this installation, the inputs and DIR. DIR appears only if every rank succeeds.
# LAUNCHER replaces the start of the command, as in LAUNCHER='srun --partition=debug'.
set -eu
# shellcheck source=session-scripts/common.sh
. "$(dirname "$0")/common.sh"
[ $# -ge 3 ] || usage "RANKS DIR INPUT... [OPTION of rocm-lttng replay]..."
ranks=$1 output=${2%/}
shift 2
if [ -e "$output" ]; then
    echo "$(basename "$0"): $output exists already" >&2
    exit 1
fi

if [ -z "${LAUNCHER:-}" ]; then
    LAUNCHER='mpirun --bind-to none'
    ! command -v srun >/dev/null || LAUNCHER='srun --kill-on-bad-exit'
fi
mkdir -p -- "$(dirname -- "$output")"
staging=$(mktemp -d -- "$(dirname -- "$output")/.rocm-lttng-XXXXXX")
trap 'rm -rf -- "$staging"' EXIT
trap 'exit 130' INT TERM HUP

# A launcher ends all the ranks when one does not exit with 0, so "partial" travels as a file.
# shellcheck disable=SC2016
rank='"$@"; status=$?; [ $status = 3 ] || exit $status; : >"$0/partial"'
$LAUNCHER -n "$ranks" sh -c "$rank" "$staging" \
    "$program" replay --quiet --share auto -o "$staging/traces" "$@" </dev/null || exit 1

if [ ! -d "$staging/traces" ]; then
    echo "$(basename "$0"): the filters match nothing" >&2
    exit 1
fi
mv -T -- "$staging/traces" "$output"
echo "Replayed into $output with $ranks ranks."
[ ! -e "$staging/partial" ] || exit 3
