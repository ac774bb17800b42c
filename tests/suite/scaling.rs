//! Autoscalers and planners that scale, from the command line.

use serde_json::{Value, json};

use crate::support::Sandbox;

/// The load rises fivefold at 35 s. `split` serves 50 messages a second and makes eight of each, and
/// `count` serves 100.
const STEP: &str = r#"compare = ["rtr"]
run = { duration = "200 s", warmup = "2 s" }
events.step = { at = "35 s", set = { "application.sources.in.rate" = "100/s" } }
reconfigure = { planners = ["ds2"], every = "10 s" }
placers.ds2 = { utilisation = 0.9 }

[topology]
nodes.box = { tier = "edge", cpu = "1000 MIPS", cores = 32 }

[application]
streams = ["in -> split -> count -> out"]
sources.in = { on = "box", rate = "20/s", size = "20 kB", arrivals = "periodic" }
operators.split = { time = "20 ms", selectivity = 8, max_replicas = 8 }
operators.count = { time = "10 ms", replicas = 2, max_replicas = 16 }
defaults.operator = { service = "constant", partition = "round-robin" }
sinks.out = { on = "box" }
"#;

fn arguments<'a>(command: &'a str, sets: &[&'a str]) -> Vec<&'a str> {
    let sets = sets.iter().flat_map(|&set| ["--set", set]);
    [command, "s.toml", "--no-figures", "--allow-commands"].into_iter().chain(sets).collect()
}

fn first_run(sandbox: &Sandbox, sets: &[&str]) -> Value {
    sandbox.json(&arguments("run", sets))["runs"][0].clone()
}

/// The replicas of `split` and `count` after each plan, with its time.
fn counts(run: &Value) -> Vec<(f64, [u64; 2])> {
    let plans = run["reconfigurations"].as_array().unwrap().iter();
    let after = plans.scan([1, 2], |now, plan| {
        *now = [0, 1].map(|at| plan["scaled"][["split", "count"][at]].as_u64().unwrap_or(now[at]));
        Some((plan["at_s"].as_f64().unwrap(), *now))
    });
    after.collect()
}

#[test]
fn ds2_reaches_the_computed_counts_within_three_decisions_of_a_step() {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", STEP);
    let backpressure = ["application.defaults.operator.queue=5", "runtime=flink"];
    for more in [&[][..], &backpressure[..1], &backpressure[1..], &["reconfigure.restart_time=4s"]]
    {
        for (utilisation, expected) in [("0.9", [3, 9]), ("1", [2, 8]), ("0.7", [3, 12])] {
            let set = format!("placers.ds2.utilisation={utilisation}");
            let run = first_run(&sandbox, &[more, &[&set]].concat());
            let (at, reached) = *counts(&run).last().unwrap();
            assert!(
                reached == expected && at <= 60.0,
                "{more:?}, {utilisation}: {:?}",
                counts(&run)
            );
            assert_eq!(run["delivery_ratio"], 1.0);
            assert!(
                !more.iter().any(|set| backpressure.contains(set))
                    || run["sources"]["in"]["lag_s"]["mean"].as_f64() > Some(0.0)
            );
        }
    }
}

#[test]
fn every_autoscaler_ends_the_overload_whatever_accept_and_min_gain_say() {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", STEP);
    let sets = [
        "reconfigure.planners=none,ds2,flink-autoscaler,hpa,threshold",
        "reconfigure.min_gain=1",
        "placers.flink-autoscaler={window='20 s',stabilisation='0 s'}",
    ];
    let results = sandbox.json(&arguments("run", &sets));
    for run in results["runs"].as_array().unwrap() {
        assert_eq!(
            run["overloaded_at_end"].is_null(),
            run["planner"] != "none",
            "{}",
            run["planner"]
        );
        let mut steps = vec![(0.0, [1, 2])];
        steps.extend(counts(run).into_iter().chain([(200.0, [0; 2])]));
        let seconds =
            steps.windows(2).map(|two| (two[1].0 - two[0].0) * two[0].1.iter().sum::<u64>() as f64);
        let hours = seconds.sum::<f64>() / 3600.0;
        assert!((run["replica_hours"].as_f64().unwrap() - hours).abs() < 1e-9);
        assert!((run["mean_replicas"].as_f64().unwrap() - 18.0 * hours).abs() < 1e-9);
    }
    let calendar = [&arguments("run", &sets)[..], &["--engine", "calendar", "--fresh"]].concat();
    assert_eq!(sandbox.json(&calendar)["runs"], results["runs"]);
}

#[test]
#[cfg(unix)]
fn a_program_scales_by_naming_numbers_of_replicas() {
    let sandbox = Sandbox::new();
    let answer = r#"{"type": "placement", "placement": {}, "replicas": {"split": 3, "count": 10}}"#;
    sandbox
        .write("s.toml", STEP)
        .write("mine.sh", format!("read -r line; echo \"$line\" > problem.json; echo '{answer}'"));
    let sets =
        ["placers.mine={use='command',command=['sh','mine.sh']}", "reconfigure.planners=mine"];
    let run = first_run(&sandbox, &[&sets[..], &["reconfigure.accept=always"]].concat());
    assert_eq!(counts(&run), [(10.0, [3, 10])]);
    assert_eq!(run["reconfigurations"][0]["started"]["count#10"], "box");
    let problem: Value = serde_json::from_str(&sandbox.read("problem.json")).unwrap();
    assert_eq!(
        [&problem["operators"][0]["replicas"], &problem["operators"][0]["max_replicas"]],
        [&json!(3), &json!(8)]
    );
    let busy = problem["current"]["operator_load"]["count#7"]["busy_share"].as_f64().unwrap();
    assert!((busy - 0.8).abs() < 0.01, "{busy}");

    sandbox.write("mine.sh", format!("read -r line; echo '{}'", answer.replace('3', "9")));
    let ran = sandbox.run(&arguments("run", &sets));
    let said = Vec::from_iter(ran.stdout.split_whitespace()).join(" ");
    assert!(
        said.contains("gave `split` 9 replicas, but its `max_replicas` allows 1 to 8"),
        "{said}"
    );
}

#[test]
#[cfg(unix)]
fn a_program_that_names_replicas_can_be_the_first_placer_of_an_autoscaler() {
    let sandbox = Sandbox::new();
    let answer = r#"{"type": "placement", "placement": {}, "replicas": {"split": 1, "count": 2}}"#;
    sandbox.write("s.toml", STEP).write("mine.sh", format!("read -r line; echo '{answer}'"));
    let run = first_run(
        &sandbox,
        &["placers.mine={use='command',command=['sh','mine.sh']}", "compare=mine"],
    );
    assert_eq!(counts(&run).last().unwrap().1, [3, 9]);
}

#[test]
fn best_adds_what_it_may_under_a_load_that_no_number_carries() {
    let sets = ["reconfigure.planners=best", "application.operators.count.max_replicas=6"];
    let run = first_run(Sandbox::new().write("s.toml", STEP), &sets);
    assert_eq!(counts(&run), [(40.0, [3, 6])]);
}

#[test]
fn ds2_is_steady_behind_a_window_that_is_longer_than_its_interval() {
    let sets = [
        "application.operators.split.aggregate={over='25 s'}",
        "application.operators.split.selectivity=5000",
        "events.step.at=1000s",
        "run.simulate_overload=true",
    ];
    let run = first_run(Sandbox::new().write("s.toml", STEP), &sets);
    assert_eq!(counts(&run), [(10.0, [1, 3])]);
}

#[test]
fn a_replica_on_a_failed_node_does_not_count_as_idle() {
    let sets = [
        "topology.nodes.spare={tier='edge',cpu='1000 MIPS'}",
        "topology.links.lan={between=['box','spare'],bandwidth='1 Gbps'}",
        "placers.mine={use='fixed',on={split='box','count#1'='spare','count#2'='box','count#3'='box'}}",
        "compare=mine",
        "events.step.at=1000s",
        "events.outage={at='15 s',fail=['spare']}",
        "reconfigure.planners=threshold",
    ];
    let run = first_run(Sandbox::new().write("s.toml", STEP), &sets);
    assert_eq!(
        (&run["placement"]["count#3"], &run["reconfigurations"]),
        (&json!("box"), &json!([]))
    );
}

#[test]
fn one_key_limits_what_replicas_can_do() {
    let sandbox = Sandbox::new();
    let scenario = r#"compare = ["rtr"]
topology.nodes.box = { tier = "edge", cpu = "1000 MIPS", cores = 256 }
[application]
streams = ["in -> count -> out"]
sources.in = { on = "box", rate = "100/s", size = "1 kB", keys = 1000, skew = 1.0 }
operators.count = { time = "1 ms", partition = "key" }
sinks.out = { on = "box" }
"#;
    sandbox.write("s.toml", scenario);
    let many = arguments("capacity", &["application.operators.count.replicas=128"]);
    let [one, all] =
        [&arguments("capacity", &[]), &many].map(|args| sandbox.json(args)["capacity"][0].clone());
    let ratio = all["value"].as_f64().unwrap() / one["value"].as_f64().unwrap();
    assert!((6.0..7.5).contains(&ratio), "{ratio}");
    assert_eq!([&one["limit_kind"], &all["limit_kind"]], ["operator", "key"]);
    let printed = sandbox.ok(&many).stdout.replace('\n', " ");
    assert!(printed.contains("one key of count#112 is the limit"), "{printed}");
}

#[test]
#[ignore = "long; .ci/steps/long_tests.sh runs it"]
fn over_a_day_best_meets_the_deadline_with_the_fewest_replica_hours() {
    let results =
        Sandbox::new().json(&["run", "day-of-load", "--no-figures", "--set", "run.replications=1"]);
    let runs = results["runs"].as_array().unwrap().iter();
    let (best, others): (Vec<_>, Vec<_>) = runs
        .filter(|run| run["sinks"]["alerts"]["met"] == true)
        .partition(|run| run["planner"] == "best");
    assert!(best.len() == 1 && !others.is_empty());
    for run in others {
        assert!(
            best[0]["replica_hours"].as_f64() < run["replica_hours"].as_f64(),
            "{}",
            run["planner"]
        );
    }
}

#[test]
fn scaling_that_cannot_work_is_refused_with_the_fix() {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", STEP);
    for (sets, words) in [
        (&["application.operators.count.max_replicas=1"][..], "raise `max_replicas` to 2 or more"),
        (&["compare=hpa"], "name it in `reconfigure.planners`"),
        (
            &[
                "application.operators.split={time='1 ms'}",
                "application.operators.split.max_replicas=1",
                "application.operators.count.replicas=1",
                "application.operators.count.max_replicas=1",
            ],
            "give one `max_replicas`",
        ),
        (&["application.operators.count.max_replicas=20000"], "vertices"),
        (&["placers.ds2.utilisation=0"], "0.01"),
        (&["reconfigure.restart=job"], "`application`"),
    ] {
        sandbox.refuses(&arguments("run", sets), &[words]);
    }
}
