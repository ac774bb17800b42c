"""Runs a release's cases, and compares what they print and write with what the release did.

python3 results.py check  EDGEPLACE tests/released/VERSION
python3 results.py record EDGEPLACE tests/released/VERSION   (with that release's binary)

The release's Rust programs are linked against the libedgeplace.rlib beside the binary.
"""

import argparse
import csv
import json
import lzma
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from compare import Difference, differences, missing

TABLES = ("runs.csv", "summary.csv", "phases.csv")


@dataclass(frozen=True)
class Correction:
    """An entry of corrections.toml."""

    why: str
    cases: list[str]
    fields: list[str]
    within: float | None = None

    def covers(self, case: str, difference: Difference) -> bool:
        old, new = difference.old, difference.new
        numbers = isinstance(old, int | float) and isinstance(new, int | float)
        return (
            any(fnmatchcase(case, pattern) for pattern in self.cases)
            and any(fnmatchcase(difference.field, pattern) for pattern in self.fields)
            and (
                self.within is None
                or (numbers and abs(new - old) <= self.within * abs(old))
            )
        )


def output(command: list[str], folder: Path | None = None) -> str:
    ran = subprocess.run(
        command, cwd=folder, capture_output=True, encoding="utf-8", check=False
    )
    if ran.returncode:
        sys.exit(f"{shlex.join(command)} exited with {ran.returncode}:\n{ran.stderr}")
    return ran.stdout


def cell(text: str) -> float | str:
    return float(text) if re.fullmatch(r"-?\d+(\.\d+)?(e-?\d+)?", text) else text


def compiled(source: Path, edgeplace: Path) -> Path:
    """Builds a program on the library that cargo built with the binary."""
    program, built = source.with_suffix(""), edgeplace.parent
    library = f"--extern=edgeplace={built}/libedgeplace.rlib"
    flags = ["--edition=2024", library, f"-Ldependency={built}/deps"]
    output(["rustc", *flags, "-o", str(program), str(source)])
    return program


def run(program: Path, arguments: list[str], folder: Path) -> dict[str, Any]:
    """The fields of `--json`; the rows of each table; and `files`, with each CSV's columns.

    Of an import, the keys of its TOML.
    """
    if arguments[:1] == ["import"]:
        return tomllib.loads(output([str(program), *arguments], folder))
    out = folder / "out"
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir()
    flags = ["--json", "--out", out.name] if arguments[:1] == ["run"] else ["--json"]
    found: dict[str, Any] = json.loads(
        output([str(program), *arguments, *flags], folder)
    )
    files = found["files"] = {}
    for file in sorted(path for path in out.rglob("*") if path.is_file()):
        name = file.relative_to(out).as_posix()
        files[name] = {}
        if file.suffix == ".csv":
            with file.open(encoding="utf-8-sig", newline="") as text:
                rows = csv.DictReader(text)
                files[name] = dict.fromkeys(rows.fieldnames or [])
                if name in TABLES:
                    found[name] = [{k: cell(v) for k, v in row.items()} for row in rows]
        elif name == "timings.json":
            timings = json.loads(file.read_bytes())
            files[name] = dict.fromkeys(keys(timings))
    return found


def keys(value: Any, under: str | None = None) -> Iterator[str]:
    """The keys of all objects in the value, or of those that stand under one key."""
    pairs = value.items() if isinstance(value, dict) else []
    for key, item in pairs:
        if under is None:
            yield key
        elif key == under:
            yield from item
        yield from keys(item, under)
    for item in value if isinstance(value, list) else []:
        yield from keys(item, under)


def interface(edgeplace: str) -> dict[str, Any]:
    """The commands with their flags, and the names of the scenario keys."""
    commands = re.findall(r"^  (\w+)  ", output([edgeplace, "-h"]), re.MULTILINE)
    flags = {}
    for command in commands:
        text = output([edgeplace, "help", command])
        lines = re.findall(r"^ {2,6}(-\w, --[\w-]+|--?[\w-]+)", text, re.MULTILINE)
        flags[command] = dict.fromkeys(f for line in lines for f in line.split(", "))
    schema = json.loads(output([edgeplace, "schema"]))
    return {"commands": flags, "keys": dict.fromkeys(keys(schema, "properties"))}


def run_cases(edgeplace: Path, release: Path, skip: list[str]) -> dict[str, Any]:
    cases = tomllib.loads((release / "cases.toml").read_text(encoding="utf-8"))
    found = {"interface": interface(str(edgeplace))}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(release, Path(scratch, "release")))
        for case, command in cases.items():
            if case in skip:
                continue
            program, arguments = edgeplace, shlex.split(command)
            if arguments[0].endswith(".rs"):
                program = compiled(folder / arguments.pop(0), edgeplace)
            found[case] = run(program, arguments, folder)
    return found


def faults(
    expected: dict[str, Any], found: dict[str, Any], corrections: list[Correction]
) -> list[str]:
    """A correction excuses other values, but never a field that is gone."""
    lines = []
    unused = list(corrections)
    for case, old in expected.items():
        lines += [f"{case}: {field} is gone" for field in missing(old, found[case])]
        changed: dict[str, Difference] = {}
        for difference in differences(old, found[case]):
            covering = [c for c in corrections if c.covers(case, difference)]
            unused = [c for c in unused if c not in covering]
            if not covering:
                changed.setdefault(difference.field, difference)
        lines += [f"{case}: {difference}" for difference in changed.values()]
    return lines + [f"this correction changes nothing: {c.why}" for c in unused]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["check", "record"])
    parser.add_argument("edgeplace", type=Path)
    parser.add_argument("release", type=Path)
    parser.add_argument("--skip", nargs="+", default=[], metavar="CASE")
    options = parser.parse_args()
    release = options.release.resolve()
    stored = release / "expected.json.xz"
    found = run_cases(options.edgeplace.resolve(), release, options.skip)
    if options.action == "record":
        # The digits that are not compared would not compress.
        short = json.loads(
            json.dumps(found), parse_float=lambda x: float(f"{float(x):.10e}")
        )
        stored.write_bytes(lzma.compress(json.dumps(short).encode()))
        return
    listed = (release.parent / "corrections.toml").read_text(encoding="utf-8")
    corrections = [Correction(**c) for c in tomllib.loads(listed).get(release.name, [])]
    expected = json.loads(lzma.decompress(stored.read_bytes()))
    expected = {case: old for case, old in expected.items() if case not in options.skip}
    if unmatched := expected.keys() ^ found.keys():
        sys.exit(f"cases.toml and {stored.name} disagree on {sorted(unmatched)}")
    if lines := faults(expected, found, corrections):
        advice = (
            "If a value changed on purpose, say why in tests/released/corrections.toml."
        )
        sys.exit("\n".join([*lines, advice]))
    print(f"released: {len(expected)} cases give the results of {release.name}")


if __name__ == "__main__":
    main()
