//! Intervals, pairing and warnings.

use serde_json::Value;

use super::{MM1, STUDY, list, number, run, sandbox, warnings};

fn interval(statistic: &Value) -> (f64, f64) {
    (number(&statistic["ci95"][0]), number(&statistic["ci95"][1]))
}

/// Of 1,000 seeds, how many give an interval that covers the true mean.
fn covered(replications: &str) -> usize {
    let seeds: Vec<_> = (1..=1000).collect();
    let scenario = MM1.replace("[run]", &format!("[run]\n{replications}"));
    let sandbox = sandbox(&format!("{scenario}[sweep]\n\"run.seed\" = {seeds:?}"));
    let results = sandbox.json(&run("out", &[]));
    let covers = |summary: &&Value| {
        let (low, high) = interval(&summary["metrics"]["latency_mean_s"]);
        (low..=high).contains(&0.01)
    };
    let covered = list(&results, "summary").iter().filter(covers).count();
    println!("with {replications}, {covered} of 1000 intervals cover the true mean");
    assert_eq!(warnings(&results, "drifting"), [""; 0], "a steady queue does not drift");
    covered
}

/// A true 95% lands in 93–97% with chance 0.997.
#[test]
fn intervals_cover_the_true_mm1_mean_95_times_in_100() {
    assert!((930..=970).contains(&covered("replications = 5")));
}

/// Stopping when the interval is tight costs up to two points, so the floor is that much lower.
#[test]
#[ignore = "long; .ci/steps/long_tests.sh runs it"]
fn intervals_cover_it_nearly_as_often_under_precision() {
    assert!((910..=970).contains(&covered("precision = 0.04")));
}

#[test]
fn summaries_are_over_instance_means_and_pair_the_feasible_instances() {
    // At 285/s, `near` is feasible where the operator takes under 3.51 ms: on about half the draws.
    let sandbox = sandbox(&STUDY.replace(r#""50/s", "100/s", "400/s""#, r#""285/s""#));
    let results =
        sandbox.json(&run("out", &["--set", "run.instances=8", "--set", "run.duration=2 s"]));
    let instance_mean = |placer: &str, instance: u64| {
        let own = |run: &&Value| run["placer"] == placer && run["instance"] == instance;
        let runs = list(&results, "runs").iter().filter(own);
        runs.map(|run| Some(run["aggregate_latency_s"].as_f64()? / 3.0)).sum::<Option<f64>>()
    };
    let pair = |number| Some((instance_mean("near", number)?, instance_mean("far", number)?));
    let pairs: Vec<_> = (0..8).filter_map(pair).collect();
    let n = pairs.len();
    assert!((2..8).contains(&n), "{n} instances are feasible");
    let near = &results["summary"][1];
    assert_eq!((number(&near["runs"]), number(&near["infeasible"])), (24.0, (8 - n) as f64 * 3.0));
    assert!(near["reason"].as_str().unwrap().contains("operator work on device"));

    let mean = |value: &dyn Fn(&(f64, f64)) -> f64| pairs.iter().map(value).sum::<f64>() / n as f64;
    let difference = mean(&|(near, far)| near - far);
    let variance =
        mean(&|(near, far)| (near - far - difference).powi(2)) * n as f64 / (n - 1) as f64;
    let t = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447][n - 2];
    let statistic = &near["metrics"]["aggregate_latency_s"];
    let (low, high) = interval(&statistic["change"]["difference"]);
    for (found, expected) in [
        (number(&statistic["mean"]), mean(&|pair| pair.0)),
        ((low + high) / 2.0, difference),
        ((high - low) / 2.0, t * (variance / n as f64).sqrt()),
        (number(&statistic["change"]["relative"]["mean"]), difference / mean(&|pair| pair.1)),
    ] {
        assert!((found / expected - 1.0).abs() < 3e-4, "{found} is not {expected}");
    }
}

#[test]
fn precision_adds_replications_up_to_its_cap() {
    let sandbox = sandbox(MM1);
    let results = sandbox.json(&run("out", &["--set", "run.precision=0.03"]));
    let statistic = &results["summary"][0]["metrics"]["aggregate_latency_s"];
    let (low, high) = interval(statistic);
    assert!((high - low) / 2.0 <= 0.03 * number(&statistic["mean"]));
    assert!(list(&results, "runs").len() > 10 && warnings(&results, "precision").is_empty());

    let capped = ["--set", "run.precision=0.001", "--set", "run.max_replications=7"];
    let results = sandbox.json(&run("out", &capped));
    assert_eq!((list(&results, "runs").len(), warnings(&results, "7 replications").len()), (7, 1));
}

#[test]
fn each_trouble_gets_one_warning_however_many_runs_have_it() {
    let warned = |more: &str, settings: &[&str], words: &[&str]| {
        let sets = ["run.replications=30"].iter().chain(settings).flat_map(|set| ["--set", set]);
        let results = sandbox(&format!("{MM1}{more}")).json(&run("out", &sets.collect::<Vec<_>>()));
        for word in words {
            assert_eq!(warnings(&results, word).len(), 1, "{word}: {}", results["warnings"]);
        }
        list(&results, "warnings").len()
    };
    assert_eq!(warned("", &[], &[]), 0);
    assert_eq!(warned("", &["run.duration=2 s"], &["too few samples", "30 of 30 runs"]), 1);
    warned("", &["run.warmup=0 s", "application.operators.work.cpu=9990"], &["drifting"]);
    warned("", &["application.operators.work.selectivity=1e-9"], &["in → work → out"]);
    let surge = r#"[events]
        surge = { at = "1 s", set = { "application.sources.in.rate" = "400/s" } }"#;
    warned(surge, &["run.max_backlog=100"], &["operator work was saturated"]);
    warned(surge, &["run.max_wait=1 s"], &["still under way"]);
}

#[test]
fn the_latency_split_and_the_estimate_match_queueing_theory() {
    let sandbox = sandbox(&STUDY.replace("{ uniform = [3000, 4000] }", "50000"));
    let sets =
        ["--set", "run.instances=1", "--set", "run.replications=1", "--set", "run.duration=200 s"];
    let results = sandbox.json(&run("out", &sets));
    // `far` at 100/s: 5 ms of service at half load, and 80 µs and 20 ms on the link each way.
    let far = &results["runs"][2];
    let part = |name: &str| number(&far["latency_split_s"][name]);
    for (name, expected) in [("computing", 0.005), ("transfer", 160e-6), ("propagation", 0.04)] {
        assert!((part(name) - expected).abs() < 1e-12, "{name} is {}", part(name));
    }
    assert!((part("queueing") / 0.005 - 1.0).abs() < 0.1);
    assert!((part("queueing") + 0.04516 - number(&far["latency_s"]["mean"])).abs() < 1e-12);
    assert_eq!(number(&far["estimate"]["gap"]), 0.0, "the only feasible placement is optimal");
    assert_eq!(results["summary"][2]["busiest"]["name"], "work");
}
