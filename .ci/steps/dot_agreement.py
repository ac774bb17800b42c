"""Holds edgeplace's DOT against Graphviz. Arguments: the command, and a folder of cases.

Graphviz resolves each case into a flat graph, without defaults, subgraphs, keys or escapes. The
case must import as that does, and so must what `dot -Tcanon` and `dot -Tdot` make of it.
"""

import json
import random
import re
import subprocess
import sys
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

GENERATED = 200
SEPARATOR = "// The same, plainly:\n"
# What Graphviz's JSON has beside the attributes of the file, and what only steers a drawing.
NOT_OURS = re.compile(
    r"_.*|name|tail|head|.*port|directed|strict|objects|edges|xdotversion"
    r"|bb|pos|lp|width|height|rects|shape|label"
)
NAMES = [
    *["[x]*", "[1]", "{x}", "<b>x</b>&amp;\"q'", "R&D", "&lt;", "a\\", "\\N\\n\\\\", "%1"],
    *["a, b", "a:n", "a  b", "node", "None", "NaN", "日本 é", "long " * 20 + "name"],
]


def run(*command: str | Path, cwd: Path | None = None) -> str:
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False, cwd=cwd)
    if done.returncode:
        sys.exit(f"dot: {command[:3]} failed:\n{done.stderr}")
    return done.stdout


def convert(files: list[Path], form: str) -> list[Path]:
    """Graphviz's output for each file."""
    # With JSON, Graphviz leaves an empty file where it runs.
    run("dot", f"-T{form}", "-O", *files, cwd=files[0].parent)
    return [Path(f"{file}.{form}") for file in files]


def attributes(element: dict[str, Any]) -> str:
    """The attributes that Graphviz gave it, with the label as the text that it drew."""
    values = {key: value for key, value in element.items() if value and not NOT_OURS.fullmatch(key)}
    if element.get("label", "") not in ("", "\\N"):
        text = " ".join(step["text"] for step in element.get("_ldraw_", []) if step["op"] == "T")
        values["label"] = text.replace("\\", "\\\\").replace("&", "&amp;")
    return "[" + ", ".join(f"{key}={quoted(values[key])}" for key in sorted(values)) + "]"


def quoted(text: str) -> str:
    return '"' + text.replace('"', '\\"') + '"'


def flat(resolved: Path) -> str:
    """Graphviz's JSON as DOT, with a statement for each node and each edge."""
    graph = json.loads(resolved.read_text(encoding="utf-8"))
    nodes = graph["objects"][graph["_subgraph_cnt"] :]
    names = {node["_gvid"]: quoted(node["name"]) for node in nodes}
    kind, arrow = ("digraph", " -> ") if graph["directed"] else ("graph", " -- ")
    edges = [
        (arrow.join([names[edge["tail"]], names[edge["head"]]]), attributes(edge))
        for edge in graph.get("edges", [])
    ]
    lines = [
        f"graph {attributes(graph)}",
        *sorted(f"{names[node['_gvid']]} {attributes(node)}" for node in nodes),
        # Parallel edges keep their order, since that of an application's settles their keys.
        *(" ".join(edge) for edge in sorted(edges, key=lambda edge: edge[0])),
    ]
    return kind + " {\n" + "\n".join(lines) + "\n}\n"


def imported(edgeplace: str, file: Path) -> dict[str, Any]:
    """What the file imports as, apart from the order of its parts and the names of its links."""
    is_application = re.search(r"(?im)^(strict )?digraph", file.read_text(encoding="utf-8"))
    flags = ["--names=labels"] if is_application else ["--parallel=keep"]
    table = tomllib.loads(run(edgeplace, "import", "--quiet", file, *flags))
    links = [
        {**link, "between": sorted(link["between"])} for link in table.get("links", {}).values()
    ]
    return {
        **table,
        "links": sorted(map(str, links)),
        "streams": sorted(map(str, table.get("streams", []))),
    }


