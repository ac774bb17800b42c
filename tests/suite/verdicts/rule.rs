//! Each step of the rule, in `--json`, the terminal and the page alike.

use serde_json::{Value, json};

use super::{CAMERA, assert_near, mean, printed, run, warnings};

fn winner(json: &Value, point: usize) -> &str {
    json["verdicts"][point]["winner"]["placer"].as_str().unwrap_or("nobody")
}

fn reason(json: &Value) -> &str {
    json["verdicts"][0]["passed_over"][0]["reason"].as_str().unwrap()
}

#[test]
fn the_objective_decides_and_an_equal_placement_ties() {
    let twin = "placers.twin={ use = 'fixed', on = { detect = 'box' } }";
    let (sandbox, json) = run(CAMERA, &[twin, "compare=far,near,twin"]);
    let named = |placer| json!({ "placer": placer, "planner": "none" });
    let expected = json!([{
        "params": {}, "objective": "aggregate_latency_s",
        "winner": named("near"), "ties": [named("twin")], "passed_over": [],
    }]);
    assert_eq!(json["verdicts"], expected);
    let text = printed(&sandbox);
    let (answer, rest) = text.split_once(" It puts detect on box.").expect(&text);
    assert!(answer.starts_with("near wins, with an aggregate latency of "), "{answer}");
    assert!(
        answer.ends_with("% below far; twin ties with it. No sink has a deadline."),
        "{answer}"
    );
    assert!(
        sandbox.read("out/report.html").contains(answer) && rest.matches("vs winner").count() == 1
    );
}

#[test]
fn a_lead_within_chance_is_a_tie() {
    // Both take 20 ms.
    let (_, json) = run(CAMERA, &["topology.links.up.latency=9.466 ms"]);
    assert_eq!(json["verdicts"][0]["ties"].as_array().unwrap().len(), 1);
}

#[test]
fn a_met_deadline_comes_before_the_mean() {
    let (sandbox, json) = run(CAMERA, &["application.sinks.alert.deadline=60 ms"]);
    assert!(mean(&json, 1, "aggregate_latency_s") < mean(&json, 0, "aggregate_latency_s"));
    assert_near(mean(&json, 1, "on_time_ratio"), 1.0 - (-3.0_f64).exp(), 0.01);
    assert_eq!([0, 5].map(|at| &json["runs"][at]["sinks"]["alert"]["met"]), [true, false]);
    assert_eq!(winner(&json, 0), "far");
    assert!(reason(&json).starts_with("misses the deadline of alert (9"), "{}", reason(&json));
    assert!(printed(&sandbox).contains("It meets the deadline of alert, with 100% within 60 ms."));

    // Where all miss it, nobody is passed over, and the verdict says that the winner misses it.
    let (sandbox, json) = run(CAMERA, &["application.sinks.alert.deadline=30 ms"]);
    let on_time = 100.0 * mean(&json, 1, "on_time_ratio");
    assert_eq!((winner(&json, 0), &json["verdicts"][0]["passed_over"]), ("near", &json!([])));
    assert!(printed(&sandbox).contains(&format!(
        "It misses the deadline of alert ({on_time:.0}% on time, where it needs 99%)."
    )));
}

#[test]
fn an_overload_counts_only_if_it_lasts_to_the_end() {
    // Too late for the backlog to outweigh what `near` has gained.
    let surge = |lasts| {
        format!(
            "events.e={{ at = '199 s', for = '{lasts}', set = {{ 'application.sources.camera.rate' = '101/s' }} }}"
        )
    };
    let (_, json) = run(CAMERA, &[&surge("5 s")]);
    assert_eq!(winner(&json, 0), "far");
    assert_eq!(
        reason(&json),
        "is overloaded at the end: operator detect on box gets 101/s but can serve 100/s"
    );
    let (sandbox, json) = run(CAMERA, &[&surge("0.5 s")]);
    assert!(!printed(&sandbox).contains("overloaded"), "too brief for the verdict");
    assert_near(json["runs"][5]["overloaded_s"].as_f64().unwrap(), 0.5, 1e-9);
    assert!(winner(&json, 0) == "near" && json["runs"][5]["overloaded"].is_string());
}

#[test]
fn the_weights_and_the_kind_of_latency_choose_what_decides() {
    let sink_in_dc = "application.sinks.alert.on=dc";
    let small = "application.operators.detect.size_ratio=0.01";
    for (objective, metric, best) in [
        ("objective={ latency = 2 }", "aggregate_latency_s", "far"),
        ("objective={ latency_of = 'Messages' }", "latency_mean_s", "far"),
        ("objective={ latency_of = 'worst-path' }", "objective_latency_s", "far"),
        ("objective={ wan = 1 }", "wan_bytes_per_s", "near"),
        ("objective={ latency = 1, wan = 0.5 }", "objective_score", "far"),
        ("objective={ latency = 1, wan = 2 }", "objective_score", "near"),
    ] {
        let (_, json) = run(CAMERA, &[sink_in_dc, small, objective]);
        assert_eq!(
            (json["verdicts"][0]["objective"].as_str(), winner(&json, 0)),
            (Some(metric), best)
        );
    }
}

