#!/usr/bin/env bash
# DOT must be read as the real Graphviz reads it, and names must be drawn as they are.
set -euo pipefail

if ! command -v dot >/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends graphviz >/dev/null
fi
python3 .ci/steps/dot_agreement.py "$EDGEPLACE" sim/import/tests/samples/dot
