#!/usr/bin/env bash
# Checks the targets, and exits 1 if one is missed: targets.sh [speed|growth|fleets]...
# BASELINE may name the binary to compare with. Otherwise version 0.1.0 is built, once.
set -euo pipefail
cd "$(dirname "$0")/.."
release=8146f4a

if [ -z "${EDGEPLACE:-}" ]; then
    cargo build --release --locked --target-dir target
    export EDGEPLACE="$PWD/target/release/edgeplace"
fi
if [ -z "${BASELINE:-}" ] && [[ $# = 0 || "$*" = *speed* ]]; then
    mkdir -p "target/$release"
    git archive "$release" | tar -x -C "target/$release"
    # With the variable set, this folder's allocator settings do not reach that build.
    (cd "target/$release" && CFLAGS="${CFLAGS:-}" cargo build --release --locked --target-dir target)
    export BASELINE="$PWD/target/$release/target/release/edgeplace"
fi
exec python3 benches/targets.py "$@"
