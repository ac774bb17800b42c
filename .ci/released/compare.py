"""Compares a release's output with today's: which fields are gone, and which values differ."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

# A sum of floats may differ in its last digits.
RELATIVE = 1e-9
# What is left of a difference between equal numbers, such as a gap of zero.
ABSOLUTE = 1e-12
# Text whose wording may change.
WORDING = {"version", "warnings", "reason", "no_bound_reason", "why"}
# Objects whose keys are the user's names, not fields.
BY_NAME = {"placement", "moved", "sinks", "paths"}


@dataclass(frozen=True)
class Difference:
    place: tuple[str | int, ...]
    old: Any
    new: Any

    @property
    def field(self) -> str:
        """The place without its positions in lists, such as `runs.latency_s.mean`."""
        return ".".join(step for step in self.place if isinstance(step, str))

    def __str__(self) -> str:
        place = ".".join(map(str, self.place))
        return f"{place}: {self.old!r:.80} became {self.new!r:.80}"


def fields(value: Any, path: tuple[str, ...] = ()) -> Iterator[str]:
    """Every field that occurs in the value, with `*` for the user's names."""
    if isinstance(value, list):
        for item in value:
            yield from fields(item, path)
    elif isinstance(value, dict):
        for key, item in value.items():
            inner = (*path, "*" if path and path[-1] in BY_NAME else key)
            yield ".".join(inner)
            yield from fields(item, inner)


def missing(old: Any, new: Any) -> list[str]:
    """The fields of `old` that occur nowhere in `new`."""
    return sorted(set(fields(old)) - set(fields(new)))


def differences(
    old: Any, new: Any, place: tuple[str | int, ...] = (), scale: float = 0.0
) -> Iterator[Difference]:
    """Where `new` does not have the value of `old`. It may have more fields."""
    key = place[-1] if place else None
    if key in WORDING:
        worded = isinstance(old, str | None) and isinstance(new, str | None)
        if not worded and type(old) is not type(new):
            yield Difference(place, old, new)
    elif isinstance(old, dict) and isinstance(new, dict):
        # An interval or a change is only as exact as the mean that it belongs to.
        if isinstance(old.get("mean"), float) and "ci95" in old:
            scale = max(0.0 if key == "relative" else scale, abs(old["mean"]))
        for name in old | new if key in BY_NAME else old:
            if name in old and name in new:
                yield from differences(old[name], new[name], (*place, name), scale)
            else:
                yield Difference((*place, name), old.get(name), new.get(name, "absent"))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        if key == "resources":
            # Their order, by utilisation, hangs on the last digit when two are equally busy.
            old, new = (sorted(side, key=resource) for side in (old, new))
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(pair[0], pair[1], (*place, index), scale)
    elif isinstance(old, float) and isinstance(new, float):
        slack = max(ABSOLUTE, RELATIVE * scale)
        if not math.isclose(old, new, rel_tol=RELATIVE, abs_tol=slack):
            yield Difference(place, old, new)
    elif type(old) is not type(new) or old != new:
        yield Difference(place, old, new)


def resource(entry: dict[str, Any]) -> tuple[str, str]:
    return entry.get("kind", ""), entry.get("name", "")
