//! What the results say when messages are held back.

use super::{CAMERA, assert_near, mean, number, of_resource, printed, rows, run, warnings};
use crate::support::Sandbox;

/// `work` has room for 250 messages a second on `box`, and for ten times that in `dc`. Messages are
/// large, so that Flink's buffers hold few of them.
const CROWDED: &str = r#"compare = ["near"]
placers.near = { use = "fixed", on = { parse = "box", work = "box" } }
placers.far = { use = "fixed", on = { parse = "box", work = "dc" } }
run = { duration = "100 s", warmup = "0 s", simulate_overload = true }

[application]
streams = ["feed -> parse -> work -> store"]
defaults.operator.service = "constant"
sources.feed = { on = "box", rate = "300/s", size = "20 kB", arrivals = "periodic" }
operators.parse = { time = "1 ms" }
operators.work = { cpu = 4_000_000 }
sinks.store = { on = "box" }

[topology]
nodes.box = { tier = "edge", cpu = "1000 MIPS", cores = 4 }
nodes.dc = { tier = "cloud", cpu = "10000 MIPS" }
links.up = { between = ["box", "dc"], bandwidth = "1 Gbps", latency = "2 ms" }
"#;

const QUEUES: &[&str] =
    &["application.operators.parse.queue=10", "application.operators.work.queue=10"];
const FLINK: &[&str] = &["runtime={ use = 'flink', chaining = false }"];
const CALM: &str = "application.sources.feed.rate=100/s";

/// The points of one line of a figure over time.
fn line(sandbox: &Sandbox, figure: &str, series: &str, y: &str) -> Vec<[f64; 2]> {
    let rows = rows(sandbox, &format!("figures/{figure}.csv"));
    let own = rows.iter().filter(|row| row["series"] == series);
    own.map(|row| ["time_s", y].map(|column| row[column].parse().unwrap())).collect()
}

#[test]
fn offered_300_with_room_for_250_nothing_is_lost_and_the_lag_grows() {
    for how in [QUEUES, FLINK] {
        let (sandbox, json) = run(CROWDED, how);
        let own = &json["runs"][0];
        assert_eq!([&own["dropped"], &own["lost"], &own["unfinished"]], [0; 3], "{how:?}");
        assert_eq!([number(own, "/delivered"), number(own, "/delivery_ratio")], [30_000.0, 1.0]);
        assert_near(number(own, "/throughput_per_s"), 250.0, 0.002);
        // A sixth of each second's messages stay behind, less the few that queues and buffers hold.
        assert_near(number(own, "/sources/feed/lag_s/final"), 100.0 / 6.0, 0.02);
        assert_near(number(own, "/sources/feed/lag_s/mean"), 50.0 / 6.0, 0.03);
        // `parse` works for 1 ms of every 4.
        assert_near(of_resource(&json, "parse", "blocked_share").as_f64().unwrap(), 0.75, 0.02);
        assert_eq!(of_resource(&json, "work", "blocked_share"), 0.0);
        assert!(of_resource(&json, "box", "blocked_share").is_null());

        let lags = line(&sandbox, "lag-over-time", "near (falls behind)", "lag_s");
        assert_eq!(lags.len(), 100);
        assert!(lags.iter().all(|[time, lag]| (lag - time / 6.0).abs() < 0.3), "{lags:?}");
        let blocked = line(&sandbox, "blocked-over-time", "near (falls behind)", "blocked_share");
        assert_near(blocked[50][1], 0.75, 0.02);

        let (text, warnings) = (printed(&sandbox), warnings(&json));
        assert!(text.contains("It falls behind: source feed lags by 16."), "{text}");
        assert!(warnings.contains("source feed falls behind"), "{warnings}");
        assert!(!warnings.contains("dropped") && !warnings.contains("run.warmup"), "{warnings}");
        assert!(sandbox.read("out/report.html").contains("id=\"blocked-over-time\""));
        // Nothing happened that a run could recover from.
        assert!(json["summary"][0]["metrics"].get("unrecovered").is_none());
    }
}

#[test]
fn the_files_agree_with_the_json_and_come_back_from_the_journal() {
    let (sandbox, json) = run(CROWDED, FLINK);
    let cell = |file, row: usize, column: &str| rows(&sandbox, file)[row][column].parse::<f64>();
    for (column, field) in [("lag_s", "mean"), ("lag_final_s", "final")] {
        let lag = Ok(number(&json, &format!("/runs/0/sources/feed/lag_s/{field}")));
        let found = ["sources.csv", "runs.csv", "summary.csv"].map(|file| cell(file, 0, column));
        assert!(found.iter().all(|found| *found == lag), "{found:?}");
    }
    let parse = rows(&sandbox, "resources.csv").iter().position(|row| row["name"] == "parse");
    let blocked = cell("resources.csv", parse.unwrap(), "blocked_share");
    assert_eq!(blocked, Ok(mean(&json, 0, "blocked_share")));
    assert_eq!(sandbox.json(&["report", "out"]), json);
    assert!(sandbox.ok(&["report", "out", "--full"]).stdout.contains("Backpressure"));
    assert!(sandbox.read("out/summary.tex").to_lowercase().contains("final lag"));
}

#[test]
fn a_study_without_backpressure_has_no_trace_of_it() {
    let (sandbox, json) = run(CAMERA, &["events.e={ at = '100 s', fail = ['dc'] }"]);
    for text in [json.to_string(), sandbox.read("out/journal/runs.jsonl")] {
        for word in ["lag_", "blocked_share", "unmatched", "\"sources\"", "unchanging"] {
            assert!(!text.contains(word), "{word}");
        }
    }
    assert!(!sandbox.path("out/sources.csv").exists());
    assert!(!sandbox.read("out/report.html").contains("lag-over-time"));
    let asked = sandbox.ok(&["report", "out", "--set=figures.only=['lag-over-time']"]);
    assert!(asked.stderr.contains("a `queue` that blocks"), "{}", asked.stderr);
}

