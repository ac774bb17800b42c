#!/bin/bash
# Compares the Rust API of the crate in the working directory with a release's, or records it.
#
#   api.sh check  tests/released/VERSION...
#   api.sh record tests/released/VERSION      (in that release's source)
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
action=${1:?check or record}
shift
: "${1:?the folder of a release}"
checker=0.51.0
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

docs=${CARGO_TARGET_DIR:-target}/doc
current=$docs/edgeplace.json
rm -rf "$current" "$docs/edgeplace"
RUSTDOC=$here/rustdoc cargo rustdoc --quiet --locked --lib -- -Z unstable-options \
    --output-format json --document-private-items --document-hidden-items --cap-lints allow

if [[ $action == record ]]; then
    python3 "$here/public_api.py" <"$current" >"$1/api.json.xz"
    exit
fi

if [[ $(cargo-semver-checks --version 2>/dev/null) != *" $checker" ]]; then
    # Optimising it would take far longer than it runs.
    cargo install --quiet --locked --debug --target-dir "$scratch/target" \
        --config profile.dev.debug=false --config profile.dev.incremental=false \
        --config profile.dev.opt-level=0 --config 'profile.dev.package."*".opt-level=0' \
        "cargo-semver-checks@$checker"
fi

# `minor` allows additions only. Left to the version numbers, 0.2 could break anything.
compare() {
    cargo-semver-checks semver-checks --release-type minor --color never \
        --baseline-rustdoc "$1" --current-rustdoc "$2"
}
format() { grep -o '"format_version": *[0-9]*' "$1" | tr -dc 0-9; }

for release in "$@"; do
    python3 -c 'import lzma, sys; sys.stdout.buffer.write(lzma.open(sys.argv[1]).read())' \
        "$release/api.json.xz" >"$scratch/released.json"
    if [[ $(format "$scratch/released.json") != "$(format "$current")" ]]; then
        echo "$release/api.json.xz is of another rustdoc: remake it as docs/stability.md says" >&2
        exit 1
    fi
    compare "$scratch/released.json" "$current"

    # A check that cannot fail would pass too, so it has to miss a function that never existed.
    sed 's/"command_line"/"never_existed"/g' "$scratch/released.json" >"$scratch/other.json"
    if compare "$scratch/other.json" "$current" >"$scratch/log" 2>&1 ||
        ! grep -q never_existed "$scratch/log"; then
        cat "$scratch/log" >&2
        echo "cargo-semver-checks overlooked a missing function" >&2
        exit 1
    fi
    echo "released: the Rust API of ${release##*/} is kept"
done
