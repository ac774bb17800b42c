//! Capacities against closed forms, and what the command prints, writes and refuses.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use edgeplace::{CapacitySearch, Progress, Registry, Scenario, Study, StudyError};
use serde_json::{Value, json};

use crate::support::Sandbox;

/// An M/M/1 queue with μ = 1000/s and λ = 250/s.
const QUEUE: &str = r#"compare = ["here"]
placers.here = { use = "fixed", on = { work = "box" } }
placers.there = { use = "fixed", on = { work = "server" } }

[application]
streams = ["in -> work -> out"]
sources.in = { on = "box", rate = "250/s", size = "1 kB" }
operators.work = { cpu = 1000 }
sinks.out = { on = "box" }

[topology]
nodes.box = { tier = "edge", cpu = "1 MIPS" }
nodes.server = { tier = "cloud", cpu = "100 MIPS" }
links.up = { between = ["box", "server"], bandwidth = "16 Mbps", bandwidth_back = "1 Gbps", latency = "20 ms" }
"#;
const DEADLINE: &str = "--set=application.sinks.out.deadline=10 ms";

fn sandbox(more: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", format!("{QUEUE}\n{more}"));
    sandbox
}

fn entries(more: &str, flags: &[&str]) -> Vec<Value> {
    let found = sandbox(more).json(&[&["capacity", "s.toml", "--no-figures"], flags].concat());
    assert_eq!(found["format"], 1);
    found["capacity"].as_array().unwrap().clone()
}

fn first(more: &str, flags: &[&str]) -> Value {
    entries(more, flags).remove(0)
}

#[track_caller]
fn assert_near(entry: &Value, expected: f64, share: f64) {
    let [value, low, high] =
        [&entry["value"], &entry["ci95"][0], &entry["ci95"][1]].map(|n| n.as_f64().unwrap());
    assert!((value / expected - 1.0).abs() <= share, "not {expected}: {entry:#}");
    assert!(low <= value && value <= high, "{entry:#}");
}

/// λ = μ + ln(1 − q)/d.
fn highest_rate(deadline: f64, on_time: f64) -> f64 {
    1000.0 + (1.0 - on_time).ln() / deadline
}

#[test]
#[ignore = "long; .ci/steps/long_tests.sh runs it"]
fn an_mm1_queue_has_the_capacity_of_the_formula_however_short_its_run() {
    for (deadline, on_time) in [(0.01, 0.99), (0.005, 0.9), (0.3, 0.99)] {
        let sink = format!(
            "--set=application.sinks.out={{on=box, deadline={deadline}s, on_time={on_time}}}"
        );
        let entry = first("[run]\nduration = '1 s'\nwarmup = '0 s'", &[&sink]);
        assert_near(&entry, highest_rate(deadline, on_time) / 250.0, 0.015);
        assert_eq!((&entry["limit"], &entry["busiest"]), (&json!("out"), &json!("work")));
        let rate = entry["rates_per_s"]["in"].as_f64().unwrap();
        assert!((rate / entry["value"].as_f64().unwrap() - 250.0).abs() < 1e-6);
    }
}

#[test]
#[ignore = "long; .ci/steps/long_tests.sh runs it"]
fn the_interval_covers_the_formula_as_often_as_it_says() {
    let seeds = "[sweep]\n'run.seed' = { from = 1, to = 60, steps = 60 }";
    let truth = highest_rate(0.01, 0.9) / 250.0;
    let flags = [DEADLINE, "--set=application.sinks.out.on_time=0.9", "--set=run.precision=0.02"];
    let covers = |entry: &&Value| {
        entry["ci95"][0].as_f64() <= Some(truth) && Some(truth) <= entry["ci95"][1].as_f64()
    };
    // Fewer than 53 of 60 has a chance of 1%.
    let covered = entries(seeds, &flags).iter().filter(covers).count();
    assert!(covered >= 53, "{covered}");
}

