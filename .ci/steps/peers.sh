#!/usr/bin/env bash
# desim, simcore and SimPy must agree with the engine within sampling error.
set -euo pipefail
cargo fmt --check --manifest-path benches/peers/Cargo.toml
benches/run.sh check
