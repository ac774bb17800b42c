#!/bin/bash
# The library builds without the command line, and with no feature it needs no drawing crate.
set -euo pipefail

# `cli` includes `report`, so it is the default build. Its lints have checked most dependencies.
for features in "" report; do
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
