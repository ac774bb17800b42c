//! The figures and the HTML page, as `run` and `report` write them.

mod fronts;
mod paper;
mod planners;
mod recovery;
mod scaling;
mod sweeps;

use std::collections::BTreeMap;

use serde_json::Value;

use crate::support::Sandbox;

const AWKWARD: &str = include_str!("awkward.toml");
const SMALL: &str = include_str!("small.toml");
const SWEEP: &str = include_str!("sweep.toml");
const EVENTS: &str = include_str!("events.toml");
/// Leaves out the formats that take longest.
const QUICK: &str = "figures.formats=[\"svg\", \"csv\"]";

type Row = BTreeMap<String, String>;

/// Runs the parts as one scenario into `out`, and gives what `--json` printed.
fn run(parts: &[&str], flags: &[&str]) -> (Sandbox, Value) {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", parts.join("\n"));
    let json = sandbox.json(&[&["run", "s.toml", "--out", "out"], flags].concat());
    (sandbox, json)
}

/// The rows of one series in a figure's CSV.
fn series(sandbox: &Sandbox, figure: &str, label: &str) -> Vec<Row> {
    let text = sandbox.read(&format!("out/figures/{figure}.csv"));
    let rows =
        csv::Reader::from_reader(text.as_bytes()).into_deserialize::<Row>().map(Result::unwrap);
    let own =
        |row: &Row| row["series"] == label || row["series"].starts_with(&format!("{label} ("));
    let rows: Vec<_> = rows.filter(own).collect();
    assert!(!rows.is_empty(), "{figure} lacks {label}:\n{text}");
    rows
}

fn number(row: &Row, column: &str) -> Option<f64> {
    row[column].parse().ok()
}

fn texts(svg: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(svg).unwrap();
    let texts = document.descendants().filter(|node| node.has_tag_name("text"));
    texts.map(|node| node.text().unwrap_or_default().into()).collect()
}

fn entries<'a>(json: &'a Value, key: &str) -> &'a [Value] {
    json[key].as_array().unwrap()
}

#[test]
fn bars_are_the_means_and_intervals_of_the_records() {
    let (sandbox, json) = run(&[SMALL], &["--set", QUICK]);
    for summary in entries(&json, "summary") {
        let placer = summary["placer"].as_str().unwrap();
        let runs: Vec<_> =
            entries(&json, "runs").iter().filter(|run| run["placer"] == placer).collect();
        for (figure, metric) in [
            ("wan-traffic", "wan_bytes_per_s"),
            ("cost", "cost_usd_per_month"),
            ("makespan", "makespan_s"),
            ("aggregate-latency", "aggregate_latency_s"),
        ] {
            let (row, statistic) =
                (&series(&sandbox, figure, placer)[0], &summary["metrics"][metric]);
            let mean = runs.iter().map(|run| run[metric].as_f64().unwrap()).sum::<f64>() / 3.0;
            assert!(
                (number(row, metric).unwrap() - mean).abs() <= mean * 1e-12,
                "{figure} {placer}"
            );
            assert_eq!(number(row, "ci95_low"), statistic["ci95"][0].as_f64());
            assert_eq!(number(row, "ci95_high"), statistic["ci95"][1].as_f64());
        }
        let parts = series(&sandbox, "latency-split", placer);
        let total: f64 = parts.iter().map(|row| number(row, "latency_mean_s").unwrap()).sum();
        let mean = summary["metrics"]["latency_mean_s"]["mean"].as_f64().unwrap();
        assert!(
            parts.len() == 4 && (total / mean - 1.0).abs() < 0.02,
            "{placer}: {total} of {mean}"
        );
    }
}

#[test]
fn drawn_bars_are_as_long_as_their_numbers() {
    let (sandbox, json) = run(&[SMALL], &["--set", QUICK]);
    let svg = sandbox.read("out/figures/aggregate-latency.svg");
    let document = roxmltree::Document::parse(&svg).unwrap();
    let bars = document
        .descendants()
        .filter(|n| n.has_tag_name("polygon") && n.attribute("fill") != Some("#FFFFFF"));
    let lengths = bars.map(|bar| {
        let corners = bar.attribute("points").unwrap().split_whitespace();
        let xs: Vec<f64> =
            corners.map(|corner| corner.split(',').next().unwrap().parse().unwrap()).collect();
        xs[1] - xs[0]
    });
    let means = entries(&json, "summary")
        .iter()
        .map(|s| s["metrics"]["aggregate_latency_s"]["mean"].as_f64().unwrap());
    let scales: Vec<_> = lengths.zip(means).map(|(length, mean)| length / mean).collect();
    assert_eq!(scales.len(), 5);
    assert!(scales.iter().all(|scale| (scale / scales[0] - 1.0).abs() < 0.003), "{scales:?}");
}

