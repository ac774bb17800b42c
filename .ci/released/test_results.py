"""The comparison itself, on made-up results."""

import unittest
from typing import Any

from results import Correction, faults


def check(old: Any, new: Any, *corrections: Correction) -> list[str]:
    return faults({"case": old}, {"case": new}, list(corrections))


class Comparison(unittest.TestCase):
    def test_what_may_change(self) -> None:
        a, b = {"kind": "node", "name": "a"}, {"kind": "node", "name": "b"}
        for old, new in [
            ({"x": 1}, {"y": 2, "x": 1}),
            ({"x": 0.1 + 0.2}, {"x": 0.3}),
            ({"gap": 0.0}, {"gap": 2e-16}),
            ({"mean": 1e6, "ci95": 0.0}, {"mean": 1e6, "ci95": 1e-9}),
            ({"warnings": ["a"], "reason": "b"}, {"warnings": [], "reason": "c"}),
            ({"resources": [a, b]}, {"resources": [b, a]}),
        ]:
            self.assertEqual(check(old, new), [], old)

    def test_what_may_not(self) -> None:
        for old, new in [
            ({"x": None}, {}),
            ({"x": 1.0}, {"x": 1.00000001}),
            ({"x": 1.0}, {"x": None}),
            ({"x": 10**12}, {"x": 10**12 + 1}),
            ({"x": 1}, {"x": 1.0}),
            ({"x": [1]}, {"x": [1, 2]}),
            ({"x": [{"y": 1}, {"y": 1}]}, {"x": [{"y": 1}, {}]}),
            ({"warnings": []}, {"warnings": "a"}),
            ({"placement": {"a": "n"}}, {"placement": {"a": "m"}}),
            ({"placement": {"a": "n"}}, {"placement": {"a": "n", "b": "n"}}),
        ]:
            self.assertNotEqual(check(old, new), [], old)

    def test_a_correction_covers_only_what_it_names(self) -> None:
        old, new = {"runs": [{"x": 100}]}, {"runs": [{"x": 103}]}
        self.assertEqual(check(old, new, Correction("why", ["c*"], ["runs.x"])), [])
        self.assertEqual(check(old, new, Correction("why", ["*"], ["*"], 0.05)), [])
        for correction in [
            Correction("why", ["other"], ["*"]),
            Correction("why", ["*"], ["runs.y"]),
            Correction("why", ["*"], ["*"], 0.01),
        ]:
            self.assertEqual(
                check(old, new, correction),
                [
                    "case: runs.0.x: 100 became 103",
                    "this correction changes nothing: why",
                ],
            )

    def test_no_correction_covers_a_field_that_is_gone(self) -> None:
        everything = Correction("why", ["*"], ["*"])
        old = {"x": 1, "moved": {"a": "n"}}
        new = {"moved": {"b": "n"}}
        self.assertEqual(check(old, new, everything), ["case: x is gone"])


if __name__ == "__main__":
    unittest.main()
