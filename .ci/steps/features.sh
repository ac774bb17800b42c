#!/bin/bash
# The library builds with either feature or none, and with none it needs no drawing crate.
set -euo pipefail

cargo build --quiet --locked --no-default-features
for features in "" cli report; do
    cargo clippy --quiet --locked --no-default-features --features "$features" -- -D warnings
done

drawing='^(plotters|resvg|usvg|krilla|tiny-skia|png|dejavu|ttf-parser)\b'
crates() { cargo tree --locked --edges normal,build --prefix none "$@"; }
with=$(crates)
without=$(crates --no-default-features)
grep -qE "$drawing" <<<"$with" || { echo "features: the list of drawing crates is stale" >&2; exit 1; }
if grep -E "$drawing" <<<"$without" >&2; then
    echo "features: these crates belong behind the feature \`report\`" >&2
    exit 1
fi
echo "features: without the default features, no drawing crate is built"
