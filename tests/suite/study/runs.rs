//! What becomes of a run: its fields, redraws, failures and planners.

use edgeplace::{PlaceError, Placer, Problem, Proposal, Registry, Scenario, Study};
use serde_json::Value;

use super::{MM1, STUDY, list, number, run, sandbox, warnings, work};

#[test]
fn every_run_has_the_same_keys_and_an_infeasible_one_has_no_numbers() {
    let sandbox = sandbox(STUDY);
    let results = sandbox.json(&run("out", &[]));
    let keys = |run: &Value| run.as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    let (first, last) = (&results["runs"][0], &results["runs"][71]);
    assert_eq!(keys(first), keys(last));
    assert_eq!(number(&first["params"]["application.sources.in.rate"]), 50.0);
    assert_eq!(first["delivered"], first["sinks"]["out"]["delivered"]);
    assert!(last["status"] == "infeasible" && last["placement"]["work"] == "device");
    assert!(last["delivered"].is_null() && last["estimate"].is_null());

    let placed = sandbox.json(&["place", "study.toml"]);
    assert_eq!(list(&placed, "runs").len(), 24);
    for entry in list(&placed, "runs") {
        let agrees = |run: &&Value| keys(entry).iter().all(|key| run[key] == entry[key]);
        assert_eq!(list(&results, "runs").iter().filter(agrees).count(), 3, "{entry}");
    }
}

