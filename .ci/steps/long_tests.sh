#!/bin/bash
# The tests that simulate too much for `cargo test`. Those that start the command get the release build.
set -euo pipefail
EDGEPLACE_UNDER_TEST=$(realpath "$EDGEPLACE") cargo test --locked --test suite -- --ignored --skip hypervolume
