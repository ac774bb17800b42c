//! What is shown and stored of runs and placements whose numbers of replicas can change.

use serde_json::Value;

use super::{QUICK, SMALL, entries, number, run, series, texts};
use crate::support::Sandbox;

const ELASTIC: &str = include_str!("elastic.toml");
const PLANS: &str = "[reconfigure]\nplanners = ['none', 'ds2', 'hpa']\nevery = '2 min'";
/// A load for which `best` takes more replicas than the scenario starts with.
const BUSY: &str = "--set=application.sources.in.trace.steps=[['0 h', '2/s']]";

fn elastic() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", ELASTIC);
    sandbox
}

fn replicas(placement: &Value) -> usize {
    placement.as_object().unwrap().keys().filter(|name| name.starts_with("work#")).count()
}

#[test]
fn autoscalers_are_drawn_over_hours_and_against_their_replica_hours() {
    let (sandbox, json) = run(&[ELASTIC, PLANS], &["--set", QUICK]);
    for (summary, label) in entries(&json, "summary").iter().zip(["rtr", "rtr → ds2", "rtr → hpa"])
    {
        let mean = |metric: &str| summary["metrics"][metric]["mean"].as_f64();
        let rows = series(&sandbox, "replicas-over-time", label);
        let drawn: f64 = rows.iter().map(|row| number(row, "mean_replicas").unwrap()).sum();
        assert!((drawn / 100.0 / mean("mean_replicas").unwrap() - 1.0).abs() < 1e-6, "{label}");
        let point = &series(&sandbox, "cost-on-time", label)[0];
        assert_eq!(number(point, "replica_hours"), mean("replica_hours"));
        assert_eq!(number(point, "on_time_ratio"), mean("on_time_ratio"));
    }
    let drawn = |figure| texts(&sandbox.read(&format!("out/figures/{figure}.svg"))).join("|");
    let (latency, cost) = (drawn("latency-over-time"), drawn("cost-on-time"));
    assert!(latency.contains("Time (h)") && latency.contains("|3|"), "{latency}");
    assert!(!latency.contains("move"), "{latency}");
    assert!(cost.contains("90% needed") && cost.contains("Off the axes: rtr,"), "{cost}");

    let before = sandbox.read("out/figures/replicas-over-time.svg");
    let ran = sandbox.ok(&["report", "out", "--full"]);
    assert_eq!(sandbox.read("out/figures/replicas-over-time.svg"), before);
    for text in [&ran.stdout, &sandbox.read("out/summary.tex"), &sandbox.read("out/report.html")] {
        assert!(text.contains("replica-hours") && !text.contains("replayed"), "{text}");
    }
    assert!(ran.stdout.contains("It starts with 1 replica, rescales"), "{}", ran.stdout);
    assert!(!ran.stdout.contains("reconfiguration 2"), "{}", ran.stdout);
    assert!(!ran.stderr.contains("with ds2") && !ran.stderr.contains("bound"), "{}", ran.stderr);
}

#[test]
fn the_picture_has_the_replicas_that_run_at_the_end() {
    for (duration, expected) in [("1.5 h", 3..=6), ("3 h", 1..=2)] {
        let length = format!("--set=run.duration={duration}");
        let (sandbox, json) = run(&[ELASTIC, PLANS], &["--set", QUICK, &length]);
        let last = entries(&json["runs"][1], "reconfigurations").last().unwrap();
        let count = last["scaled"]["work"].as_u64().unwrap() as usize;
        assert!(expected.contains(&count), "{count} after {duration}");
        let picture = sandbox.read("out/figures/placement-rtr-ds2.csv");
        let names = Vec::from_iter((1..=count).map(|number| format!("work#{number}")));
        let source = format!("in,gate,gate,{}\n", names.join("; "));
        assert!(picture.replace('"', "").contains(&source), "{picture}");
        assert_eq!(picture.lines().filter(|line| line.ends_with(",out")).count(), count);
    }
}