/// Two periodic sources keep their phases for a whole run. One of two messages is late when they
/// come within 0.5 ms of each other, so 0.5 ms × λ of all are.
#[test]
#[ignore = "long; .ci/steps/long_tests.sh runs it"]
fn the_phases_of_periodic_sources_are_averaged_over() {
    let flags = [
        "--set=application.streams=[in -> work -> out, twin -> work]",
        "--set=application.sources.twin={on=box, rate=250/s, size=1kB}",
        "--set=application.defaults.source.arrivals=periodic",
        "--set=application.operators.work.service=constant",
        "--set=application.sinks.out={on=box, deadline=1.5ms, on_time=0.9}",
        "--set=run.precision=0.05",
    ];
    let entry = first("", &flags);
    assert_near(&entry, 0.1 / 0.0005 / 250.0, 0.1);
    assert!(entry["replications"].as_u64() >= Some(300));
}

#[test]
fn without_deadlines_it_is_one_over_the_utilisation() {
    let found = entries("", &["--compare=here,there"]);
    assert_near(&found[0], 4.0, 1e-5);
    assert_near(&found[1], 8.0, 1e-5);
    let limits = found.iter().map(|entry| (entry["limit_kind"].as_str(), entry["limit"].as_str()));
    let expected = [(Some("operator"), Some("work")), (Some("link"), Some("box → server"))];
    assert_eq!(Vec::from_iter(limits), expected);

    let two = ["--set=application.operators.work.replicas=2"];
    assert_eq!(first("", &two)["limit"], "box");
    // Neither is feasible as written, and `rtr` then has no placement.
    let heavy = ["--set=application.sources.in.rate=5000/s", "--compare=here,rtr"];
    let found = entries("", &heavy);
    assert_near(&found[0], 0.2, 1e-5);
    assert_near(&found[1], 0.4, 1e-5);
}

#[test]
fn the_factor_scales_traces_and_the_rates_that_events_set() {
    let trace =
        "--set=application.sources.in.trace={steps=[[0s, 100/s], [20s, 400/s], [30s, 100/s]]}";
    assert_near(&first("", &[trace]), 2.5, 1e-5);
    let surge = "[events]\nsurge = { at = '9 s', for = '5 s', set = { 'application.sources.in.rate' = '500/s' } }";
    let entry = first(surge, &[]);
    assert_near(&entry, 2.0, 1e-5);
    assert_eq!(entry["limit"], "work");
}

#[test]
fn placing_anew_and_planning_both_bear_more() {
    assert_near(&first("", &["--compare=best"]), 4.0, 1e-5);
    assert_near(&first("", &["--compare=best", "--replace"]), 8.0, 1e-5);
    let planned = "[run]\nduration = '8 s'\nwarmup = '0 s'\nprecision = 0.04\n\
        [events]\nsurge = { at = '1 s', set = { 'application.sources.in.rate' = '1000/s' } }\n\
        [reconfigure]\nplanners = ['none', 'there']\nat = ['4 s']\nmeasure_over = '2 s'";
    let found = entries(planned, &[]);
    assert_near(&found[0], 1.0, 1e-5);
    // A planner goes by measured rates, which are a little off.
    assert_near(&found[1], 2.0, 0.05);
    assert_eq!(found[1]["planner"], "there");
}

#[test]
#[ignore = "long; .ci/steps/long_tests.sh runs it"]
fn a_key_is_varied_in_either_direction_and_in_whole_numbers() {
    let vary = |range: &str, more: &[&str]| first("", &[&["--vary", range], more].concat());
    for range in ["1 Mbps..1 Gbps", "1..100 Mbps", "100 Mbps .. 0.5Mbps"] {
        let least = vary(&format!("topology.links.up.bandwidth={range}"), &["--compare=there"]);
        assert_near(&least, 2e6, 1e-5);
        assert_eq!(least["direction"], "least");
    }
    let highest = vary("application.sources.in.rate=0/s..2000/s", &[DEADLINE]);
    assert_near(&highest, highest_rate(0.01, 0.99), 0.02);
    assert_eq!(highest["direction"], "highest");
    // The 99th percentile of M/M/1 is ln 100 / (μ − λ).
    assert_near(&vary("application.sinks.out.deadline=1 ms..1 s", &[]), 100_f64.ln() / 750.0, 0.02);

    let busy = ["--set=application.sources.in.rate=6500/s", "--set=topology.nodes.box.cores=64"];
    let fewest = vary("application.operators.work.replicas=1..64", &busy);
    assert_eq!((&fewest["value"], &fewest["ci95"]), (&json!(7), &json!([7, 7])));
}

