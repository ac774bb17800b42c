"""Runs a program to its end, and measures what the whole process cost."""

import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

PEERS = Path(__file__).resolve().parent / "peers"
ROUNDS = 3
GNU_TIME = shutil.which("time" if sys.platform == "linux" else "gtime")


@dataclass(frozen=True)
class Outcome:
    visits: int
    mean_latency: float
    cpu_seconds: float
    peak_mb: float
    downtime: float = 0.0

    @property
    def speed(self) -> float:
        """Millions of visits per CPU second."""
        return self.visits / self.cpu_seconds / 1e6


@dataclass(frozen=True)
class Finding:
    """One target, and what was measured for it."""

    name: str
    found: str
    target: str
    met: bool


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def execute(command: list[str]) -> tuple[str, float, float]:
    """Gives the output, the CPU seconds, and the peak memory in MB if GNU time is there."""
    with tempfile.NamedTemporaryFile("w+") as peak:
        # A child's own figure would start from the size of this interpreter.
        timer = [GNU_TIME, "-f%M", "-o", peak.name] if GNU_TIME else []
        before = children_cpu()
        output = subprocess.run([*timer, *command], stdout=subprocess.PIPE, text=True, check=True)
        return output.stdout, children_cpu() - before, float(peak.read() or "nan") * 1024 / 1e6


def edgeplace(scenario: str, *flags: str, build: str = "EDGEPLACE", **run: object) -> Outcome:
    """Runs a scenario on one core, with the binary that the variable `build` names.

    Other keyword arguments set keys of its `[run]` table.
    """
    settings = [f"--set=run.{key}={value}" for key, value in run.items()]
    with tempfile.TemporaryDirectory() as folder:
        quiet = ["--jobs=1", "--json", "--quiet", "--no-figures", f"--out={folder}/results"]
        output, cpu, peak = execute([os.environ[build], "run", scenario, *quiet, *settings, *flags])
    runs = [entry for entry in json.loads(output)["runs"] if entry["status"] == "ok"]
    downtime = sum(plan["downtime_s"] for plan in runs[0].get("reconfigurations", []))
    return Outcome(sum(entry["visits"] for entry in runs), runs[0]["latency_s"]["mean"], cpu, peak, downtime)


def peer(name: str, network: dict[str, object]) -> Outcome:
    if name == "SimPy":
        program = [sys.executable, str(PEERS / "with_simpy.py")]
    else:
        program = [str(PEERS / "target/release/peers"), name]
    output, cpu, peak = execute([*program, json.dumps(network)])
    result = json.loads(output)
    return Outcome(result["visits"], result["latency_sum"] / result["delivered"], cpu, peak)


def quickest(*jobs: Callable[[], Outcome], count: int = ROUNDS) -> list[Outcome]:
    """Runs the jobs in turn, a few rounds over, and keeps the quickest run of each."""
    rounds = [[job() for job in jobs] for _ in range(count)]
    return [min(runs, key=lambda run: run.cpu_seconds) for runs in zip(*rounds, strict=True)]