#[test]
fn the_cdf_and_the_tail_pass_through_the_recorded_quantiles() {
    let (sandbox, json) = run(&[SMALL], &["--set", QUICK, "--set", "run.replications=1"]);
    for run in entries(&json, "runs") {
        let placer = run["placer"].as_str().unwrap();
        let (cdf, tail) =
            (series(&sandbox, "latency-cdf", placer), series(&sandbox, "latency-tail", placer));
        let level = |rows: &[Row], column, latency: f64| {
            number(
                rows.iter().rfind(|row| number(row, "latency_s").unwrap() <= latency).unwrap(),
                column,
            )
            .unwrap()
        };
        for (key, share) in [("p50", 0.5), ("p90", 0.9), ("p99", 0.99)] {
            let latency = run["latency_s"][key].as_f64().unwrap();
            assert!(level(&cdf, "fraction", latency) >= share - 0.005, "{placer} {key}");
            assert!(level(&cdf, "fraction", latency * 0.9999) < share, "{placer} {key}");
            assert!(
                level(&tail, "fraction_slower", latency * 0.9999) > 1.0 - share - 1e-12,
                "{placer} {key}"
            );
        }
        assert_eq!(number(cdf.last().unwrap(), "fraction"), Some(1.0));
    }
}

#[test]
fn the_cdf_of_sinks_has_a_step_at_each_sink_of_each_instance() {
    let flags = ["--set", QUICK, "--set", "run.replications=1", "--set", "run.instances=2"];
    let (sandbox, json) = run(&[SMALL, "[figures]\ncdf = 'sinks'"], &flags);
    let runs = entries(&json, "runs").iter().filter(|run| run["placer"] == "cloud");
    let sinks = runs.flat_map(|run| run["sinks"].as_object().unwrap().values());
    let mut means: Vec<_> = sinks.map(|sink| sink["latency_s"]["mean"].as_f64().unwrap()).collect();
    means.sort_by(f64::total_cmp);
    let steps = series(&sandbox, "latency-cdf", "cloud");
    let steps = steps[1..]
        .iter()
        .map(|row| (number(row, "latency_s").unwrap(), number(row, "fraction").unwrap()));
    assert!(steps.eq(means.into_iter().zip([0.25, 0.5, 0.75, 1.0])));
}

#[test]
fn a_sweep_plots_each_summary_and_leaves_infeasible_points_out() {
    let (sandbox, json) = run(&[SMALL, SWEEP], &["--set", QUICK, "--set", "run.duration=2 s"]);
    let (rate, delay) = ("application.sources.camera.rate", "topology.links.north-cloud.latency");
    for summary in entries(&json, "summary") {
        let milliseconds = (summary["params"][delay].as_f64().unwrap() * 1e3).round();
        let rows = series(&sandbox, "wan-traffic", summary["placer"].as_str().unwrap());
        let here = |row: &&Row| {
            number(row, rate) == summary["params"][rate].as_f64()
                && row["panel"].ends_with(&format!("= {milliseconds} ms"))
        };
        let mean = summary["metrics"]["wan_bytes_per_s"]["mean"].as_f64();
        assert_eq!(number(rows.iter().find(here).unwrap(), "wan_bytes_per_s"), mean);
    }
    // 350/s of 16,000 instructions are more than a board's 4.744 MIPS.
    assert!(
        texts(&sandbox.read("out/figures/wan-traffic.svg"))
            .contains(&"edge (9/36 infeasible)".into())
    );
    assert_eq!(sandbox.read("out/figures/latency-map.csv").lines().count(), 1 + 5 * 12);
    assert!(sandbox.path("out/figures/latency-cdf.svg").exists());
}

#[test]
fn a_changing_run_is_plotted_over_time_with_its_events() {
    let (sandbox, json) = run(&[SMALL, EVENTS], &["--set", QUICK, "--compare", "cloud"]);
    let mean = |rows: Vec<Row>| {
        rows.iter().map(|row| number(row, "wan_bytes_per_s").unwrap()).sum::<f64>()
            / rows.len() as f64
    };
    let recorded = json["summary"][1]["metrics"]["wan_bytes_per_s"]["mean"].as_f64().unwrap();
    assert!(
        (mean(series(&sandbox, "wan-over-time", "cloud → mcts-uct")) / recorded - 1.0).abs() < 1e-6
    );
    assert_eq!(
        number(&series(&sandbox, "latency-over-time", "event: rush <&>")[0], "time_s"),
        Some(4.0)
    );
    let radar = &series(&sandbox, "radar", "cloud → mcts-uct")[0];
    assert_eq!(
        number(radar, "downtime_s"),
        json["summary"][1]["metrics"]["downtime_s"]["mean"].as_f64()
    );
    let costs: Vec<_> = series(&sandbox, "search-progress", "cloud → mcts-uct")
        .iter()
        .map(|row| number(row, "relative_cost"))
        .collect();
    assert!(costs.is_sorted_by(|a, b| a >= b) && costs[costs.len() - 1] < Some(1.0));
}

