"""Inputs whose time or memory could grow faster than their job. Each runs under a cap on memory."""

import json
import os
import resource
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from measure import ROUNDS, Finding, children_cpu

CAP = 2 * 10**9
AT_ONCE = 1.0
MOST_GROWTH = 20

DEFAULTS = """
defaults.source = { on = "edge", rate = "5/s", size = "200 B" }
defaults.operator = { cpu = { uniform = [200, 800] } }
defaults.sink = { on = "edge" }
"""


def sites(count: int, nodes: int) -> str:
    text = '[topology]\nnodes.dc = { tier = "cloud", cpu = "80 GIPS", cores = 32 }\n'
    lan = '{ bandwidth = "5 Gbps", latency = { uniform = ["0.2 ms", "0.8 ms"] } }'
    for site in range(count):
        text += f'sites.s{site} = {{ tier = "edge", nodes = {nodes}, cpu = "200 MIPS", lan = {lan} }}\n'
        text += f'links.up{site} = {{ between = ["s{site}", "dc"], bandwidth = "50 Gbps", latency = "25 ms" }}\n'
    return text


def ring(nodes: int) -> str:
    text = "[topology]\n"
    for node in range(nodes):
        text += f'nodes.n{node} = {{ tier = "{"edge" if node else "cloud"}", cpu = "200 MIPS" }}\n'
        ends = [f"n{node}", f"n{(node + 1) % nodes}"]
        text += f'links.l{node} = {{ between = {ends}, bandwidth = "1 Gbps", latency = "1 ms" }}\n'
    return text


def scenario(application: str, topology: str, rest: str = "") -> str:
    return f"{rest}\n[application]\n{application}{DEFAULTS}{topology}"


def chain(operators: int, sources: int = 1) -> str:
    return f'generate = {{ kind = "chain", operators = {operators}, sources = {sources} }}'


def line(*settings: str) -> str:
    return "\n".join(['streams = ["in -> a -> b -> out"]', *settings])


@dataclass(frozen=True)
class Ending:
    code: int
    output: str
    errors: str
    cpu_seconds: float


def capped(folder: Path, text: str, command: str, placer: str) -> Ending:
    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))
        resource.setrlimit(resource.RLIMIT_CPU, (120, 120))

    path = folder / "growth.toml"
    path.write_text(text)
    with tempfile.TemporaryDirectory() as results:
        flags = ["--no-figures", f"--out={results}/results"] if command == "run" else []
        words = [os.environ["EDGEPLACE"], command, str(path), f"--compare={placer}", "--jobs=1", "--json", *flags]
        before = children_cpu()
        done = subprocess.run(words, capture_output=True, text=True, check=False, preexec_fn=cap)
        return Ending(done.returncode, done.stdout, done.stderr, children_cpu() - before)


def refusals(folder: Path) -> Iterator[Finding]:
    surge = 'events.surge = { at = "2 s", set = { "application.sources.in.rate" = "3000000/s" } }'
    cases = {
        "selectivity": (line("operators.a.selectivity = 2000", "operators.b.selectivity = 1000000"), ""),
        "max_backlog": (line("operators.a.cpu = 2e9"), f'run = {{ duration = "90 s", max_backlog = 100000000 }}\n{surge}'),
        "max_wait": (
            line("operators.b = { window = 1000000 }", "operators.a = { cpu = 1, selectivity = 0.00001 }"),
            'run = { duration = "20 s", max_wait = "40 d" }',
        ),
    }
    for key, (application, rest) in cases.items():
        rate = {"selectivity": "0.05/s", "max_backlog": "5/s", "max_wait": "80000/s"}[key]
        application += f'\nsources.in = {{ rate = "{rate}", size = "0 B", arrivals = "periodic" }}'
        end = capped(folder, scenario(application, sites(1, 3), rest), "run", "cloud")
        met = end.code in (1, 2) and f"{key}`" in end.errors + end.output and end.cpu_seconds < AT_ONCE
        yield Finding(f"A huge {key}", f"exit code {end.code} after {end.cpu_seconds:.2f} s", "refused at once", met)


def tenfold(folder: Path) -> Iterator[Finding]:
    failures = """
        run = { duration = "600 s", replications = 1 }
        events.wear = { fail = ["edge"], mean_time_to_failure = "10 min", mean_time_to_repair = "20 s" }
    """
    cases: list[tuple[str, str, str, int, Callable[[int], str]]] = [
        ("operators", "place", "lpp", 400, lambda n: scenario(chain(n), sites(2, 10))),
        ("replicas", "place", "lpp", 100, lambda n: scenario(line(f"operators.a.replicas = {n}"), sites(2, 10))),
        ("sources", "place", "best", 1500, lambda n: scenario(chain(10, n), sites(2, 10))),
        ("failing nodes", "run", "rtr", 1000, lambda n: scenario(chain(10), sites(n // 10, 10), failures)),
    ]
    for what, command, placer, size, write in cases:
        ends = [[capped(folder, write(n), command, placer) for n in (size, 10 * size)] for _ in range(ROUNDS)]
        small, big = (min(end.cpu_seconds for end in column) for column in zip(*ends, strict=True))
        met = all(end.code == 0 for pair in ends for end in pair) and big <= MOST_GROWTH * small
        found = f"{big:.2f} s, which is {big / small:.1f} times as long as a tenth of them"
        yield Finding(f"{placer}, {10 * size:,} {what}", found, f"at most {MOST_GROWTH}", met)


def in_memory(folder: Path) -> Iterator[Finding]:
    slow = """
        [topology]
        nodes.e = { tier = "edge", cpu = "1 GIPS" }
        nodes.dc = { tier = "cloud", cpu = "100 GIPS" }
        links.up = { between = ["e", "dc"], bandwidth = "1 Mbps", latency = "5 ms" }
    """
    run = """
        run = { duration = "11 s", warmup = "0 s", max_wait = "0 s", max_backlog = 100000000, replications = 1 }
        events.surge = { at = "1 s", set = { "application.defaults.source.rate" = "1000000/s" } }
    """
    end = capped(folder, scenario(chain(1, 2), slow, run), "run", "cloud")
    yield Finding("20 million waiting at a link", f"exit code {end.code}", "finishes", end.code == 0)


def findings(folder: Path) -> Iterator[Finding]:
    yield from refusals(folder)
    yield from in_memory(folder)
    yield from tenfold(folder)
    # A tenth of the default budget already asks for more route trees than the cap would hold.
    end = capped(folder, scenario(chain(10), ring(50_000), "placers.mcts-uct.budget = 1000"), "place", "mcts-uct")
    found = f"exit code {end.code} after {end.cpu_seconds:.0f} s"
    yield Finding("mcts-uct, ring of 50,000", found, "finishes", end.code == 0)
    end = capped(folder, scenario(chain(1, 300), sites(1, 500)), "place", "best")
    proven = end.code == 0 and json.loads(end.output)["runs"][0]["estimate"]["proven_optimal"]
    found = f"{'proven' if proven else 'not proven'} after {end.cpu_seconds:.2f} s"
    yield Finding("best, one operator", found, "proven at once", proven and end.cpu_seconds < AT_ONCE)
