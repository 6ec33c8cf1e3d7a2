#!/bin/sh
# From a fresh checkout to a trace: installs what is missing, builds, makes up a small run, and
# replays it into example/trace.
set -eu
cd "$(dirname "$0")/.."

tools/install-packages build
cmake -B build
cmake --build build --parallel "$(nproc)"

mkdir -p example
PYTHONPATH=tests python3 -B -m support.workload example/run.db
build/rocm-lttng replay example/run.db -o example/trace --force
build/rocm-lttng verify example/run.db example/trace
