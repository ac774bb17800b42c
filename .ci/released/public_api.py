"""Cuts rustdoc's JSON down to the public API, to keep as a release's baseline.

python3 public_api.py < edgeplace.json > api.json.xz

Private fields stay, since they tell cargo-semver-checks that users cannot construct a type.
"""

import json
import lzma
import sys
from collections.abc import Iterator
from typing import Any

# The lists in which an item names its parts.
PARTS = {"items", "fields", "tuple", "variants", "impls", "implementations"}


def members(value: Any) -> Iterator[tuple[str, Any]]:
    """Every key and value, at any depth."""
    if isinstance(value, dict):
        yield from value.items()
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from members(inner)


def is_kept(item: Any) -> bool:
    ((kind, inner),) = item["inner"].items()
    if kind == "impl":
        return inner["blanket_impl"] is None
    return kind == "struct_field" or item["visibility"] in ("public", "default")


def main() -> None:
    crate = json.load(sys.stdin)
    index, kept, named = crate["index"], {}, set()
    waiting = [crate["root"]]
    while waiting:
        key = str(waiting.pop())
        if key in kept or key not in index:
            continue
        item = kept[key] = index[key] | {"docs": None, "links": {}}
        for name, value in members(item["inner"]):
            if name == "id":
                named.add(str(value))
                if "use" in item["inner"]:
                    waiting.append(value)
            elif name == "implementations":
                value.clear()
            elif name in PARTS and isinstance(value, list):
                value[:] = [
                    v for v in value if not isinstance(v, int) or is_kept(index[str(v)])
                ]
                waiting += [v for v in value if isinstance(v, int)]
    crate["index"] = kept
    # The checker looks up `Sized` and the like, whether or not the API names them.
    crate["paths"] = {
        k: v
        for k, v in crate["paths"].items()
        if k in kept or k in named or (v["kind"], v["path"][0]) == ("trait", "core")
    }
    used = {str(path["crate_id"]) for path in crate["paths"].values()}
    # Their paths are those of the machine that built them.
    crate["external_crates"] = {
        k: v | {"path": ""} for k, v in crate["external_crates"].items() if k in used
    }
    sys.stdout.buffer.write(lzma.compress(json.dumps(crate).encode()))


if __name__ == "__main__":
    main()
