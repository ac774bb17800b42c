"""Writes a scenario of any size: a layered application on a ring of sites around a cloud."""

from pathlib import Path

HEAD = """
compare = ["rtr+rp"]
run = {{ duration = "60 s", warmup = "1 s", replications = 1 }}

[application]
generate = {{ kind = "layered", operators = {operators}, layers = 10, sources = {ends}, sinks = {ends} }}
deepest_sink_on = "cloud"
defaults.source = {{ on = "edge", rate = "100/s", size = "1 kB" }}
defaults.operator = {{ cpu = {{ uniform = [1000, 10000] }}, size_ratio = 0.8, routing = "split" }}
defaults.sink = {{ on = "edge" }}

[topology.sites.cloud]
tier = "cloud"
nodes = 10
cpu = "1000 MIPS"
lan = {{ bandwidth = "10 Gbps", latency = "0 ms" }}
"""

SITE = """
[topology.sites.s{site}]
tier = "edge"
nodes = {nodes}
cpu = {{ choice = ["5 MIPS", "10 MIPS", "20 MIPS"] }}
lan = {{ bandwidth = "100 Mbps", latency = {{ uniform = ["0.1 ms", "1 ms"] }} }}

[topology.links.s{site}-cloud]
between = ["s{site}", "cloud"]
bandwidth = "1 Gbps"
latency = {{ uniform = ["20 ms", "40 ms"] }}

[topology.links.s{site}-s{neighbour}]
between = ["s{site}", "s{neighbour}"]
bandwidth = "1 Gbps"
latency = {{ uniform = ["2 ms", "10 ms"] }}
"""


def write(folder: Path, operators: int, count: int, nodes: int) -> str:
    """`count` sites of `nodes` each."""
    sites = (SITE.format(site=i, neighbour=(i + 1) % count, nodes=nodes) for i in range(count))
    path = folder / f"large-{operators}-{count}-{nodes}.toml"
    path.write_text(HEAD.format(operators=operators, ends=operators // 10) + "".join(sites))
    return str(path)
