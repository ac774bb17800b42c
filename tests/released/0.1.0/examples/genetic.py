"""A genetic placer and planner: it breeds on the estimate, and a simulation picks the winner.

edgeplace run examples/own-placers.toml --allow-commands
"""

import json
import math
import random
import sys
from functools import cache
from typing import Any

POPULATION = 40
GENERATIONS = 60
FINALISTS = 3

Genome = tuple[str, ...]  # A node for each operator.


def send(**message: object) -> None:
    print(json.dumps(message), flush=True)


def receive() -> Any:
    return json.loads(sys.stdin.readline())


def main() -> None:
    problem = receive()
    if problem["protocol"] != 1:
        sys.exit("this placer speaks protocol 1")
    rng = random.Random(problem["seed"])  # The same problem must get the same answer.
    hosts = [node["name"] for node in problem["nodes"] if node["hosts_operators"]]
    names = [operator["name"] for operator in problem["operators"]]
    choices = [operator["on"] or hosts for operator in problem["operators"]]

    def placement(genome: Genome) -> dict[str, str]:
        return dict(zip(names, genome, strict=True))

    @cache
    def score(genome: Genome) -> float:
        send(type="estimate", placement=placement(genome))
        estimate = receive()
        return float(estimate["score"]) if estimate["feasible"] else math.inf

    def simulated_latency(genome: Genome) -> float:
        send(type="simulate", placement=placement(genome), warmup_s=1, duration_s=5)
        return float(receive()["aggregate_latency_s"])

    def child(mother: Genome, father: Genome) -> Genome:
        return tuple(
            rng.choice(nodes if rng.random() < 1 / len(names) else parents)
            for nodes, *parents in zip(choices, mother, father, strict=True)
        )

    population = [tuple(map(rng.choice, choices)) for _ in range(POPULATION)]
    if problem["current"]:  # As a planner, let the running placement compete.
        population.append(tuple(problem["current"]["placement"][n] for n in names))
    for _ in range(GENERATIONS):
        population += [child(*rng.choices(population, k=2)) for _ in range(POPULATION)]
        population = sorted(dict.fromkeys(population), key=score)[:POPULATION]

    finalists = [g for g in population[:FINALISTS] if score(g) < math.inf]
    if finalists:
        winner = min(finalists, key=simulated_latency)
        send(type="placement", placement=placement(winner))
    else:
        send(type="infeasible", reason="no generation had a feasible placement")


if __name__ == "__main__":
    main()