#[test]
fn losing_messages_is_no_way_to_the_lowest_latency() {
    let sandbox = Sandbox::new();
    let flags = ["--out", "out", "--set", QUICK, "--set", "run.replications=3"];
    let json = sandbox.json(&[&["run", "edge-outage"], &flags[..]].concat());
    let mean = |row: usize, metric: &str| {
        json["summary"][row]["metrics"][metric]["mean"].as_f64().unwrap()
    };
    // Without a planner half the messages are lost, and the rest are the fastest of all.
    assert!((1..4).all(|row| mean(0, "aggregate_latency_s") < mean(row, "aggregate_latency_s")));
    let page = sandbox.read("out/report.html");
    let winner = json["verdicts"][0]["winner"]["planner"].as_str().unwrap();
    assert!(winner != "none" && page.contains(&format!("id=\"outcome\">Planner {winner} wins")));
    assert!(page.contains("Passed over: planner none delivers only 50%."));
    let order = ["id=\"outcome\"", "<svg", "<table"].map(|mark| page.find(mark).unwrap());
    assert!(order.is_sorted(), "the page opens with the verdict and its figure");
    let rows = series(&sandbox, "loss-over-time", "rtr+rp");
    assert_eq!(rows[0]["series"], "rtr+rp (delivers 50%)");
    let rates: f64 = rows.iter().map(|row| number(row, "lost_or_dropped_per_s").unwrap()).sum();
    // Each of the 100 intervals lasts 2 s.
    assert!((2.0 * rates / mean(0, "lost") - 1.0).abs() < 1e-6);
}

#[test]
fn stacked_bars_refuse_a_log_scale() {
    let (sandbox, _) = run(&[SMALL], &["--set", QUICK, "--set", "run.duration=2 s"]);
    let before = sandbox.read("out/figures/latency-split.svg");
    let ran = sandbox.ok(&["report", "out", "--set", "figures.latency-split.x_scale=log"]);
    assert!(ran.stderr.contains("latency-split.x_scale is ignored"), "{}", ran.stderr);
    assert_eq!(sandbox.read("out/figures/latency-split.svg"), before);
}

#[test]
fn names_stay_text_in_every_format() {
    let (sandbox, _) = run(&[AWKWARD], &["--set", QUICK, "--set", "figures.size=page"]);
    let markup = "<i>a&b</i> \"Ré\" 5%_x";
    for figure in ["latency-cdf", "wan-traffic"] {
        let texts = texts(&sandbox.read(&format!("out/figures/{figure}.svg")));
        assert!(texts.contains(&markup.into()) && texts.contains(&"=1+1".into()), "{texts:?}");
        series(&sandbox, figure, markup);
        series(&sandbox, figure, "'=1+1");
    }
    assert!(texts(&sandbox.read("out/figures/placement-markup.svg")).contains(&"<b>&'é\"".into()));
    assert!(sandbox.read("out/figures/placement-markup.csv").contains("\n'=SUM(A1)_%,depot,"));
    let page = sandbox.read("out/report.html");
    assert!(["<script", "<i>", "<b>"].iter().all(|tag| !page.contains(tag)));
    assert!(page.contains("<h3>&lt;i&gt;a&amp;b&lt;/i&gt; &quot;Ré&quot; 5%_x</h3>"));
    let latex = sandbox.read("out/summary.tex");
    assert!(
        latex.contains("a\\&b") && latex.contains("5\\%\\_x") && !latex.contains("<i>"),
        "{latex}"
    );
}

#[test]
fn report_redraws_with_other_settings() {
    let (sandbox, _) = run(&[SMALL, "[figures]\nonly = ['latency-cdf']"], &[]);
    let (pdf, png) = ("out/figures/latency-cdf.pdf", "out/figures/latency-cdf.png");
    let bytes = |file| std::fs::read(sandbox.path(file)).unwrap();
    let before = [bytes(pdf), bytes(png)];
    assert!(
        before[0].starts_with(b"%PDF-1.5") && before[0].windows(9).any(|word| word == b"FontFile2")
    );
    // A column of 240 pt at 300 dots per inch.
    assert_eq!(before[1][16..20], 1000_u32.to_be_bytes());
    assert_eq!(std::fs::read_dir(sandbox.path("out/figures")).unwrap().count(), 4);
    sandbox.ok(&["report", "out"]);
    assert!(before == [bytes(pdf), bytes(png)], "the same results gave other bytes");

    let settings = [
        "figures.only=['latency-cdf', 'pareto']",
        "figures.size=page",
        "figures.names.lb=Taneja",
        "figures.names.rtr=東京",
        "figures.latency-cdf.x_label=Delay",
        "figures.latency-cdf.x_scale=log",
        "figures.latency-cdf.x_range=['1 ms', '1 s']",
        "figures.latency-cdf.y_range=['1 kB', '2 kB']",
    ];
    let flags = settings.iter().flat_map(|setting| ["--set", setting]);
    let ran = sandbox.ok(&["report", "out"].into_iter().chain(flags).collect::<Vec<_>>());
    assert!(ran.stderr.contains("font lacks `東`"), "{}", ran.stderr);
    let svg = sandbox.read("out/figures/latency-cdf.svg");
    assert!(svg.contains("width=\"504pt\""));
    assert!(
        ["Taneja", "Delay (ms)", "10", "1000"]
            .iter()
            .all(|&text| texts(&svg).contains(&text.into()))
    );
    assert!(
        ran.stderr.contains("pareto is not drawn") && ran.stderr.contains("y_range is ignored"),
        "{}",
        ran.stderr
    );
}
