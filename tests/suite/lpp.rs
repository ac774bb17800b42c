//! LPP's training and placers from the command line, and the calibration of the BeagleBones.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde_json::Value;

use crate::support::{Sandbox, project};

const DATA: &str = "data/beaglebone_p90.csv";
/// Training that takes a moment.
const SMALL: [&str; 7] =
    ["train", "--max-chains", "2", "--experiments", "40", "--validation", "20"];

/// A chain on the boards, for a placer with the given options.
fn chain(options: &str) -> String {
    format!(
        r#"
        topology = "beaglebone-cluster"
        compare = ["own"]
        placers.own = {{ {options} }}
        run = {{ duration = "60 s", replications = 1 }}
        [application]
        streams = ["in -> a -> b -> c -> out"]
        sources.in = {{ on = "server", rate = "5/s", size = "64 B", arrivals = "periodic", jitter = 0.05 }}
        defaults.operator = {{ time = "15 ms", service = "constant" }}
        sinks.out = {{ on = "server" }}
        "#
    )
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

fn data() -> String {
    std::fs::read_to_string(project(DATA)).unwrap()
}

#[test]
#[ignore = "long; .ci/steps/long_tests.sh runs it"]
fn the_simulated_boards_are_within_a_median_12_percent_of_the_table() {
    let (sandbox, data) = (Sandbox::new(), data());
    let mut experiments: BTreeMap<&str, Vec<Vec<&str>>> = BTreeMap::new();
    for row in data.lines().skip(1).map(|line| line.split(',').collect::<Vec<_>>()) {
        experiments.entry(row[0]).or_default().push(row);
    }
    let mut errors: BTreeMap<usize, Vec<f64>> = BTreeMap::new();
    for (experiment, rows) in &experiments {
        let mut text = format!(
            "topology = 'beaglebone-cluster'\ncompare = ['lb']\n\
             run = {{ duration = '120 s', warmup = '5 s', replications = 1, seed = {experiment} }}\n\
             [application]\n"
        );
        let mut streams = Vec::new();
        for row in rows {
            let (chain, rate) = (row[1], row[3]);
            let source = "on = 'bbb-1', size = '64 B', arrivals = 'periodic', jitter = 0.05";
            writeln!(text, "sources.in{chain} = {{ rate = '{rate}/s', {source} }}").unwrap();
            writeln!(text, "sinks.out{chain} = {{ on = 'bbb-1' }}").unwrap();
            let mut stream = format!("in{chain}");
            for (index, time) in row[2].split(' ').enumerate() {
                let operator = format!("time = '{time} ms', service = 'constant', on = 'bbb-1'");
                writeln!(text, "operators.op{chain}-{index} = {{ {operator} }}").unwrap();
                write!(stream, " -> op{chain}-{index}").unwrap();
            }
            streams.push(format!("{stream} -> out{chain}"));
        }
        sandbox.write("board.toml", format!("{text}streams = {streams:?}\n"));
        let ran = sandbox.run(&["run", "board.toml", "--json", "--no-figures", "--fresh"]);
        let results: Value = serde_json::from_str(&ran.stdout).expect(&ran.stderr);
        for row in rows.iter().filter(|row| row[4] == "true") {
            let p90 = &results["runs"][0]["sinks"][format!("out{}", row[1])]["latency_s"]["p90"];
            // A board that is overloaded here, and so not simulated, counts as wrong.
            let ratio =
                p90.as_f64().unwrap_or(f64::INFINITY) * 1e3 / row[5].parse::<f64>().unwrap();
            errors.entry(rows.len()).or_default().push((ratio - 1.0).abs());
        }
    }
    let median = |name: &str, mut errors: Vec<f64>| {
        errors.sort_by(f64::total_cmp);
        let overloaded = errors.iter().filter(|error| error.is_infinite()).count();
        let (rows, median) = (errors.len(), errors[errors.len() / 2]);
        println!(
            "{name}: {rows} rows, {overloaded} overloaded, median error {:.1}%",
            100.0 * median
        );
        median
    };
    for (chains, errors) in &errors {
        median(&format!("k = {chains}"), errors.clone());
    }
    assert!(median("all", errors.into_values().flatten().collect()) <= 0.12);
}

#[test]
#[ignore = "long; .ci/steps/long_tests.sh runs it"]
fn training_regenerates_a_shipped_predictor_and_is_accurate() {
    let sandbox = Sandbox::new();
    let report = sandbox.json(&["train", "--out", "again.json"]);
    for model in report["models"].as_array().unwrap() {
        assert!(number(&model["validation"]["classifier_accuracy"]) >= 0.94, "{model}");
        assert!(number(&model["validation"]["regressor_r2"]) >= 0.92, "{model}");
    }
    let shipped = std::fs::read_to_string(project("predictors/shared-1-periodic-constant.json"));
    let graphs = &report["graphs"]["validation"];
    assert!(number(&graphs["classifier_accuracy"]) >= 0.94, "{graphs}");
    assert!(number(&graphs["regressor_median_error"]) <= 0.05, "{graphs}");
    assert!(
        shipped.unwrap() == sandbox.read("again.json"),
        "the engine or the training has changed: run predictors/regenerate.sh"
    );
}

#[test]
fn a_trained_predictor_is_the_same_on_any_threads_and_places() {
    let sandbox = Sandbox::new();
    sandbox.ok(&[&SMALL[..], &["--jobs", "1", "--out", "one.json"]].concat());
    let ran = sandbox.ok(&[&SMALL[..], &["--jobs", "3", "--out", "three"]].concat());
    assert!(ran.stdout.contains("classifier accuracy"));
    assert_eq!(sandbox.read("one.json"), sandbox.read("three/predictor.json"));
    assert_eq!(sandbox.read("three/accuracy.csv").lines().count(), 3);
    assert_eq!(sandbox.read("three/accuracy-graphs.csv").lines().count(), 2);
    for figure in ["learning-curve-classifier", "learning-curve-regressor", "predicted-observed"] {
        assert!(sandbox.read(&format!("three/figures/{figure}.svg")).contains("k = 2"));
    }
    sandbox.write("chain.toml", chain("use = 'lpp', predictor = 'one.json'"));
    let run = &sandbox.json(&["run", "chain.toml", "--no-figures"])["runs"][0];
    // Three operators of 15 + 4.5 ms on one board, and 10 ms each way.
    assert!((number(&run["makespan_s"]) - 0.0785).abs() < 0.001, "{run}");
    assert!((number(&run["estimate"]["predicted_makespan_s"]) - 0.0785).abs() < 0.003, "{run}");
}

#[test]
fn a_predictor_in_format_1_predicts_what_it_did_before_format_2() {
    let sandbox = Sandbox::new();
    let stored = std::fs::read(project("tests/stored/format-1/predictor.json")).unwrap();
    sandbox.write("chain.toml", chain("use = 'lpp', predictor = 'old.json'"));
    let run = &sandbox.write("old.json", stored).json(&["place", "chain.toml"])["runs"][0];
    assert!((number(&run["estimate"]["predicted_makespan_s"]) - 0.078_560_577_262_5).abs() < 1e-12);
}

#[test]
fn on_the_papers_graphs_lpp_has_the_lowest_error_and_no_more_than_the_published() {
    let few = ["--set=run.instances=25", "--set=run.duration=60s", "--no-figures"];
    let results = Sandbox::new().json(&[&["run", "papers/lpp"], &few[..]].concat());
    let [lpp, sum, constant] = ["lpp", "lpp-sum", "lpp-const"].map(|placer| {
        let runs = results["runs"].as_array().unwrap().iter().filter(|run| run["placer"] == placer);
        let error = |run: &Value| {
            (number(&run["estimate"]["predicted_makespan_s"]) - number(&run["makespan_s"])).abs()
        };
        runs.map(error).sum::<f64>() / 25.0
    });
    assert!(lpp <= 0.0098 && lpp < sum && sum < constant, "{lpp}, {sum}, {constant}");
}

#[test]
fn a_predictor_learns_from_measurements_and_keeps_to_their_times() {
    let sandbox = Sandbox::new();
    let data = data().replace(',', ";").replace('.', ",").replace(";5 5 20;", ";4,5 5,500 20;");
    sandbox.write("boards.csv", data.replace('\n', "\r\n"));
    let report = sandbox.json(&["train", "--data", "boards.csv", "--out", "boards.json"]);
    assert_eq!(report["models"].as_array().unwrap().len(), 4);
    assert!(report["graphs"].is_null() && sandbox.read("boards.json").contains("\"format\":1"));
    assert!(number(&report["models"][3]["validation"]["regressor_r2"]) > 0.8, "{report}");
    sandbox.write("chain.toml", chain("use = 'lpp-chain', predictor = 'boards.json'"));
    let ran = sandbox.ok(&["run", "chain.toml", "--no-figures", "--json"]);
    let run = &serde_json::from_str::<Value>(&ran.stdout).unwrap()["runs"][0];
    let ratio = number(&run["estimate"]["predicted_makespan_s"]) / number(&run["makespan_s"]);
    assert!((ratio - 1.0).abs() < 0.1, "{run}");
    let quick = ["place", "chain.toml", "--set", "application.defaults.operator.time=0.01 ms"];
    assert!(sandbox.ok(&quick).stderr.contains("used the estimate"));
    // The one row with a lone operator is among those kept back for validation.
    let lone = chain("use = 'lpp', predictor = 'boards.json'").replace("a -> b -> c", "a");
    let ran =
        sandbox.write("lone.toml", lone.replace("15 ms", "20 ms")).ok(&["place", "lone.toml"]);
    assert!(!ran.stderr.contains("used the estimate"), "{}", ran.stderr);
}

#[test]
fn damaged_and_mismatched_predictors_are_refused() {
    let sandbox = Sandbox::new();
    let good = std::fs::read_to_string(project("predictors/shared-1-periodic-constant.json"));
    let good = good.unwrap();
    sandbox.write("chain.toml", chain("use = 'lpp', predictor = 'own.json'"));
    sandbox.refuses(&["run", "chain.toml"], &["own.json"]);
    for (text, words) in [
        (good[..good.len() / 2].to_string(), "is damaged"),
        (good.replace("\"format\":2", "\"format\":\"2\""), "string \"2\", expected u64 at line 1"),
        ("{}".into(), "is no predictor file"),
        (good.replace("\"format\":2", "\"format\":3"), "has format 3"),
        (good.replace("\"format\":2", "\"format\":1"), "needs `format` 2"),
        (good.replace("\"kept_share\"", "\"share\""), "inputs for `graphs`"),
        (good.replacen("null,", "", 1), "one for each of 7 inputs"),
        (good.replace("\"model\":{\"chains\":4", "\"model\":{\"chains\":3"), "checksum"),
        (good.replace("\"load\"", "\"rate\""), "does not match"),
        (good.replacen("\"bias\":[", "\"bias\":[1,", 1), "not as long"),
        (good.replacen("\"chains\":2", "\"chains\":1", 1), "rising order"),
        (good.replacen(",0.1", ",0.2", 1), "checksum"),
    ] {
        sandbox.write("own.json", text).refuses(&["run", "chain.toml"], &["own.json", words]);
    }
    sandbox.write("own.json", good);
    sandbox.refuses(&["run", "chain.toml", "--set", "placers.own.max_chains=5"], &["k = 4"]);
    let two_cores = ["run", "chain.toml", "--set", "topology.sites.bbb.cores=2"];
    sandbox.refuses(&two_cores, &["trained for shared 1-core", "--cores 2"]);
    // A study that the predictor suits in part goes on, and only the other runs fail.
    let sweep = "sweep.topology.sites.bbb.cores=[2, 1]";
    let ran = sandbox.run(&["place", "chain.toml", "--set", sweep]);
    assert!(ran.code == Some(1) && ran.stderr.contains("1 of 2"), "{}", ran.stderr);
}

#[test]
fn under_a_varying_overhead_the_predictor_that_the_warning_asks_for_is_used() {
    let sandbox = Sandbox::new();
    let overhead = ["topology.sites.bbb.overhead=5ms", "topology.sites.bbb.overhead_cv=0.4"];
    let place = ["place", "chain.toml", "--set", overhead[0], "--set", overhead[1]];
    let said = sandbox.write("chain.toml", chain("use = 'lpp'")).run(&place).stderr;
    assert!(said.contains("lognormal") && said.contains("0.1`"), "{said}");

    sandbox.write("chain.toml", chain("use = 'lpp', predictor = 'own.json'"));
    sandbox.json(&[&SMALL[..], &["--out", "own.json"]].concat());
    sandbox.refuses(&place, &["does not match", "--cv 0.1"]);
    sandbox.json(&[&SMALL[..], &["--out", "own.json", "--service=lognormal", "--cv=0.1"]].concat());
    let ran = sandbox.run(&place);
    assert!(ran.code == Some(0) && !ran.stderr.contains("lognormal"), "{}", ran.stderr);
}

#[test]
fn a_validation_without_samples_has_no_scores() {
    let few = "train --max-chains 1 --max-operators 1 --experiments 30 --validation 1 --seed 16";
    let ran = Sandbox::new().run(&few.split(' ').chain(["--out", "t.json"]).collect::<Vec<_>>());
    let row = ran.stdout.lines().find(|line| line.starts_with("graphs")).expect(&ran.stderr);
    assert_eq!(row.matches('–').count(), 4, "{row}");
}

#[test]
fn bad_training_input_is_refused() {
    let (sandbox, data) = (Sandbox::new(), data());
    let head = |lines| data.lines().take(lines).collect::<Vec<_>>().join("\n");
    let commas = data.replace(',', ";").replace('.', ",");
    for (text, words) in [
        (head(9), "too little training data"),
        (data.replace("true", "false"), "0 of the 10 feasible"),
        (data.replace("rate_per_s", "speed"), "rate_per_s"),
        (data.replace("2,1,5 5 20,15", "2,1,5 five 20,15"), "own.csv:3"),
        (data.replace("15,true,42.5", "15,true,"), "p90_ms"),
        (data.replace("15,true,42.5", "-15,true,42.5"), "rate_per_s"),
        (data.replace("31,2,", "31,1,"), "twice"),
        (data.replace("2,1,5 5 20,15", "2,1,\"1,500\",15"), "`1,500` in `operator_times_ms`"),
        (data.replace("2,1,5 5 20,15", "2,1,\"5,10\",15"), "ambiguous"),
        (commas.replace("2;1;5 5 20;15", "2;1;1.500;15"), "ambiguous"),
        (data.replace("15,true,42.5", "15,true,0.0425"), "operators alone take 30"),
    ] {
        sandbox.write("own.csv", text).refuses(&["train", "--data", "own.csv"], &[words]);
    }
    sandbox.refuses(&["train", "--experiments", "5"], &["too little", "--experiments"]);
    sandbox.refuses(&["train", "--data", "own.csv", "--cores", "2"], &["--data"]);
    sandbox.refuses(&["train", "--cv", "2"], &["lognormal"]);
    sandbox.write("mine.json", "{}").refuses(&["train", "--out", "mine.json"], &["in the way"]);
    sandbox.write("own.csv", head(41));
    let ran = sandbox.ok(&["train", "--data", "own.csv", "--no-figures"]);
    assert!(ran.stderr.contains("k = 2 has 5 of the 20 experiments"), "{}", ran.stderr);
}

#[test]
fn lpp_chain_names_what_makes_a_graph_no_chain() {
    let sandbox = Sandbox::new();
    sandbox.write("fork.toml", chain("use = 'lpp-chain'").replace("out\"]", "out\", \"a -> c\"]"));
    for command in ["check", "place", "run"] {
        let words = ["fork.toml:", "needs a single chain", "a has 2 outputs"];
        sandbox.refuses(&[command, "fork.toml"], &words);
    }
}

#[test]
fn a_study_and_a_training_leave_each_others_folders_alone() {
    let sandbox = Sandbox::new();
    let small = ["--max-chains=1", "--experiments=40", "--validation=5", "--no-figures"];
    sandbox.ok(&[&["train", "--out=trained"], &small[..]].concat());
    sandbox.refuses(&["run", "tandem", "--out=trained"], &["holds a trained predictor"]);
    assert!(sandbox.path("trained/predictor.json").exists());
    sandbox.ok(&["run", "traffic-lights", "--compare=cloud", "--shard=1/2", "--out=begun"]);
    sandbox.refuses(&[&["train", "--out=begun"], &small[..]].concat(), &["a study's results"]);
}
