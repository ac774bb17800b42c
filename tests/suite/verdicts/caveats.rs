//! What the verdict and the notes add to the name of the winner.

use super::{CAMERA, mean, printed, run};

const BRIEF: &str = "run={ duration = '20 s', replications = 2 }";
/// A message every 20 ms, none of which waits.
const STEADY: [&str; 3] = [
    BRIEF,
    "application.sources.camera.arrivals=periodic",
    "application.operators.detect.service=constant",
];

#[track_caller]
fn says(sets: &[&str], words: &str) {
    let text = printed(&run(CAMERA, sets).0);
    assert!(text.contains(words), "{text}");
}

#[test]
fn an_overload_that_passes_is_given_with_its_length() {
    let surge = "events.e={ at = '5 s', for = '2 s', set = { 'application.sources.camera.rate' = '101/s' } }";
    let fault = "is overloaded for 2 s of 20 s, though not at the end: at 5 s, operator detect";
    says(&[BRIEF, surge, "compare=near"], &format!("But it {fault}"));
    let sweep = "sweep={ 'application.operators.detect.cpu' = [1e6, 1e7, 1.1e7] }";
    let sets = [BRIEF, surge, "compare=near", sweep];
    says(&sets, &format!("But at detect.cpu = 10000000 the winner {fault}"));
}

#[test]
fn a_rival_that_is_on_time_far_more_often_is_named() {
    // `far` sends less over the WAN, but its node is so slow that most messages are late.
    let sets = [
        BRIEF,
        "objective={ wan = 1 }",
        "application.operators.detect.size_ratio=2",
        "application.sinks.alert={ on = 'dc', deadline = '20.5 ms' }",
        "topology.links.up.latency=0.5 ms",
        "topology.nodes.dc.cpu=600 MIPS",
    ];
    let (sandbox, json) = run(CAMERA, &sets);
    let [far, near] = [0, 1].map(|row| 100.0 * mean(&json, row, "on_time_ratio"));
    assert!(json["verdicts"][0]["winner"]["placer"] == "far" && far > 10.0, "{far}");
    let text = printed(&sandbox);
    let rival = format!("near is on time more often than far, {near:.0}% against {far:.0}%.");
    assert!(text.contains(&rival), "{text}");
}

#[test]
fn a_failure_is_given_with_its_losses_and_the_recovery() {
    let with = |event: &'static str, compare| [&STEADY[..], &[event, compare]].concat();
    let cut = "events.cut={ at = '5 s', fail = ['up'], for = '4 s' }";
    // Four seconds of messages, and the two that were under way.
    let toll = "it loses 202 messages in a run and recovers in 4 s.";
    says(&with(cut, "compare=far"), &format!("With the failure at 5 s, {toll}"));
    says(&with(cut, "compare=near"), "it loses nothing, since it uses nothing that fails.");
    let for_good = "events.cut={ at = '5 s', fail = ['up'] }";
    says(&with(for_good, "compare=far"), "in a run and has not recovered by the end.");
    let sweep = "sweep={ 'events.cut.for' = ['4 s', '2 s'] }";
    let sets = [&with(cut, "compare=far")[..], &[sweep]].concat();
    says(&sets, &format!("the winner fares worst at cut.for = 4 s: {toll}"));
}

#[test]
fn prices_that_the_scenario_did_not_choose_are_named() {
    for (more, is_named) in [
        ("name=A", true),
        ("pricing=azure", false),
        ("topology.pricing=aws", false),
        ("compare=near", false),
    ] {
        let (sandbox, _) = run(CAMERA, &[BRIEF, more]);
        let note = "at Azure IoT Hub's prices; `pricing` sets others.";
        assert_eq!(printed(&sandbox).contains(note), is_named, "{more}");
        assert_eq!(sandbox.read("out/summary.tex").contains("Azure"), is_named, "{more}");
    }
}

#[test]
fn load_is_the_same_in_both_tables_when_the_busiest_varies() {
    // The link is 40% busy, and the operator from 10% to 70%.
    let sets = [
        "run={ duration = '20 s', instances = 6 }",
        "compare=far",
        "topology.links.up.bandwidth=1 Mbps",
        "application.operators.detect.cpu={ uniform = [20e6, 140e6] }",
    ];
    let (sandbox, json) = run(CAMERA, &sets);
    let load = 100.0 * mean(&json, 0, "max_utilisation");
    let of_commonest = 100.0 * json["summary"][0]["busiest"]["utilisation"].as_f64().unwrap();
    assert!((load - of_commonest).abs() > 1.0, "{load}");
    let full = sandbox.ok(&["report", "out", "--full"]).stdout;
    for text in [printed(&sandbox), full] {
        assert!(text.contains(&format!(" {load:.1} ")), "{text}");
    }
}
