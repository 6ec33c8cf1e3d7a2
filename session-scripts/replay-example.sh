#!/bin/sh
# From a fresh checkout to a trace and an answer: installs what is missing, builds, replays a small
# recorded job into example/trace, and says which rank the others waited for, and why.
set -eu
cd "$(dirname "$0")/.."
run=tests/data/slow-loader

tools/install-packages build
cmake -B build
cmake --build build --parallel "$(nproc)" --target rocm-lttng

build/rocm-lttng replay $run --explain --align-with $run/system -o example/trace --force
build/rocm-lttng verify $run example/trace
build/rocm-lttng ranks $run