#[test]
fn a_range_that_passes_or_fails_throughout_is_said_to() {
    let sandbox = sandbox("");
    for (range, status, words) in
        [("3..9", "always", "whole range passes"), ("1..1.5", "never", "whole range fails")]
    {
        let vary = format!("--vary=topology.links.up.bandwidth={range} Mbps");
        let command = ["capacity", "s.toml", "--compare=there", &vary];
        assert!(sandbox.ok(&command).stdout.starts_with(&format!("The {words}")));
        let entry = &sandbox.json(&command)["capacity"][0];
        assert_eq!((&entry["value"], &entry["status"]), (&Value::Null, &json!(status)));
    }
    // No load is light enough when the way alone takes longer than the deadline.
    let entry = first("", &[DEADLINE, "--compare=there"]);
    assert_eq!((&entry["value"], &entry["limit"]), (&json!(0.0), &json!("out")));
    let no_room =
        ["--set=application.operators.work.memory=2GB", "--set=topology.nodes.box.memory=1GB"];
    let ran = sandbox.run(&[&["capacity", "s.toml"][..], &no_room].concat());
    assert!(ran.code == Some(1) && ran.stdout.contains("memory"), "{}", ran.stdout);
}

/// A window of 10 holds its first message for 9/λ, which is too long below 180/s.
#[test]
fn the_highest_load_is_found_where_light_loads_fail_too() {
    let flags = [
        "--set=application.sources.in.arrivals=periodic",
        "--set=application.operators.work={cpu=1000, service=constant, window=10}",
        "--set=application.sinks.out.deadline=51 ms",
    ];
    let entry = first("", &flags);
    assert_near(&entry, 4.0, 0.01);
    assert!((entry["other_end"].as_f64().unwrap() * 250.0 / 180.0 - 1.0).abs() < 0.01, "{entry:#}");
    let text = printed("", &[&flags[..], &["--set=application.sources.in.rate=90/s"]].concat());
    assert!(text.contains("times the load too, and so at the load as written."), "{text}");
}

#[test]
fn instances_give_a_mean_and_each_sweep_point_its_own_answer() {
    let drawn =
        ["--set=run.instances=6", "--set=application.operators.work.cpu={uniform=[500, 2000]}"];
    let sandbox = sandbox("[sweep]\n'application.sources.in.rate' = ['100/s', '200/s']");
    let found = sandbox.json(&[&["capacity", "s.toml"][..], &drawn].concat());
    let runs = sandbox.json(&[&["place", "s.toml"][..], &drawn].concat());
    let placements = runs.as_object().unwrap().values().filter_map(Value::as_array);
    let placements = placements.max_by_key(|list| list.len()).unwrap();
    for (point, rate) in [100.0, 200.0].into_iter().enumerate() {
        // An M/M/1 queue takes 1/(μ − λ).
        let latencies =
            placements[6 * point..][..6].iter().map(|one| &one["estimate"]["aggregate_latency_s"]);
        let capacities = latencies.map(|latency| (1.0 / latency.as_f64().unwrap() + rate) / rate);
        let entry = &found["capacity"][point];
        assert_near(entry, capacities.sum::<f64>() / 6.0, 1e-5);
        assert_eq!(entry["params"]["application.sources.in.rate"], rate);
        assert!(entry["ci95"][1].as_f64().unwrap() > 1.05 * entry["value"].as_f64().unwrap());
    }
}

