"""Fleets of shops and phones: placing or moving 1,000 should take at most 15 times as long as 100."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from growth import capped
from measure import ROUNDS, Finding, edgeplace, quickest

MOST_GROWTH = 15
MOST_MB = 1000
SIZES = (100, 1000)
PHONES_PER_CELL = 8

DRAWN = '{ uniform = ["8/s", "19/s"] }'


def shops(count: int, *, shared: bool = True, rate: str = '"15/s"', box: int = 4000, cores: int = 64) -> str:
    """Three cameras and a detector for each shop. With `shared`, all detectors feed one operator."""
    streams = ["cam{shop}-{cam} -> detect{shop} -> alert{shop}"]
    counting = ""
    if shared:
        streams.append("detect{shop} -> count -> dashboard")
        counting = 'operators.count.cpu = 1e5\nsinks.dashboard.on = "dc"'
    return f"""
        repeat = {{ shop = {count}, cam = 3 }}

        [application]
        streams = {streams}
        sources."cam{{shop}}-{{cam}}" = {{ on = "shop{{shop}}", rate = {rate}, size = "40 kB" }}
        operators."detect{{shop}}" = {{ cpu = 4e7, selectivity = 0.1, size_ratio = 0.025 }}
        sinks."alert{{shop}}" = {{ on = "shop{{shop}}", deadline = "500 ms" }}
        {counting}

        [topology]
        nodes.dc = {{ tier = "cloud", cpu = "10000 MIPS", cores = {cores} }}
        sites."shop{{shop}}" = {{ tier = "edge", nodes = 1, cpu = "{box} MIPS", lan = {{ bandwidth = "1 Gbps" }} }}
        links."up{{shop}}" = {{ between = ["shop{{shop}}", "dc"], bandwidth = "20 Mbps", latency = "25 ms" }}
    """


def crowded_shops(count: int) -> str:
    """Most detectors would be better off in the cloud, which has the cores for three in four."""
    return shops(count, rate=DRAWN, box=2000, cores=count // 8)


def phones(count: int) -> str:
    """An operator between a source and a sink on each phone, under fog nodes under one cloud."""
    return f"""
        repeat = {{ cell = {round(count / PHONES_PER_CELL)}, phone = {PHONES_PER_CELL} }}

        [application]
        streams = ["in{{cell}}-{{phone}} -> work{{cell}}-{{phone}} -> out{{cell}}-{{phone}}"]
        sources."in{{cell}}-{{phone}}" = {{ on = "phone{{cell}}-{{phone}}", rate = "10/s", size = "20 kB" }}
        operators."work{{cell}}-{{phone}}" = {{ cpu = 5e7, size_ratio = 0.05 }}
        sinks."out{{cell}}-{{phone}}".on = "phone{{cell}}-{{phone}}"

        [topology]
        nodes.dc = {{ tier = "cloud", cpu = "10000 MIPS", cores = 64 }}
        nodes."fog{{cell}}" = {{ tier = "fog", cpu = "8000 MIPS", cores = 2 }}
        nodes."phone{{cell}}-{{phone}}" = {{ tier = "edge", cpu = "1000 MIPS" }}
        links."up{{cell}}" = {{ between = ["fog{{cell}}", "dc"], bandwidth = "1 Gbps", latency = "20 ms" }}

        [topology.links."air{{cell}}-{{phone}}"]
        between = ["phone{{cell}}-{{phone}}", "fog{{cell}}"]
        bandwidth = "50 Mbps"
        latency = "5 ms"
    """


def placing(folder: Path) -> Iterator[Finding]:
    cases: dict[str, Callable[[int], str]] = {
        "shops": shops,
        "separate shops": partial(shops, shared=False),
        "unequal shops": partial(shops, rate=DRAWN),
        "crowded shops": crowded_shops,
        "phones": phones,
    }
    for name, write in cases.items():
        for placer in ("rtr+rp", "best"):
            ends = [[capped(folder, write(size), "place", placer) for size in SIZES] for _ in range(ROUNDS)]
            small, big = (min(end.cpu_seconds for end in column) for column in zip(*ends, strict=True))
            found = f"{big:.2f} s, which is {big / small:.1f} times as long as a tenth of them"
            placed = all(end.code == 0 for pair in ends for end in pair)
            if placed:
                estimate = json.loads(ends[0][1].output)["runs"][0]["estimate"]
                found += "; proven optimal" if estimate["proven_optimal"] else f"; a gap of {estimate['gap']:.3%}"
            met = placed and big <= MOST_GROWTH * small
            yield Finding(f"{placer}, {SIZES[1]:,} {name}", found, f"at most {MOST_GROWTH}", met)


def city(count: int, mobility: str, *, shared: bool) -> str:
    """Phones among 125 cells, whose messages go to the cloud and back. With `shared`, also to one operator."""
    streams = ["in{phone} -> work{phone} -> out{phone}"]
    counting = ""
    if shared:
        streams.append("work{phone} -> count -> dashboard")
        counting = 'operators.count.cpu = 1e5\nsinks.dashboard.on = "dc"'
    return f"""
        repeat = {{ phone = {count}, cell = 125 }}
        run.duration = "5 min"

        [application]
        streams = {streams}
        sources."in{{phone}}" = {{ on = "phone{{phone}}", rate = "5/s", size = "10 kB" }}
        operators."work{{phone}}" = {{ cpu = 1e6, size_ratio = 0.1 }}
        sinks."out{{phone}}".on = "phone{{phone}}"
        {counting}

        [topology]
        nodes.dc = {{ tier = "cloud", cpu = "10000 MIPS", cores = 64 }}
        nodes."phone{{phone}}" = {{ tier = "edge", cpu = "10 MIPS", mobility = {{ model = "waypoint", {mobility} }} }}
        links."up{{cell}}" = {{ between = ["cell{{cell}}", "dc"], bandwidth = "1 Gbps", latency = "10 ms" }}

        [topology.nodes."cell{{cell}}"]
        tier = "fog"
        cpu = "8000 MIPS"
        position = {{ x = {{ uniform = ["0 m", "2 km"] }}, y = {{ uniform = ["0 m", "1.3 km"] }} }}
        radio = {{ bandwidth = "100 Mbps", latency = "5 ms", range = "400 m", handover = "50 ms" }}
    """


def roaming(folder: Path) -> Iterator[Finding]:
    walk, drive = 'speed = "1.4 m/s", pause = "60 s"', 'speed = "10 m/s"'
    cases = [
        ("walkers, served in the cloud", walk, False, "cloud"),
        ("cars, served in the cloud", drive, False, "cloud"),
        ("cars that also feed one operator", drive, True, "cloud"),
        ("cars, served where rtr puts them", drive, False, "rtr"),
    ]
    for name, mobility, shared, placer in cases:
        jobs = []
        for size in SIZES:
            path = folder / f"city-{size}.toml"
            path.write_text(city(size, mobility, shared=shared))
            jobs.append(partial(edgeplace, str(path), f"--compare={placer}"))
        small, big = quickest(*jobs)
        ratio = big.cpu_seconds / small.cpu_seconds
        found = f"{big.cpu_seconds:.2f} s and {big.peak_mb:.0f} MB, which is {ratio:.1f} times as long as a tenth of them"
        met = ratio <= MOST_GROWTH and big.peak_mb < MOST_MB
        yield Finding(f"{SIZES[1]:,} {name}", found, f"at most {MOST_GROWTH}, under {MOST_MB} MB", met)


def findings(folder: Path) -> Iterator[Finding]:
    yield from placing(folder)
    yield from roaming(folder)
