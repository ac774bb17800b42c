//! What a paper takes: the columns and labels of `summary.tex`, and figures of a sweep.

use super::{QUICK, SMALL, entries, number, run, series, texts};
use crate::support::Sandbox;

const RATE: &str = "application.sources.camera.rate";
const SWEEP: &str = "[sweep]\n'application.sources.camera.rate' = ['50/s', '100/s']";
/// `cloud` misses this deadline, and `edge` meets it.
const BRIEF: [&str; 5] = [
    "--set=run.duration=2 s",
    "--set=application.sinks.lights.deadline=45 ms",
    "--compare=cloud,edge",
    "--set",
    QUICK,
];

/// The cells of each line of the table, without their LaTeX.
fn cells(sandbox: &Sandbox) -> Vec<Vec<String>> {
    let text = sandbox.read("out/summary.tex").replace(r"\multicolumn{2}{c}", "");
    let cell = |cell: &str| cell.trim().trim_matches(['{', '}']).to_string();
    let lines = text.lines().filter_map(|line| line.strip_suffix(r"\\"));
    lines.map(|line| line.split('&').map(cell).collect()).collect()
}

#[test]
fn the_table_takes_columns_and_labels_without_new_runs() {
    let (sandbox, json) = run(&[SMALL, SWEEP, "[figures]\nonly = ['latency-mean']"], &BRIEF);
    assert_eq!(cells(&sandbox)[0][..3], ["rate of camera", "placer", "mean"]);

    let columns = "summary_columns = ['latency_p99_s', 'latency_p99_s_change', 'lost', \
        'wan_bytes_per_s_change']";
    let figures = format!("[figures]\nonly = ['latency-mean']\n{columns}\nnames.'{RATE}' = 'r'");
    sandbox.write("s.toml", [SMALL, SWEEP, &figures].join("\n"));
    let journal = || std::fs::read(sandbox.path("out/journal/runs.jsonl")).unwrap();
    let before = journal();
    let again = sandbox.ok(&[&["run", "s.toml", "--out", "out"], &BRIEF[..]].concat());
    assert!(journal() == before, "{}", again.stderr);
    let table = cells(&sandbox);
    assert_eq!(table[0], ["r", "placer", "p99", "vs cloud", "lost", "WAN vs cloud"]);
    let p99 = entries(&json, "summary")[0]["metrics"]["latency_p99_s"]["mean"].as_f64().unwrap();
    assert!((table[2][2].parse::<f64>().unwrap() - 1e3 * p99).abs() < 0.051, "{table:?}");
    assert_eq!(table.len(), 2 + 4);
    assert!(texts(&sandbox.read("out/figures/latency-mean.svg")).contains(&"r (1/s)".into()));

    let label = format!("--set=figures.names.{RATE}=Load");
    sandbox.ok(&["report", "out", &label, "--set=figures.summary_columns=lost,dropped"]);
    assert_eq!(cells(&sandbox)[0], ["Load", "placer", "lost", "dropped"]);
    assert!(sandbox.read("out/summary.csv").starts_with(RATE));

    for (set, words) in [
        ("figures.summary_columns=latency_p99", "did you mean `latency_p99_s`?"),
        ("figures.summary_columns=[]", "this list of columns is empty"),
        ("figures.names.camera.rate=Load", RATE),
    ] {
        sandbox.refuses(&["report", "out", "--set", set], &[words]);
    }
}

#[test]
fn figures_mark_the_deadline_and_say_why_a_line_is_missing() {
    let figures = "[figures]\nonly = ['verdict', 'latency-p99', 'latency-mean']\n\
        latency-mean.y_range = ['0 ms', '40 ms']";
    let (sandbox, _) = run(&[SMALL, SWEEP, figures], &BRIEF);
    let level = &series(&sandbox, "latency-p99", "level: deadline of lights, 45 ms")[0];
    assert_eq!(number(level, "latency_p99_s"), Some(0.045));

    let words = |figure: &str| texts(&sandbox.read(&format!("out/figures/{figure}.svg")));
    assert!(words("verdict").contains(&"cloud (always passed over)".into()));
    let mean = words("latency-mean");
    assert!(mean.contains(&"edge".into()) && !mean.contains(&"cloud".into()), "{mean:?}");
    assert!(mean.contains(&"Outside the range shown: cloud.".into()), "{mean:?}");
    assert_eq!(series(&sandbox, "latency-mean", "cloud").len(), 2);
}
