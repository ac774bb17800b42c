//! Applications that come and go, from the command line.

use serde_json::{Value, json};

use crate::support::Sandbox;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("t.toml", include_str!("faults/tenant-keeps-memory.toml"));
    sandbox
}

fn with_settings<'a>(command: &'a str, settings: &[&'a str]) -> Vec<&'a str> {
    [command, "t.toml"].into_iter().chain(settings.iter().flat_map(|own| ["--set", own])).collect()
}

fn runs(settings: &[&str]) -> Vec<Value> {
    sandbox().json(&with_settings("run", settings))["runs"].as_array().unwrap().clone()
}

fn node_of_newcomer(run: &Value) -> &Value {
    let arrival = run["marks"].as_array().unwrap().iter().find(|mark| mark["kind"] == "arrival");
    &arrival.unwrap_or_else(|| panic!("{} admits nobody", run["placer"]))["started"]["fb"]
}

const STAYS: &str = "application.sources.a.until=50 s";
const NO_CLOUD: &str = "topology.nodes.dc.memory=1 MB";

#[test]
fn a_tenant_that_has_left_frees_its_memory_for_the_newcomer() {
    for run in runs(&[]) {
        assert_eq!([node_of_newcomer(&run), &run["rejected"]], [&json!("box"), &json!(0)]);
        assert_eq!(run["placement"], json!({ "a": "box", "fa": "box", "oa": "box" }));
        // M/M/1 with 50 of 200 a second, for 30 s.
        let sink = &run["sinks"]["ob"];
        assert!((sink["latency_s"]["mean"].as_f64().unwrap() * 150.0 - 1.0).abs() < 0.15);
        assert!((1350..1650).contains(&sink["delivered"].as_u64().unwrap()));
    }
}

#[test]
fn every_placer_places_around_what_runs_and_rejects_what_fits_nowhere() {
    let placers = "compare=lb,random,rtr,rtr+rp,lpp,mcts-uct,tdts-sarsa,best,best-sim";
    let quick = [placers, "reconfigure.planners=none", "run.replications=1", STAYS];
    for run in runs(&[&quick[..], &["application.operators.fa.on=box"]].concat()) {
        assert_eq!(node_of_newcomer(&run), "dc", "{}", run["placer"]);
    }
    for run in runs(&[&quick[..], &[NO_CLOUD]].concat()) {
        assert_eq!(
            [&run["status"], &run["rejected"]],
            [&json!("ok"), &json!(1)],
            "{}",
            run["placer"]
        );
        assert_eq!(run["sinks"]["ob"]["delivery_ratio"], 0.0);
    }
}

#[test]
fn a_rejection_is_in_the_verdict_and_is_the_limit_of_capacity() {
    let sandbox = sandbox();
    let ran = sandbox.ok(&with_settings("run", &[STAYS, NO_CLOUD]));
    assert!(ran.stdout.contains("But it rejects 1 application in a run, and so"), "{}", ran.stdout);
    assert!(ran.stderr.contains("b is rejected at 30 s: ") && ran.stderr.contains("memory"));
    let vary = ["--vary", "topology.nodes.box.memory=700 MB..2 GB"];
    let found = sandbox.json(&[&with_settings("capacity", &[STAYS, NO_CLOUD])[..], &vary].concat());
    assert!(
        (found["capacity"][0]["value"].as_f64().unwrap() / 1.2e9 - 1.0).abs() < 0.03,
        "{found}"
    );
}

#[test]
fn what_arrives_later_changes_no_first_placement_estimate_or_bound() {
    let sandbox = sandbox();
    let placers = "compare=cloud,lb,rtr,rtr+rp,lpp,best";
    let heavy = [
        "application.operators.fb.cpu=1e8",
        "application.sinks.ob={ deadline = '1 ms', weight = 3 }",
    ];
    for (runtime, goal) in [("ideal", "paths"), ("ideal", "worst-path"), ("flink", "messages")] {
        let [runtime, goal] =
            [format!("runtime={runtime}"), format!("objective.latency_of={goal}")];
        let alone = [
            "application.streams=['a -> fa -> oa']",
            "application.sources={ a = { on = 'box', rate = '50/s', size = '1 kB' } }",
        ];
        let [with, without] = [heavy, alone].map(|own| {
            let json = sandbox
                .json(&with_settings("place", &[&[placers, &runtime, &goal][..], &own].concat()));
            let runs = json["runs"].as_array().unwrap().iter();
            let kept = |run: &Value| {
                let estimate = &run["estimate"];
                json!([
                    run["placement"],
                    estimate["objective_latency_s"],
                    estimate["lower_bound_s"],
                    estimate["proven_optimal"]
                ])
            };
            Vec::from_iter(runs.map(kept))
        });
        assert_eq!(with, without, "{runtime}, {goal}");
    }
}

#[test]
fn a_latecomer_has_its_trace_its_autoscaler_and_its_part_in_capacity() {
    let trace = "application.sources.b.trace={ steps = [['0 s', '1/s'], ['40 s', '150/s']] }";
    let scaling = [
        "application.operators.fb={ max_replicas = 2, memory = '1 MB', cpu = 6e6 }",
        "reconfigure.planners=ds2",
    ];
    let run = &runs(&[&[trace][..], &scaling].concat())[0];
    assert!((2800..3200).contains(&run["sinks"]["ob"]["delivered"].as_u64().unwrap()));
    assert_eq!(run["reconfigurations"][0]["scaled"], json!({ "fb": 2 }));
    let found =
        sandbox().ok(&with_settings("capacity", &["application.sources.a.from=1 s"])).stdout;
    assert!(found.contains("at each of 2"), "{found}");
}

#[test]
fn a_fixed_placement_holds_for_a_newcomer_after_a_planner_has_moved_the_others() {
    let fixed = ["compare=fixed", "placers.fixed.on={ fa = 'dc', fb = 'dc' }", STAYS];
    let all = runs(&fixed);
    assert!(all.iter().all(|run| node_of_newcomer(run) == "dc"));
    assert_eq!(all[all.len() - 1]["reconfigurations"][0]["moved"]["fa"], "box");
    let lacking = with_settings("run", &["compare=fixed", "placers.fixed.on={ fa = 'dc' }"]);
    sandbox().refuses(&lacking, &["gives operator fb no node"]);
}

#[test]
fn drawn_tenants_give_the_same_under_both_schedulers_from_an_empty_start() {
    let (sandbox, run) = (Sandbox::new(), ["run", "tenants", "--set", "run.instances=2"]);
    let ran = sandbox.ok(&[&run[..], &["--json"]].concat());
    assert!(!ran.stderr.contains("not drawn") && !ran.stderr.contains("bound"), "{}", ran.stderr);
    let calendar = sandbox.ok(&[&run[..], &["--json", "--fresh", "--engine", "calendar"]].concat());
    assert!(ran.stdout == calendar.stdout);
    let json: Value = serde_json::from_str(&ran.stdout).unwrap();
    for run in json["runs"].as_array().unwrap() {
        let count =
            |kind| run["marks"].as_array().unwrap().iter().filter(|m| m["kind"] == kind).count();
        assert_eq!(
            (count("arrival") + count("rejection"), &run["rejected"]),
            (30, &json!(count("rejection")))
        );
    }
}

#[test]
fn what_cannot_be_meant_or_simulated_is_refused() {
    let sandbox = sandbox();
    for (command, setting, words) in [
        ("check", "application.sources.b.until=10 s", "leaves at 10 s, and arrives only at 30 s"),
        ("check", "application.sources.a.for=10 s", "`until` or `for`, not both"),
        ("check", "recovery.checkpoint_every=1 s", "cannot be simulated with checkpoints"),
        ("check", "application.operators.fa.standby=true", "cannot be simulated with standbys"),
        ("check", "application.sources.b.rate=1e12/s", "messages in one run"),
    ] {
        sandbox.refuses(&with_settings(command, &[setting]), &[words]);
    }
    sandbox.refuses(
        &["export", "t.toml", "--to", "flink", "--out", "job"],
        &["`a` arrives or leaves"],
    );
    assert!(sandbox.ok(&["place", "t.toml"]).stderr.contains("what runs at the start"));
}
