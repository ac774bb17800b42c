"""Writes a tandem whose middle operator migrates a tenth of the time."""

from pathlib import Path

DURATION = 10_000

# `c` has two nodes to choose from, and events make the links of each slow in turn. Its state
# shares a link with its input.
HEAD = """
compare = ["best"]
run = {{ duration = "{duration} s", warmup = "10 s", replications = 1 }}
reconfigure = {{ planners = ["best"], at = {times} }}

[application]
streams = ["in -> a -> b -> c -> d -> e -> out"]
sources.in = {{ on = "n0", rate = "1000/s", size = "1 kB" }}
operators.a = {{ cpu = 800, on = "n0" }}
operators.b = {{ cpu = 800, on = "n1" }}
operators.c = {{ cpu = 800, on = ["left", "right"], memory = "{state} MB" }}
operators.d = {{ cpu = 800, on = "n3" }}
operators.e = {{ cpu = 800, on = "n4" }}
sinks.out = {{ on = "n5" }}

[topology]
"""
NODES = ("n0", "n1", "left", "right", "n3", "n4", "n5")
LINKS = ("n0-n1", "n1-left", "n1-right", "left-n3", "right-n3", "n3-n4", "n4-n5")


def write(folder: Path, moves: int) -> str:
    period = DURATION // moves
    starts = [period * move + 1 for move in range(moves)]
    # At 10 Mbps, 1.25 MB take a second.
    text = HEAD.format(duration=DURATION, times=[f"{at} s" for at in starts], state=1.25 * period / 10)
    for node in NODES:
        text += f'nodes.{node} = {{ tier = "edge", cpu = "1 MIPS" }}\n'
    for link in LINKS:
        latency = "1.1 ms" if "right" in link else "1 ms"
        text += f'links.{link} = {{ between = {link.split("-")}, bandwidth = "10 Mbps", latency = "{latency}" }}\n'
    text += "[events]\n"
    for at in starts[::2]:
        slow = '{ "topology.links.left-n3.latency" = "2 ms" }'
        text += f'slow-{at} = {{ at = "{at} s", for = "{period} s", set = {slow} }}\n'
    path = folder / f"migrating-{moves}.toml"
    path.write_text(text)
    return str(path)
