//! What is shown and stored of checkpoints and standbys.

use super::{QUICK, entries, number, run, series};
use crate::support::Sandbox;

const OUTAGE: &str = include_str!("outage.toml");
const PROTECTIONS: &str = r#"
[sweep.protection]
"recovery.checkpoints" = [false, true, false]
"application.operators.alarm.standby" = [false, false, true]"#;
const STANDBY: &str = "--set=application.operators.alarm.standby=true";

fn outage() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", OUTAGE);
    sandbox
}

/// Without the line breaks of a terminal.
fn unwrapped(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

#[test]
fn protections_share_their_figures_and_the_verdict_names_the_one_that_is_enough() {
    let (sandbox, json) = run(&[OUTAGE, PROTECTIONS], &["--set", QUICK]);
    let peaks = |figure, column| {
        ["no protection", "checkpoints", "standby"].map(|label| {
            let rows = series(&sandbox, figure, label);
            assert!(!rows[0].contains_key("panel"), "{figure}");
            rows.iter().filter_map(|row| number(row, column)).reduce(f64::max).unwrap()
        })
    };
    assert_eq!(peaks("replicas-over-time", "mean_replicas"), [1.0, 1.0, 2.0]);
    let [none, checkpoints, standby] = peaks("lag-over-time", "lag_s");
    assert!(none == 0.0 && checkpoints > 10.0 && standby == 0.0, "{checkpoints}");
    let [none, checkpoints, standby] = peaks("latency-over-time", "latency_mean_s");
    assert!(none < standby && standby < 2.0 && checkpoints > 5.0, "{standby}, {checkpoints}");
    let picture = sandbox.read("out/figures/placement-standby.csv");
    assert!(picture.contains("\"alarm; alarm#standby\"\n"), "{picture}");
    assert!(picture.contains("\nalarm#standby,dc,dc,\n"), "{picture}");
    assert!(entries(&json, "summary").iter().all(|own| own["metrics"]["replayed"].is_object()));

    let ran = sandbox.ok(&["report", "out"]);
    let said = unwrapped(&ran.stdout);
    assert!(said.starts_with("Every deadline is met only with a standby."), "{said}");
    assert!(said.contains("loses nothing, catches up in "), "{said}");
    assert!(!ran.stderr.contains("backpressure"), "{}", ran.stderr);
}

#[test]
fn a_sweep_of_the_interval_trades_traffic_against_catching_up() {
    let sweep = "[sweep]\n'recovery.checkpoint_every' = ['2 s', '20 s', '5 s']";
    let (sandbox, json) = run(&[OUTAGE, sweep], &["--set", QUICK]);
    let rows = series(&sandbox, "checkpoint-trade-off", "rtr+rp");
    let columns = ["checkpoint_bytes_per_s", "catch_up_s"];
    let drawn = Vec::from_iter(rows.iter().map(|row| columns.map(|name| number(row, name))));
    let means =
        |at: usize| columns.map(|name| json["summary"][at]["metrics"][name]["mean"].as_f64());
    assert_eq!(drawn, [1, 2, 0].map(means));
    assert!(drawn[0][0] < drawn[2][0] && drawn[0][1] > drawn[2][1], "{drawn:?}");

    let said = unwrapped(&sandbox.ok(&["report", "out", "--full"]).stdout);
    assert!(said.contains("Checkpoints every 2 s take "), "{said}");
    for text in [said, sandbox.read("out/summary.tex")] {
        assert!(text.contains("catch-up") && text.contains("replayed"), "{text}");
        assert!(!text.contains("replicas"), "they are the same in all rows: {text}");
    }
}

#[test]
fn a_point_without_any_protection_still_has_its_replicas_in_the_table() {
    let sandbox = outage();
    let sweep = "--set=sweep.application.operators.alarm.standby=[false, true]";
    let table = sandbox.ok(&["run", "s.toml", "--set=recovery={}", sweep, "--no-figures"]).stdout;
    let row = |name| table.lines().find(|line| line.starts_with(name)).unwrap();
    assert!(row("no protection").contains(" 1.00") && row("standby").contains(" 2.00"), "{table}");
}

#[test]
fn a_standby_returns_from_a_saved_placement_and_from_dot() {
    let sandbox = outage();
    let placed = sandbox.json(&["place", "s.toml", STANDBY, "--save=p.toml"]);
    let placement = &placed["runs"][0]["placement"];
    assert_eq!(placement["alarm#standby"], "dc");
    let fixed = "--set=placers.x={ use = 'fixed', file = 'p.toml' }";
    let again = sandbox.json(&["place", "s.toml", STANDBY, fixed, "--compare=x"]);
    assert_eq!(&again["runs"][0]["placement"], placement);

    sandbox.write("p.dot", sandbox.ok(&["place", "s.toml", STANDBY, "--dot"]).stdout);
    let rest = OUTAGE.split_once("[application]").unwrap().0;
    sandbox.write("dot.toml", format!("application = 'p.dot'\n{rest}"));
    assert_eq!(&sandbox.json(&["place", "dot.toml"])["runs"][0]["placement"], placement);
}

#[test]
fn check_says_what_protects_the_application() {
    let said = unwrapped(&outage().ok(&["check", "s.toml", STANDBY]).stdout);
    for part in [
        "alarm#standby standby",
        "1 source, 1 operator, 1 sink, 2 streams",
        "Recovery: a failure is detected after 1 s; checkpoints go to dc every 10 s; a standby \
         protects alarm.",
    ] {
        assert!(said.contains(part), "{said}");
    }
}

#[test]
fn flink_gets_no_standby_and_is_told_the_settings_for_checkpoints() {
    let (sandbox, export) = (outage(), ["export", "s.toml", "--to=flink", "--out=out"]);
    let emulate = ["emulate", "s.toml", "--set=events={}", "--flink-home=flink"];
    for command in [export, emulate] {
        let words = ["Flink has no standbys", "alarm.standby"];
        sandbox.refuses(&[&command[..], &[STANDBY]].concat(), &words);
    }
    sandbox.refuses(&emulate, &["cannot run checkpoints", "--set recovery.checkpoints=false"]);
    let without = [&emulate[..], &["--set", "recovery.checkpoints=false"]].concat();
    sandbox.refuses(&without, &["holds no Flink"]);

    sandbox.ok(&export);
    let page = sandbox.read("out/README.md");
    assert!(page.contains("execution.checkpointing.interval to 10000 ms"), "{page}");
    assert!(page.contains("heartbeat.timeout to 1000 ms"), "{page}");
}
