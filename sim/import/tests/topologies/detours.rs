//! Measured latencies that a detour beats.

use super::*;

fn triangle(direct: &str) -> String {
    format!("graph {{ a -- b [delay=40]; b -- c [delay=40]; a -- c [{direct}] }}")
}

#[test]
fn a_detour_is_reported_and_can_be_avoided() {
    let (topology, notes) = import(&triangle("delay=130"), "");
    says(&notes, &["of 1 link,", "a to c is 80 ms by way of b, not 130 ms (--detours avoid)"]);
    assert_eq!(topology.get("routing"), None);
    for (keys, routing) in [("detours = 'avoid'", Some("fewest-hops")), ("detours = 'take'", None)]
    {
        let (topology, notes) = import(&triangle("delay=130"), keys);
        assert_eq!(topology.get("routing").and_then(toml::Value::as_str), routing);
        assert!(!notes.contains("detour"), "{notes}");
    }
    let ring =
        "graph { edge [delay=1]; a -- b -- c -- d -- e; a -- e [delay=5]; b -- e [delay=4] }";
    says(&import(ring, "").1, &["of 2 links,"]);
}

#[test]
fn nothing_is_said_of_derived_latencies_ties_or_parallel_links() {
    let parallel = "graph { a -- b [delay=1]; a -- b [delay=9] }";
    for text in [&triangle("km=90000"), &triangle("delay=80.1"), parallel, GRAPHML, BRITE] {
        assert!(!import(text, "parallel = 'keep'").1.contains("detour"), "{text}");
    }
}
