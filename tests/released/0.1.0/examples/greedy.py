"""A greedy placer: each operator in turn goes to the node that keeps the score lowest.

edgeplace run examples/own-placers.toml --allow-commands
"""

import json
import sys
from typing import Any


def send(**message: object) -> None:
    print(json.dumps(message), flush=True)


def receive() -> Any:
    return json.loads(sys.stdin.readline())


def main() -> None:
    problem = receive()
    if problem["protocol"] != 1:
        sys.exit("this placer speaks protocol 1")
    hosts = [node["name"] for node in problem["nodes"] if node["hosts_operators"]]

    placement: dict[str, str] = {}
    for operator in problem["operators"]:  # Each comes after all that feed it.
        name = operator["name"]
        scores: dict[str, float] = {}
        for node in operator["on"] or hosts:
            send(type="estimate", placement=placement | {name: node})
            estimate = receive()
            if estimate["feasible"]:
                scores[node] = estimate["score"]
        if not scores:
            send(type="infeasible", reason=f"no node can take {name}")
            return
        placement[name] = min(scores, key=lambda node: scores[node])
    send(type="placement", placement=placement)


if __name__ == "__main__":
    main()