#[test]
fn the_answer_comes_first_and_the_figure_spares_a_users_files() {
    let (sandbox, command) =
        (sandbox(""), ["capacity", "s.toml", DEADLINE, "--set=run.precision=0.05"]);
    let ran = sandbox.ok(&command);
    assert!(ran.stdout.starts_with("here meets the deadline up to 2."), "{}", ran.stdout);
    assert_eq!(sandbox.ok(&[&command[..], &["--jobs=1"]].concat()).stdout, ran.stdout);
    let numbers = sandbox.read("reports/s-capacity/capacity.csv");
    assert!(numbers.contains("level: deadline 10 ms") && numbers.contains("event: here 2."));

    sandbox.write("mine/capacity.svg", "mine");
    sandbox.refuses(&["capacity", "s.toml", "--out=mine"], &["capacity.svg is in the way"]);
    sandbox.ok(&["run", "s.toml", "--no-figures", "--out=both"]);
    sandbox.ok(&["capacity", "s.toml", "--out=both"]);
    assert!(
        sandbox.path("both/runs.csv").exists()
            && sandbox.path("both/capacity/capacity.pdf").exists()
    );
}

#[test]
fn ties_and_losses_are_named() {
    let outage = "[events]\noutage = { at = '30 s', fail = ['server'] }";
    let ran = sandbox(outage).ok(&["capacity", "s.toml", "--compare=there,cloud"]);
    assert!(ran.stdout.replace('\n', " ").contains("It ties with cloud."), "{}", ran.stdout);
    assert!(ran.stderr.contains("there: it delivers only"), "{}", ran.stderr);
}

#[test]
fn a_bad_range_is_refused_with_its_place_and_fix() {
    let sandbox = sandbox("[sweep]\n'topology.links.up.latency' = ['1 ms', '2 ms']");
    for (range, words) in [
        ("topology.links.up.bandwidth", "KEY=LOW..HIGH"),
        ("topology.links.up.bandwidth=1 Mbps..", "KEY=LOW..HIGH"),
        ("topology.links.up.bandwidth=1...5 Mbps", "KEY=LOW..HIGH"),
        ("topology.links.up.bandwidth=1..5", "needs a unit"),
        ("topology.links.up.bandwidth=1 s..5 s", "unit of time"),
        ("topology.links.up.bandwidth=1 Mbps..1000 kbps", "equal"),
        ("topology.links.up.bandwith=1..5 Mbps", "bandwidth"),
        ("topology.links.upp.bandwidth=1..5 Mbps", "upp"),
        ("topology.links.up.latency=1..5 ms", "both swept and varied"),
        ("topology.nodes.box.cores=1.2..1.4", "equal"),
        ("topology.nodes.box.hardware=1..4", "takes no number"),
        ("run.seed=1..4", "no part of the system"),
        ("=é..ü", "dotted key"),
    ] {
        sandbox.refuses(&["capacity", "s.toml", "--vary", range], &["--vary", words]);
    }
}

#[test]
fn a_program_follows_the_search_and_can_stop_it() {
    let scenario = Scenario::parse(QUEUE, &Registry::new()).unwrap();
    let (last, stop) = (Mutex::new(Progress::default()), AtomicBool::new(false));
    let follow = |progress| *last.lock().unwrap() = progress;
    let found =
        Study::new(&scenario).on_progress(&follow).capacity(&CapacitySearch::load()).unwrap();
    assert_eq!(found.entries()[0].limit.as_deref(), Some("work"));
    let last = last.into_inner().unwrap();
    assert!(last.done == last.total && last.total > 0);

    let halt = |progress: Progress| stop.store(progress.done > 2, Ordering::SeqCst);
    let study = Study::new(&scenario).on_progress(&halt).stop_when(&stop);
    assert!(matches!(study.capacity(&CapacitySearch::load()), Err(StudyError::Interrupted { .. })));
}

