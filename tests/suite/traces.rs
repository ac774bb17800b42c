//! Traces as users bring them, through the command.

use crate::support::{Sandbox, project};

fn file(name: &str) -> String {
    project(&format!("tests/suite/faults/traces/{name}.csv"))
}

/// A minute of one source that follows `trace`, message for message.
fn scenario(trace: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "s.toml",
        format!(
            r#"topology = "two-cloudlets"
            compare = ["cloud"]
            run = {{ duration = "60 s", warmup = "0 s", replications = 1 }}
            [application]
            streams = ["meter -> parse -> store"]
            sources.meter = {{ on = "north-1", size = "100 B", arrivals = "periodic", trace = {trace} }}
            operators.parse = {{ cpu = 100 }}
            sinks.store = {{ on = "cloud-1" }}"#
        ),
    );
    sandbox
}

fn sent(sandbox: &Sandbox) -> f64 {
    sandbox.json(&["run", "s.toml", "--no-figures"])["runs"][0]["delivered"].as_f64().unwrap()
}

#[test]
fn each_file_sends_the_messages_that_it_holds() {
    for (name, keys, messages) in [
        ("numeric-heading", "column = 'Requests/s'", 10.0 + 20.0 + 58.0 * 30.0),
        ("leading-blanks", "time_scale = 0.16666666666666666, rate_scale = 6", 3960.0),
        ("mixed-prefix", "gaps = 'hold'", 30.0 * (820.0 + 1200.0)),
        ("inter-arrival", "holds = 'inter-arrival'", 30.0 * (10.0 + 2.0)),
        ("counter", "holds = 'totals'", 600.0),
        ("two-series", "unit = '/s', series = 'Series=north'", 600.0),
        ("two-series", "unit = '/s', series = 'Series=*'", 60.0 * 910.0),
        ("long-format", "series = 'site=*'", 30.0 * (910.0 + 820.0)),
        ("repeated-time", "repeats = 'mean'", 60.0),
        ("event-log", "holds = 'messages'", 3.0),
    ] {
        let sent = sent(&scenario(&format!("{{ file = '{}', {keys} }}", file(name))));
        assert!((sent - messages).abs() <= 1.0, "{name}: {sent}, not {messages}");
    }
}

#[test]
fn what_is_open_is_refused_with_the_option() {
    for (name, words) in [
        ("inter-arrival", "holds = \"inter-arrival\""),
        ("counter", "holds = \"totals\""),
        ("two-series", "series = \"Series=north\""),
        ("long-format", "series = \"site=*\""),
        ("repeated-time", "repeats = \"sum\""),
        ("event-log", "holds = \"messages\""),
        ("nan-first", "nan-first.csv:2"),
    ] {
        let sandbox = scenario(&format!("'{}'", file(name)));
        sandbox.refuses(&["check", "s.toml"], &[words]);
        sandbox.refuses(&["import", &file(name)], &[words]);
    }
}

#[test]
fn check_and_import_say_how_a_trace_was_understood_and_agree() {
    let line = "5 rows of running totals in `jobs_total`, over 60 s, with a mean of 10/s";
    let says = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ").contains(line);
    let direct = scenario(&format!("{{ file = '{}', holds = 'totals' }}", file("counter")));
    assert!(says(&direct.ok(&["check", "s.toml"]).stdout));
    let saved = scenario("'load.toml'");
    let import = saved.ok(&["import", &file("counter"), "--holds", "totals", "--out", "load.toml"]);
    assert!(says(&import.stderr), "{}", import.stderr);
    assert_eq!(sent(&saved), sent(&direct));

    saved.write("up.csv", "time,rssi,rx_kbps\n0,-70,8000\n2,-80,2000\n");
    let link = saved.ok(&["import", "up.csv"]);
    assert!(link.stderr.contains("bandwidths") && link.stdout.contains(r#"["2 s", "2 Mbps"]"#));
    saved.write("bad.csv", "time,uplink (Mbit/s)\n0,10\n10,NaN\n");
    saved.refuses(&["import", "bad.csv"], &["bad.csv:3"]);
    saved.refuses(&["import", "up.csv", "--unit", "kbps", "--cloud", "a"], &["`cloud`"]);
}

#[test]
fn a_load_that_no_run_feels_is_warned_of() {
    let sandbox = scenario("{ file = 'load.csv' }");
    sandbox.write("load.csv", "time,rate\n0,10\n300,20\n3600,30\n");
    let check = |sets: &[&str]| {
        let sets = sets.iter().flat_map(|set| ["--set", set]);
        sandbox.ok(&Vec::from_iter(["check", "s.toml"].into_iter().chain(sets)))
    };
    let sliver = "`application.sources.meter.trace` goes on for";
    assert!(check(&[]).stderr.contains(sliver), "{}", check(&[]).stderr);
    let faster = "application.sources.meter.trace.time_scale=0.02";
    let whole = check(&[faster]);
    assert_eq!(whole.stderr, "");
    assert!(whole.stdout.contains("load.csv (time_scale 0.02): 3 rows"), "{}", whole.stdout);
    for (set, words) in [
        (
            "sweep.application.sources.meter.rate=['1/s', '2/s']",
            "rate` is swept, but beside a trace",
        ),
        ("application.sources.meter.rate=1/s", "rate` is set, but beside a trace"),
        ("application.defaults.source.rate=1/s", "the trace's `rate_scale`"),
    ] {
        assert!(check(&[faster, set]).stderr.contains(words), "{set}");
    }
    let plain =
        sandbox.ok(&["check", "traffic-lights", "--set", "application.defaults.source.rate=1/s"]);
    assert!(!plain.stderr.contains("trace"), "{}", plain.stderr);
}

#[test]
fn the_options_of_a_trace_can_be_swept() {
    let sandbox = scenario(&format!("'{}'", file("long-format")));
    let sweep =
        "\n[sweep]\n'application.sources.meter.trace.series' = ['site=north', 'site=south']";
    sandbox.write("s.toml", sandbox.read("s.toml") + sweep);
    let runs = &sandbox.json(&["run", "s.toml", "--no-figures"])["runs"];
    for (point, messages) in [900.0, 51_000.0].into_iter().enumerate() {
        assert!((runs[point]["delivered"].as_f64().unwrap() - messages).abs() <= 1.0, "{runs}");
    }
}