#[test]
fn each_sweep_point_has_its_verdict_and_none_has_a_winner_that_is_infeasible() {
    let rates = "sweep={ 'application.sources.camera.rate' = ['20/s', '90/s', '200/s', '2000/s'] }";
    let (sandbox, json) = run(CAMERA, &[rates, "run.duration=50 s"]);
    assert_eq!([0, 1, 2, 3].map(|point| winner(&json, point)), ["near", "far", "far", "nobody"]);
    assert_eq!(json["verdicts"][2]["params"]["application.sources.camera.rate"], 200.0);
    assert!(
        json["verdicts"][2]["passed_over"][0]["reason"]
            .as_str()
            .unwrap()
            .starts_with("is infeasible: ")
    );
    let text = printed(&sandbox);
    assert!(
        text.starts_with("far wins on aggregate latency at 2 of 4 sweep points, and near at 1."),
        "{text}"
    );
    assert!(text.contains("far puts detect on dc."), "{text}");
}

#[test]
fn an_overloaded_placement_is_simulated_on_request() {
    let sets = ["application.sources.camera.rate=150/s", "run.simulate_overload=true"];
    // `rtr` and `best` have no placement for this load, and `cloud` has one that is overloaded.
    let (_, json) = run(
        CAMERA,
        &[sets[0], sets[1], "topology.nodes.dc.cpu=1000 MIPS", "compare=near,cloud,rtr,best"],
    );
    for row in 0..4 {
        assert_near(mean(&json, row, "throughput_per_s"), 100.0, 0.02);
        let run = &json["runs"][5 * row];
        assert!(run["status"] == "ok" && run["overloaded"].as_str().unwrap().contains("150/s"));
    }
    assert!(
        warnings(&json).contains("simulates its placement for 65% of it"),
        "{}",
        warnings(&json)
    );
    // Memory is no matter of load.
    let memory = ["application.operators.detect.memory=2 GB", "topology.nodes.box.memory=1 GB"];
    let (_, json) = run(CAMERA, &[sets, memory].concat());
    assert_eq!([0, 5].map(|at| &json["runs"][at]["status"]), ["ok", "infeasible"]);
}

#[test]
fn a_proof_about_a_misleading_estimate_says_so() {
    // The estimate is for the steady state, which so short a run is far from.
    let short = [
        "compare=best",
        "run.warmup=0 s",
        "run.duration=2 s",
        "application.operators.detect.on=box",
        "application.sources.camera.rate=99.5/s",
    ];
    let (sandbox, json) = run(CAMERA, &short);
    assert_eq!(json["runs"][0]["estimate"]["proven_optimal"], true);
    for text in [printed(&sandbox), warnings(&json), sandbox.read("out/report.html")] {
        assert!(text.contains("optimal on the estimate alone, which expects 2 s where"), "{text}");
    }
    // 99.1% are on time in the long run, but not in every short one.
    let close =
        ["application.sinks.alert.deadline=94.2 ms", "run.duration=20 s", "run.replications=10"];
    let (_, json) = run(CAMERA, &[&[short[0], short[3]], &close[..]].concat());
    assert!(warnings(&json).contains("a deadline that the simulation shows it to miss"));
    let (sandbox, json) = run(CAMERA, &["compare=best"]);
    assert!(
        printed(&sandbox).contains("its simulated latency is near that") && warnings(&json) == "[]"
    );
}

#[test]
fn latency_of_alone_keeps_the_weight_of_latency_beside_an_override() {
    let scenario = format!("objective.latency_of = 'sinks'\n{CAMERA}");
    let decides = |sets| run(&scenario, sets).1["verdicts"][0]["objective"].clone();
    assert_eq!(
        [decides(&[]), decides(&["objective.wan=1"])],
        ["sink_latency_s", "objective_score"]
    );
}

#[test]
fn cutting_off_a_rare_sink_is_no_way_to_win() {
    let scenario = include_str!("../faults/unfinished-wins.toml");
    let (_, json) = run(
        scenario,
        &["application.sources.b.rate=0.2/s", "events.slow={ at = '0 s', fail = ['up'] }"],
    );
    assert!(mean(&json, 0, "delivery_ratio") > 0.99);
    assert_eq!((winner(&json, 0), reason(&json)), ("good", "delivers only 0% to outb"));
}

#[test]
fn a_deadline_at_which_nothing_was_due_is_not_called_met() {
    let rare = "application.streams=['camera -> detect -> alert', { from = 'detect', to = 'log', probability = 1e-9 }]";
    let log = "application.sinks.log={ on = 'dc', deadline = '1 ms' }";
    let (sandbox, _) = run(CAMERA, &[rare, log, "application.sinks.alert.deadline=1 s"]);
    let text = printed(&sandbox);
    assert!(
        text.contains("No message was due at log") && !text.contains("every deadline"),
        "{text}"
    );
}

#[test]
fn a_proof_that_another_placer_beats_in_simulation_says_so() {
    // Two operators on one shared core never meet, though the estimate has them share it.
    let sets = [
        "application.streams=['cam -> detect -> track -> alert']",
        "application.operators.detect.cpu=15e6",
        "application.operators.track={ cpu = 15e6, service = 'constant' }",
        "placers.edge.on.track=box",
        "topology.nodes.box.scheduling=shared",
        "topology.links.up.latency=18 ms",
    ];
    let (_, json) = run(include_str!("../faults/best-is-worst.toml"), &sets);
    assert_eq!(winner(&json, 0), "edge");
    assert!(
        warnings(&json).contains("ranks it above edge, against the simulation"),
        "{}",
        warnings(&json)
    );
}
