//! Scenario files as the commands meet them.

use serde_json::Value;

use crate::support::Sandbox;

const SCENARIO: &str = r#"
topology = "net/lab.toml"
compare = ["cloud", "rtr+rp"]

[run]
duration = "2 s"
warmup = "100 ms"

[application]
streams = ["caméra -> detect -> lights"]
sources."caméra" = { on = "edge", rate = "1000/s", size = "1 kB" }
operators.detect = { cpu = 800 }
sinks.lights = { on = "pi" }
"#;

const TOPOLOGY: &str = r#"
nodes.pi = { tier = "edge", cpu = "4 MIPS" }
nodes.server = { tier = "cloud", cpu = "300 MIPS" }
links.wan = { between = ["pi", "server"], bandwidth = "100 Mbps", latency = "10 ms" }
"#;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("study/s.toml", SCENARIO).write("study/net/lab.toml", TOPOLOGY);
    sandbox
}

fn cloud_latency(results: &Value) -> f64 {
    results["runs"][0]["estimate"]["aggregate_latency_s"].as_f64().unwrap()
}

#[test]
fn set_reaches_into_a_topology_file() {
    let sandbox = sandbox();
    let near = sandbox.json(&["place", "study/s.toml"]);
    let far = sandbox.json(&["place", "study/s.toml", "--set", "topology.links.wan.latency=60ms"]);
    assert!((cloud_latency(&far) - cloud_latency(&near) - 2.0 * 0.05).abs() < 1e-9);
}

#[test]
fn files_as_people_save_and_type_them_give_the_same_result() {
    let sandbox = sandbox();
    let clean = sandbox.ok(&["place", "study/s.toml", "--json"]).stdout;
    let typed = SCENARIO.replace("1000/s", "1,000 / S").replace("\"rtr+rp", "\" RTR + RP");
    let typed =
        typed.replace("\"edge", "\"Edge").replace("net/lab", "net\\\\lab").replace('\n', "\r\n");
    let utf16: Vec<_> =
        format!("\u{feff}{typed}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let topology =
        TOPOLOGY.replace("10 ms", "10ms").replace("\"cloud", "\"CLOUD").replace("Mbps", "mbps");
    sandbox.write("study/s.toml", utf16).write("study/net/lab.toml", format!("\u{feff}{topology}"));
    assert_eq!(sandbox.ok(&["place", "study/s.toml", "--json"]).stdout, clean);
}

#[test]
fn bad_input_names_its_file_and_line_and_nothing_is_written() {
    let sandbox = sandbox();
    let run = ["run", "study/s.toml"];
    for (old, new, words) in [
        ("-> lights", "-> lights -> detect", ["s.toml:10", "cycle: detect → lights → detect"]),
        ("\"pi\"", "\"pie\"", ["s.toml:13", "did you mean `pi`?"]),
        ("\"1 kB\"", "1000", ["s.toml:11", "\"1000 B\""]),
        ("1000/s", "-5/s", ["s.toml:11", "cannot be negative"]),
        ("lab.toml", "lap.toml", ["s.toml:2", "lab.toml`?"]),
    ] {
        sandbox.write("study/s.toml", SCENARIO.replace(old, new)).refuses(&run, &words);
    }
    sandbox
        .write("study/s.toml", SCENARIO)
        .write("study/net/lab.toml", TOPOLOGY.replace("Mbps", "mb/s"));
    sandbox.refuses(&run, &["lab.toml:4", "topology.links.wan.bandwidth", "ambiguous"]);
    sandbox.refuses(&["run", "study/net/lab.toml"], &["not a scenario"]);
    sandbox.refuses(&["run", "tandm"], &["did you mean `tandem`?"]);
}

#[test]
fn a_file_that_includes_itself_is_refused() {
    let sandbox = sandbox();
    let run = ["run", "study/s.toml"];
    sandbox.write("study/net/lab.toml", "file = '../s.toml'").refuses(&run, &["includes itself"]);
    sandbox.write("study/s.toml", SCENARIO.replace("net/lab.toml", "./s.toml"));
    sandbox.refuses(&run, &["includes itself"]);
}

#[test]
fn the_limit_on_messages_follows_its_flag() {
    // 2.1 s at 1,000 messages a second, through three vertices.
    let sandbox = sandbox();
    let run = |limit| ["run", "study/s.toml", "--no-figures", "--max-messages", limit];
    sandbox.refuses(&run("6000"), &["6300 messages", "--max-messages"]);
    sandbox.ok(&run("6400"));
}

#[test]
fn a_trace_file_drives_a_source_and_its_options_can_be_swept() {
    let sandbox = sandbox();
    let sweep = "[sweep]\n'application.sources.caméra.trace.rate_scale' = [1, 2]";
    let scenario =
        SCENARIO.replace("rate = \"1000/s\"", "arrivals = 'periodic', trace = 'load.csv'");
    sandbox.write("study/s.toml", format!("{scenario}{sweep}"));
    sandbox.write("study/load.csv", "time,rate\n0,100\n1,400\n");
    let results = sandbox.json(&["run", "study/s.toml", "--no-figures", "--compare", "cloud"]);
    let delivered = [0, 1].map(|run| results["runs"][run]["delivered"].as_i64().unwrap());
    assert!((delivered[0] - 500).abs() <= 2 && (delivered[1] - 1000).abs() <= 2, "{delivered:?}");
}

#[test]
fn a_request_and_its_reply_run_once_the_asking_operator_is_split_as_advised() {
    let cyclic = r#"
        compare = ["cloud"]
        [application]
        streams = ["in -> app -> model -> app", "app -> out"]
        sources.in = { on = "phone", rate = "10/s", size = "100 B" }
        defaults.operator = { time = "1 ms", on = "phone" }
        operators.model = { on = "dc" }
        sinks.out = { on = "phone" }
        [topology]
        nodes.phone = { tier = "edge", cpu = "1000 MIPS" }
        nodes.dc = { tier = "cloud", cpu = "1000 MIPS" }
        links.up = { between = ["phone", "dc"], bandwidth = "1 Gbps", latency = "20 ms" }"#;
    let (sandbox, advised) = (Sandbox::new(), "app-send -> model -> app-receive");
    sandbox.write("s.toml", cyclic).refuses(&["place", "s.toml"], &["split `app`", advised]);
    let split = format!("--set=application.streams='in -> {advised} -> out'");
    // Three services of 1 ms, and 20 ms each way.
    assert!((cloud_latency(&sandbox.json(&["place", "s.toml", &split])) - 0.043).abs() < 1e-4);
}