#[test]
fn a_queue_that_drops_does_not_lag_and_is_pointed_to_its_key() {
    let drops = "application.operators.work.when_full=drop";
    let (sandbox, json) = run(CROWDED, &[QUEUES[1], drops]);
    assert_near(mean(&json, 0, "dropped"), 5000.0, 0.01);
    assert!(warnings(&json).contains("its `queue`") && !printed(&sandbox).contains("behind"));
}

#[test]
fn one_that_keeps_up_wins_and_has_its_line_beside_one_that_does_not() {
    let (sandbox, json) = run(CROWDED, &[FLINK, &["compare=near,far", "objective.wan=1"]].concat());
    assert_eq!(json["verdicts"][0]["winner"]["placer"], "far");
    assert!(printed(&sandbox).contains("It falls behind: source feed"), "{}", printed(&sandbox));
    let steady = line(&sandbox, "throughput-over-time", "far", "throughput_per_s");
    assert!(steady.len() == 100 && steady.iter().all(|[_, rate]| (rate - 300.0).abs() < 40.0));
}

#[test]
fn blocking_can_waste_so_much_that_a_source_falls_behind_without_an_overload() {
    // Two exponential servers with no room between them pass 2/3 of what each could: 167/s here.
    let sets = [
        "application.defaults.operator={ queue = 1 }",
        "application.operators.parse.time=4 ms",
        "application.sources.feed.rate=200/s",
        "compare=near",
    ];
    let (sandbox, json) = run(CROWDED, &sets);
    assert_near(mean(&json, 0, "throughput_per_s"), 250.0 * 2.0 / 3.0, 0.02);
    assert!(printed(&sandbox).contains("falls behind: source feed"), "{}", printed(&sandbox));
}

#[test]
fn a_sweep_shows_where_the_lag_begins() {
    let rates = "sweep={ 'application.sources.feed.rate' = ['100/s', '200/s', '300/s', '500/s'] }";
    let (sandbox, json) = run(CROWDED, &[FLINK, &[rates, "run.max_wait=1 s"]].concat());
    for (row, offered) in [100.0_f64, 200.0, 300.0, 500.0].into_iter().enumerate() {
        assert_near(mean(&json, row, "throughput_per_s"), offered.min(250.0), 0.005);
        let expected = 100.0 * (1.0 - 250.0 / offered).max(0.0);
        assert!((mean(&json, row, "lag_final_s") - expected).abs() < 0.3, "{offered}");
    }
    for figure in ["lag", "blocked"] {
        let rows = rows(&sandbox, &format!("figures/{figure}.csv"));
        // What is still held back when the wait ends was not lost.
        assert!(rows.len() == 4 && rows.iter().all(|row| row["series"] == "near (falls behind)"));
    }
    let text = printed(&sandbox);
    assert!(
        text.contains("But at feed.rate = 300/s the winner is overloaded at the end"),
        "{text}"
    );
    assert!(text.contains("Likewise at 1 more sweep point."), "{text}");
}

#[test]
fn a_surge_that_is_worked_off_is_a_peak_and_no_falling_behind() {
    let surge = "events.surge={ at = '10 s', for = '20 s', set = { 'application.sources.feed.rate' = '500/s' } }";
    let (sandbox, json) = run(CROWDED, &[QUEUES, &[CALM, surge]].concat());
    // The surge's last message is the 10,000th, and leaves after 40 s at 250/s.
    let lags = line(&sandbox, "lag-over-time", "near", "lag_s");
    assert_near(lags.iter().map(|point| point[1]).fold(0.0, f64::max), 20.0, 0.02);
    assert_eq!([mean(&json, 0, "lag_final_s"), mean(&json, 0, "dropped")], [0.0; 2]);
    let text = printed(&sandbox);
    assert!(text.contains("lag peaks at") && !text.contains("falls behind"), "{text}");
    assert!(text.contains("mean lag") && warnings(&json).contains("a source lags by up to"));
}

#[test]
fn a_planner_moves_the_bottleneck_and_the_lag_goes() {
    let sets = [
        CALM,
        "events.surge={ at = '10 s', set = { 'application.sources.feed.rate' = '300/s' } }",
        "application.operators.work.state=1 MB",
        "reconfigure={ planners = ['none', 'best'], at = '40 s' }",
    ];
    for how in [QUEUES, FLINK] {
        let (_, json) = run(CROWDED, &[how, &sets].concat());
        assert_near(mean(&json, 0, "lag_final_s"), 90.0 / 6.0, 0.03);
        assert_eq!(json["runs"][1]["reconfigurations"][0]["moved"]["work"], "dc", "{how:?}");
        assert!(mean(&json, 1, "lag_final_s") < 0.01, "{how:?}");
        assert_eq!(json["runs"][0]["delivered"], json["runs"][1]["delivered"]);
        assert_eq!(json["verdicts"][0]["winner"]["planner"], "best");
    }
}

#[test]
fn a_failure_loses_what_is_sent_meanwhile_and_holds_nothing_back() {
    let sets = [CALM, "compare=far", "events.cut={ at = '40 s', for = '20 s', fail = ['dc'] }"];
    for how in [QUEUES, FLINK] {
        let (_, json) = run(CROWDED, &[how, &sets].concat());
        assert_near(mean(&json, 0, "lost"), 2000.0, 0.02);
        assert_eq!(mean(&json, 0, "lost") + mean(&json, 0, "delivered"), 10_000.0);
        assert!(mean(&json, 0, "lag_s") < 0.01 && !warnings(&json).contains("behind"));
    }
}