fn printed(more: &str, flags: &[&str]) -> String {
    let ran = sandbox(more).ok(&[&["capacity", "s.toml", "--no-figures"], flags].concat());
    (ran.stdout + &ran.stderr).split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn a_goal_that_holds_between_two_values_gives_both() {
    // Three replicas carry the load, and the memory holds five.
    let flags = [
        "--set=application.sources.in.rate=2500/s",
        "--set=application.operators.work.memory=1 GB",
        "--set=topology.nodes.box={tier=edge, cpu='1 MIPS', cores=8, memory='5 GB'}",
        "--vary=application.operators.work.replicas=1..10",
    ];
    let entry = first("", &flags);
    assert_eq!(
        [&entry["value"], &entry["other_end"], &entry["direction"]],
        [&json!(3), &json!(5), &json!("least")]
    );
    let text = printed("", &flags);
    assert!(
        text.starts_with("The least number of replicas of work")
            && text.contains("But it fails above 5 too."),
        "{text}"
    );
}

#[test]
fn losing_messages_or_instances_is_no_way_to_the_highest_capacity() {
    let text =
        printed("[events]\nout = { at = '1 s', fail = ['server'] }", &["--compare=there,here"]);
    assert!(
        text.starts_with("here bears the most")
            && text.contains("Passed over: there delivers only"),
        "{text}"
    );
    // `here` has the higher mean, over the few instances in which it bears 300/s at all.
    let flags = [
        "--set=application.operators.work.cpu={uniform=[2000, 9000]}",
        "--set=run.instances=10",
        "--set=topology.links.up.bandwidth=2.5 Mbps",
        "--compare=here,there",
        "--vary=application.sources.in.rate=300..2.1e3/s",
    ];
    assert!(
        printed("", &flags).starts_with("The highest rate of in at which there is not overloaded")
    );
}

#[test]
fn a_rate_beside_a_trace_does_not_limit_the_load() {
    let entry = first("", &["--set=application.sources.in.trace={steps=[['0 s', '100/s']]}"]);
    assert_near(&entry, 10.0, 1e-4);
    assert!((entry["rates_per_s"]["in"].as_f64().unwrap() - 1000.0).abs() < 0.1);
}

#[test]
fn a_name_with_a_comma_is_the_limit_whole() {
    let sandbox = Sandbox::new();
    let scenario = QUEUE.replace("nodes.server", "nodes.'a, b'").replace("\"server\"", "'a, b'");
    let found = sandbox.write("s.toml", scenario).json(&[
        "capacity",
        "s.toml",
        "--no-figures",
        "--compare=there",
    ]);
    assert_eq!(found["capacity"][0]["limit"], "box → a, b");
}

/// A frame in twelve days, beside 250 messages a second. On the box, 8% of frames take over 500 ms.
const RARE: [&str; 4] = [
    "--set=application.streams=['in -> work -> out', 'cam -> detect -> alert']",
    "--set=application.sources.cam={on=box, rate='1e-6/s', size='1 kB'}",
    "--set=application.operators.detect={cpu=2e5}",
    "--set=application.sinks.alert={on=box, deadline='500 ms'}",
];

#[test]
#[ignore = "long; .ci/steps/long_tests.sh runs it"]
fn a_deadline_that_hardly_a_message_tests_is_judged_by_the_estimate() {
    let flags = [
        &RARE[..],
        &[
            "--set=placers.here.on.detect=box",
            "--set=run.precision=0.2",
            "--vary=application.operators.work.cpu=100..200",
        ],
    ]
    .concat();
    let text = printed("[events]\nidle = { at = '1 s', fail = ['up'] }", &flags);
    assert!(
        text.starts_with("The whole range fails")
            && text.contains("too few messages reach sink alert"),
        "{text}"
    );

    let flags = [
        "place",
        "s.toml",
        "--compare=best-sim",
        "--set=objective={cost=1}",
        "--set=topology.nodes.server.usd_per_month=30",
        "--set=placers.best-sim.budget=200",
    ];
    assert_eq!(
        sandbox("").json(&[&flags[..], &RARE].concat())["runs"][0]["placement"]["detect"],
        "server"
    );
}
