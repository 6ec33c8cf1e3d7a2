#!/bin/sh
# From a fresh checkout to a trace and an answer: installs what is missing, builds, replays a small
# recorded run into example/trace beside its kernel trace, and says why its GPU was idle.
set -eu
cd "$(dirname "$0")/.."
run=tests/data/idle/trainer

tools/install-packages build
cmake -B build
cmake --build build --parallel "$(nproc)" --target rocm-lttng

build/rocm-lttng replay $run/profile --align-with $run/system -o example/trace --force
build/rocm-lttng verify $run/profile example/trace
build/rocm-lttng idle $run --top 1