class Generator:
    """Writes a random graph. A digraph's edges lead from one layer of nodes to a later one."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.directed = seed % 2 == 1
        self.strict = self.random.random() < 0.4

    def keyword(self, word: str) -> str:
        return self.random.choice([word, word, word.upper(), word.title()])

    def attributes(self, kind: str) -> str:
        number = self.random.randint(1, 99)
        choices = {
            ("node", False): [f"cpu={number}", f"cores={number}", f'memory="{number} " + "GB"'],
            ("edge", False): [f"latency={number}", f"bandwidth={number}.5", f"delay=<{number}>"],
            ("node", True): [f"selectivity=.{number}", f'rate="{number}/s"', f"on=n{number}"],
            ("edge", True): [f"probability=0.{number}", f'size="{number} kB"'],
        }[kind, self.directed]
        if kind == "node":
            labels = [f'"\\N\\l{number}"', '"\\G \\N"', f"<\\N<br/>&amp;{number}>", '"\\N"']
            choices.append("label=" + self.random.choice(labels))
        # Graphviz's own strictness has gaps where keys differ.
        elif not self.strict:
            choices += [f"key={number % 2}"] * 2
        chosen = self.random.choices(choices, k=self.random.randint(1, 3))
        unset = [
            one.split("=")[0] + '=""' if self.random.random() < 0.15 else one for one in chosen
        ]
        return "[" + self.random.choice([", ", "; ", " ", "]["]).join(unset) + "]"

    def node(self, layers: str) -> str:
        name = self.random.choice(layers) + self.random.choice("123")
        return self.random.choice(
            [name, name, f'"{name}"', f"{name}:n", f'"{name[0]}\\\n{name[1]}"']
        )

    def subgraph(self, layers: str, depth: int) -> str:
        name = f"{self.keyword('subgraph')} {layers}_{self.random.randint(1, 2)}"
        head = self.random.choice(["", "subgraph", name, name, name])
        return f"{head} {{ {self.statements(layers, depth + 1, self.random.randint(0, 3))} }}"

    def end(self, layers: str, depth: int) -> str:
        if depth < 3 and self.random.random() < 0.3:
            return self.subgraph(layers, depth)
        return ", ".join(self.node(layers) for _ in range(self.random.choice([1, 1, 1, 2])))

    def statement(self, layers: str, depth: int) -> str:
        kind = self.random.choice(
            ["default", "default", "node", "edge", "edge", "subgraph", "unit"]
        )
        if kind == "default":
            of = self.random.choice(["node", "edge"])
            return f"{self.keyword(of)} {self.attributes(of)}"
        if kind == "unit":
            unit = "delay_unit=" + self.random.choice(["us", "ms", '""'])
            return self.random.choice([unit, f"{self.keyword('graph')} [{unit}]"])
        if kind == "subgraph" and depth < 3:
            return self.subgraph(layers, depth)
        if kind == "edge" and len(layers) > 1:
            through = sorted(self.random.sample(layers, self.random.randint(2, len(layers))))
            chain = (" -> " if self.directed else " -- ").join(
                self.end(one, depth) for one in through
            )
            return chain + self.random.choice(
                ["", self.attributes("edge"), self.attributes("edge")]
            )
        return f"{self.node(layers)} {self.attributes('node')}"

    def statements(self, layers: str, depth: int, count: int) -> str:
        marks = [";", "\n", " /* a1 */ ", " // b1\n"]
        return "".join(
            self.statement(layers, depth) + self.random.choice(marks) for _ in range(count)
        )

    def graph(self) -> str:
        head = "strict " * self.strict + self.keyword("digraph" if self.directed else "graph")
        # Without this, a tie for the cloud would go by the order of the nodes.
        cloud = "" if self.directed else "cloud [tier=cloud]"
        return f"{head} g {{ {cloud} a1\n{self.statements('abc', 0, 14)} }}\n"


def check_reading(edgeplace: str, cases: Path, folder: Path) -> None:
    texts = {
        f"{case.stem}-{half}": text
        for case in sorted(cases.glob("*.dot"))
        for half, text in enumerate(case.read_text(encoding="utf-8").split(SEPARATOR))
    }
    written = len(texts)
    texts |= {f"seed-{seed}": Generator(seed).graph() for seed in range(GENERATED)}
    files = [folder / name for name in texts]
    for file in files:
        file.write_text(texts[file.name], encoding="utf-8")
    forms = [files, convert(files, "canon"), convert(files, "gv")]
    flats = [[flat(resolved) for resolved in convert(form, "json")] for form in forms]

    def check(case: int) -> bool:
        """Whether Graphviz's rewritings are the same graph to Graphviz itself; not all are."""
        expected: dict[str, dict[str, Any]] = {}
        for form, resolved in zip(forms, flats, strict=True):
            file, text = form[case], resolved[case]
            if text not in expected:
                Path(f"{file}.flat").write_text(text, encoding="utf-8")
                expected[text] = imported(edgeplace, Path(f"{file}.flat"))
            if (found := imported(edgeplace, file)) != expected[text]:
                shown = file.read_text(encoding="utf-8")
                sys.exit(f"dot: {file.name} differs:\n{shown}\n{found}\n\n{text}\n{expected[text]}")
        return len(expected) == 1

    with ThreadPoolExecutor(2) as pool:
        same = sum(pool.map(check, range(len(files))))
    if not written or same < len(files) / 2:
        sys.exit(f"dot: too little was compared: {written} cases, {same} unchanged by rewriting")
    print(f"dot: {len(files)} graphs, and two rewritings of each, are read as Graphviz reads them")
    print(f"dot: {same} of them are the same graph in all three forms")