#[test]
fn a_bad_sweep_is_refused_before_any_work() {
    let refuses = |sweep: &str, words: &[&str]| {
        sandbox(&format!("{MM1}[sweep]\n{sweep}")).refuses(&run("out", &[]), words);
    };
    refuses(r#""application.sources.inn.rate" = ["1/s"]"#, &["inn"]);
    refuses(r#""application.sources.in.rate" = ["1/s", "2/s", "-3/s"]"#, &["rate"]);
    let axis = |key| {
        format!("\"application.operators.work.{key}\" = {{ from = 1, to = 2, steps = 1000 }}\n")
    };
    refuses(&["cpu", "selectivity", "size_ratio"].map(axis).concat(), &["limit"]);
    let outside = format!("placers.own = {{ use = \"command\", command = [\"true\"] }}\n{MM1}");
    sandbox(&outside).refuses(&run("out", &["--compare", "here,own"]), &["--allow-commands"]);
}

#[test]
fn redraws_are_decided_once_without_the_sweep() {
    // Without the sweep, `near` is feasible on a quarter of the draws: those below 10 ms.
    let sandbox = sandbox(&STUDY.replace("[3000, 4000]", "[8000, 16000]"));
    let place = |more: &[&str]| {
        let redraw = ["--set", "run.redraw_until_feasible=near", "--set", "run.instances=100"];
        sandbox.json(&[&["place", "study.toml", "--compare", "near"], &redraw[..], more].concat())
    };
    let placed = place(&[]);
    let rejected = number(&placed["redraws"]["rejected"]);
    assert!((200.0..400.0).contains(&rejected), "{rejected} rejected, where 300 ± 35 are expected");
    let entries = list(&placed, "runs");
    for (at_50, at_100) in entries[..100].iter().zip(&entries[100..200]) {
        // An M/M/1 queue takes 1/(μ − λ), so both points must show the same μ.
        let service_rate =
            |entry: &Value, rate| 1.0 / number(&entry["estimate"]["aggregate_latency_s"]) + rate;
        assert!((service_rate(at_50, 50.0) - service_rate(at_100, 100.0)).abs() < 1e-6);
    }
    assert!(entries[200..].iter().all(|entry| entry["status"] == "infeasible"));

    let bounded = place(&["--set", "run.max_redraws=2"]);
    assert!(number(&bounded["redraws"]["rejected"]) <= 100.0);
    assert_eq!(warnings(&bounded, "no draw was feasible").len(), 1);
}

#[test]
fn a_panicking_placer_fails_its_own_runs_alone() {
    struct Buggy;
    impl Placer for Buggy {
        fn place(&self, _: &Problem<'_>) -> Result<Proposal, PlaceError> {
            panic!("a bug")
        }
    }
    let text = MM1.replace(r#"["here"]"#, r#"["buggy", "here"]"#);
    let scenario = Scenario::parse(&text, &Registry::new().with("buggy", Buggy)).unwrap();
    let mut json = Vec::new();
    Study::new(&scenario).run().unwrap().write_json(&mut json).unwrap();
    let results: Value = serde_json::from_slice(&json).unwrap();
    assert_eq!(results["runs"][0]["reason"], "the placer panicked: a bug");
    assert!(results["summary"][0]["failed"] == 1 && results["runs"][1]["status"] == "ok");
}

#[cfg(unix)]
#[test]
fn failed_runs_are_recorded_and_tried_again() {
    let sandbox =
        sandbox(&format!("placers.own = {{ use = \"command\", command = [\"false\"] }}\n{MM1}"));
    let args = run("out", &["--compare", "here,own", "--allow-commands", "--json"]);
    let first = sandbox.run(&args);
    assert_eq!((first.code, work(&sandbox, "out")), (Some(1), (2, 0)));
    assert!(first.stdout.contains(r#""status":"failed""#));
    assert_eq!(sandbox.run(&["report", "out", "--no-figures", "--json"]).stdout, first.stdout);
    assert_eq!((sandbox.run(&args).code, work(&sandbox, "out")), (Some(1), (1, 1)));
}

#[test]
fn a_planner_is_compared_with_staying_put() {
    let scenario = STUDY.split("[sweep]").next().unwrap();
    let reconfigure = "[reconfigure]\nplanners = [\"none\", \"near\"]\nat = \"10 s\"";
    let sandbox = sandbox(&format!("{scenario}{reconfigure}"));
    let results = sandbox.json(&run("out", &["--compare", "far"]));
    let (planned, summary) = (&results["runs"][12], &results["summary"][1]);
    assert_eq!(planned["reconfigurations"][0]["moved"]["work"], "device");
    assert_eq!(list(planned, "series").len(), list(&results["runs"][0], "series").len());
    let change = |metric: &str| number(&summary["metrics"][metric]["change"]["relative"]["mean"]);
    // From 40.5 ms to about 5.5 ms, and no more traffic but for the messages under way.
    assert!((-0.89..-0.83).contains(&change("final_latency_mean_s")));
    assert!(change("final_wan_bytes_per_s") < -0.99);
    assert_eq!(
        (number(&summary["metrics"]["moves"]["mean"]), list(summary, "phases").len()),
        (1.0, 2)
    );

    let wary =
        sandbox.json(&run("out", &["--compare", "far", "--set", "reconfigure.min_gain=0.95"]));
    assert_eq!(number(&wary["summary"][1]["metrics"]["moves"]["mean"]), 0.0);
    assert_eq!(wary["runs"][12]["planning"]["too_small"], 1);
}

#[test]
fn replicas_lower_the_aggregate_latency_and_its_bound_as_they_lower_latency() {
    let sweep = r#"sweep."application.operators.work.replicas" = [1, 2, 3]"#;
    let settings = [
        "--set=application.sources.in.rate=60/s",
        "--set=application.operators.work.cpu=10000",
        "--set=run.duration=4000 s",
    ];
    let results = sandbox(&format!("{sweep}\n{MM1}")).json(&run("out", &settings));
    let runs = list(&results, "runs");
    assert_eq!(runs.len(), 3);
    for (run, replicas) in runs.iter().zip(1..) {
        let expected = 1.0 / (100.0 - 60.0 / replicas as f64);
        let near = |value: &Value, share: f64| (number(value) / expected - 1.0).abs() < share;
        assert!(near(&run["estimate"]["aggregate_latency_s"], 1e-12), "{}", run["estimate"]);
        assert!(near(&run["estimate"]["lower_bound_s"], 1e-8), "{}", run["estimate"]);
        assert!(near(&run["aggregate_latency_s"], 0.03), "{}", run["aggregate_latency_s"]);
        assert_eq!(run["makespan_s"], run["latency_s"]["p90"]);
        assert_eq!(run["paths"].as_object().unwrap().len(), replicas);
        let written = if replicas > 1 { "logical_paths" } else { "paths" };
        assert_eq!(run[written]["in → work → out"]["delivered"], run["delivered"]);
    }
}

#[test]
fn spelled_out_defaults_and_other_units_reuse_the_runs() {
    let sandbox = sandbox(MM1);
    let both = ["--compare", "here,lb"];
    sandbox.ok(&run("out", &both));
    let spelled = [
        "--set=format=1",
        "--set=runtime=ideal",
        "--set=objective.latency=1",
        "--set=recovery.detect_after=0 ms",
        "--set=application.sources.in.rate=6k msg/min",
        "--set=application.operators.work.selectivity=1",
        "--set=topology.nodes.node.cores=1",
        "--set=placers.lb.search=weakest",
        "--set=run.replications=2",
    ];
    sandbox.ok(&run("out", &[&both[..], &spelled].concat()));
    assert_eq!(work(&sandbox, "out"), (2, 2));
    sandbox.ok(&run("out", &[&both[..], &["--set=topology.nodes.node.cores=2"]].concat()));
    assert_eq!(work(&sandbox, "out"), (2, 0));
}