#[test]
fn a_saved_placement_keeps_its_numbers_of_replicas() {
    let sandbox = elastic();
    let chosen = sandbox.json(&["place", "s.toml", BUSY, "--compare=best", "--save=p.toml"]);
    let chosen = &chosen["runs"][0]["placement"];
    assert!(replicas(chosen) > 2, "{chosen}");
    let fixed = "--set=placers.x={ use = 'fixed', file = 'p.toml' }";
    let again = sandbox.json(&["place", "s.toml", BUSY, fixed, "--compare=x", "--explain"]);
    assert_eq!(&again["runs"][0]["placement"], chosen);
    assert_eq!(entries(&again["runs"][0], "explanations").len(), replicas(chosen));
}

#[test]
fn replicas_that_only_a_later_placer_runs_are_listed_with_their_operator() {
    let more = "--set=placers.x={ use = 'fixed', on = { 'work#1' = 'dc-1', 'work#2' = 'dc-2' } }";
    let table = elastic().ok(&["place", "s.toml", more, "--compare=rtr,x"]).stdout;
    let rows = ["\nin ", "\nwork#1 ", "\nwork#2 ", "\nout "].map(|row| table.find(row).unwrap());
    assert!(rows.is_sorted(), "{table}");
}

#[test]
fn dot_has_the_running_replicas_each_with_its_part_of_the_state() {
    let sandbox = elastic();
    let two = "--set=placers.x={ use = 'fixed', on = { 'work#1' = 'dc-1', 'work#2' = 'dc-2' } }";
    sandbox.write("p.dot", sandbox.ok(&["place", "s.toml", two, "--compare=x", "--dot"]).stdout);
    let read = sandbox.ok(&["import", "p.dot"]).stdout;
    assert!(read.contains("1 source, 2 operators, 1 sink, 4 streams"), "{read}");
    assert_eq!(read.matches(r#"state = "3 MB""#).count(), 2, "{read}");
}

#[test]
fn check_says_what_can_scale() {
    let said = elastic().ok(&["check", "s.toml"]).stdout;
    assert!(said.contains("Scaling: work starts with 1 of up to 6 replicas."), "{said}");
    assert!(!said.contains("work#2"), "{said}");
}

#[test]
fn an_export_has_the_replicas_that_the_placer_chose() {
    let sandbox = elastic();
    let count = sandbox.json(&["place", "s.toml", BUSY, "--compare=best"]);
    let count = replicas(&count["runs"][0]["placement"]);
    let export = ["export", "s.toml", BUSY, "--compare=best", "--to=flink", "--out=out"];
    let notes = sandbox.ok(&export).stderr;
    assert!(notes.contains(&format!("pinned with {count} replicas of the 6")), "{notes}");
    assert!(!notes.contains("key groups"), "{notes}");
    let class = sandbox.read("out/edgeplace/Placement.java");
    assert!(class.contains(&format!(r#"spread("work", {count}, "#)), "{class}");
}

#[test]
fn key_groups_that_are_not_flinks_default_are_noted_and_not_emulated() {
    let (sandbox, many) = (elastic(), "--set=application.operators.work.max_replicas=100");
    let notes = sandbox.ok(&["export", "s.toml", many, "--to=flink", "--out=out"]).stderr;
    assert!(notes.contains("setMaxParallelism(256)"), "{notes}");
    let steady = ELASTIC.replace("trace.steps = ", "rate = '0.5/s' }\n# ");
    sandbox.write("s.toml", steady);
    let emulate = ["emulate", "s.toml", many, "--flink-home=flink"];
    sandbox.refuses(&emulate, &["256 key groups", "work.max_replicas"]);
}

#[test]
fn a_plain_study_says_nothing_of_replicas_outside_its_runs() {
    let (sandbox, json) = run(&[SMALL], &["--no-figures", "--set=run.duration=2 s"]);
    let printed = sandbox.ok(&["report", "out", "--full", "--set", QUICK]).stdout;
    for name in ["mean_replicas", "replica_hours", "replayed", "checkpoint_bytes_per_s"] {
        assert!(json["runs"][0][name].is_number(), "{name}");
        assert!(json["summary"][0]["metrics"].get(name).is_none(), "{name}");
    }
    for text in [printed, sandbox.read("out/summary.tex"), sandbox.read("out/report.html")] {
        assert!(["replicas", "replica-", "checkpoint"].iter().all(|word| !text.contains(word)));
    }
}