def check_names(edgeplace: str, folder: Path) -> None:
    """Each name is that of an operator, and of the node that it runs on."""
    names = [json.dumps(name, ensure_ascii=False) for name in NAMES]
    lines = ['compare = ["cloud"]', "[application]"]
    lines += [f"streams = [{json.dumps(' -> '.join(['in', *NAMES, 'out']), ensure_ascii=False)}]"]
    lines += ['sources.in = { on = "hub", rate = "1/s", size = "1 kB" }', 'sinks.out.on = "hub"']
    lines += [f"operators.{name} = {{ cpu = 1, on = {name} }}" for name in names]
    lines += ["[topology]", 'nodes.hub = { tier = "edge", cpu = "1 MIPS" }']
    for number, name in enumerate(names):
        lines += [f'nodes.{name} = {{ tier = "cloud", cpu = "1 MIPS" }}']
        link = f'between = ["hub", {name}], bandwidth = "1 Gbps", latency = "1 ms"'
        lines += [f"links.l{number} = {{ {link} }}"]
    scenario, placed = folder / "names.toml", folder / "placed"
    scenario.write_text("\n".join(lines), encoding="utf-8")
    placed.write_text(run(edgeplace, "place", scenario, "--dot"), encoding="utf-8")

    svg = ElementTree.fromstring(run("dot", "-Tsvg", placed))
    drawn = {(text.text or "").replace("\xa0", " ") for text in svg.iterfind(".//{*}text")}
    if missing := {*NAMES, *(f"{name} (cloud)" for name in NAMES)} - drawn:
        sys.exit(f"dot: Graphviz does not draw {missing}, but {drawn}")
    for form in ["canon", "xdot"]:
        (folder / form).write_text(run("dot", f"-T{form}", placed), encoding="utf-8")
    for file in [placed, folder / "canon", folder / "xdot"]:
        operators = tomllib.loads(run(edgeplace, "import", "--quiet", file))["operators"]
        pins = {name: keys["on"] for name, keys in operators.items()}
        if len(pins) != len(NAMES) or any(pins.get(name) not in (name, [name]) for name in NAMES):
            sys.exit(f"dot: the names in {file.name} come back as {pins}")
    print(f"dot: {len(NAMES)} awkward names are drawn as they are, and come back")


def main() -> None:
    edgeplace, cases = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        check_reading(edgeplace, Path(cases), Path(folder))
        check_names(edgeplace, Path(folder))


if __name__ == "__main__":
    main()
