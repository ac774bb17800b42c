//! Tests of `use = "command"`, with `sh` as the outside program, and of `best` and the gap.
#![cfg(unix)]

use serde_json::{Value, json};

use crate::support::Sandbox;

const SCENARIO: &str = r#"
compare = ["cloud", "mine"]
placers.mine = { use = "command", command = ["sh", "mine.sh"] }

[run]
duration = "4 s"
warmup = "1 s"
replications = 1

[topology]
nodes.pi = { tier = "edge", cpu = "1 MIPS" }
nodes.server = { tier = "cloud", cpu = "10 MIPS" }
links.wan = { between = ["pi", "server"], bandwidth = "8 Mbps", latency = "50 ms" }

[application]
streams = ["in -> work -> out"]
sources.in = { on = "pi", rate = "100/s", size = "1 kB" }
operators.work = { cpu = 2000 }
sinks.out = { on = "pi" }
"#;

const ANSWER: &str = r#"echo '{"type": "placement", "placement": {"work": "pi"}}'"#;
const RUN: [&str; 4] = ["run", "study/s.toml", "--allow-commands", "--no-figures"];

/// The scenario is in a folder below the working directory, where its command must run.
fn sandbox(script: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("study/s.toml", SCENARIO).write("study/mine.sh", script);
    sandbox
}

fn run_of<'a>(results: &'a Value, key: &str, name: &str) -> &'a Value {
    results["runs"].as_array().unwrap().iter().find(|run| run[key] == name).expect(name)
}

/// The reason why `mine` failed, alone.
fn failure(sandbox: &Sandbox, more: &[&str]) -> String {
    let ran = sandbox.run(&[&RUN[..], &["--json"], more].concat());
    assert_eq!(ran.code, Some(1), "{}", ran.stderr);
    let results = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(run_of(&results, "placer", "cloud")["status"], "ok");
    let mine = run_of(&results, "placer", "mine");
    assert_eq!(mine["status"], "failed");
    mine["reason"].as_str().unwrap().into()
}

#[test]
fn a_command_runs_only_when_allowed() {
    let sandbox = sandbox(&format!("touch ran; {ANSWER}"));
    for verb in ["run", "place"] {
        sandbox.refuses(&[verb, "study/s.toml"], &["sh mine.sh", "--allow-commands"]);
    }
    sandbox.ok(&["check", "study/s.toml"]);
    assert!(!sandbox.path("study/ran").exists());
}

#[test]
fn the_problem_has_the_runtime_and_what_streams_are_like() {
    let sandbox = sandbox(&format!(r#"read -r p; echo "$p" >problem; {ANSWER}"#));
    let sets = [
        "--set=runtime={use=flink, flush=10ms}",
        "--set=application.sources.in.keys=50",
        "--set=application.sources.in.burst={rate=300/s, mean_gap=3s, mean_length=1s}",
        "--set=application.operators.work={cpu=2000, wait=1ms, partition=key, aggregate={over=2s, every=1s}}",
    ];
    sandbox.ok(&[&["place", "study/s.toml", "--allow-commands"], &sets[..]].concat());
    let problem: Value = serde_json::from_str(&sandbox.read("study/problem")).unwrap();
    for (pointer, expected) in [
        ("/protocol", json!(1)),
        ("/runtime/use", json!("flink")),
        ("/runtime/flush_s", json!(0.01)),
        ("/sources/0/rate_per_s", json!(150.0)),
        ("/sources/0/keys", json!(50)),
        ("/sources/0/burst/rate_between_per_s", json!(100.0)),
        ("/operators/0/wait_s", json!(0.001)),
        ("/operators/0/partition", json!("key")),
        ("/operators/0/aggregate", json!({ "over_s": 2.0, "every_s": 1.0 })),
        ("/operators/0/join", Value::Null),
        ("/streams/0/chains", json!(false)),
        ("/streams/1/chains", json!(true)),
    ] {
        assert_eq!(problem.pointer(pointer), Some(&expected), "{pointer}");
    }
}

#[test]
fn a_command_converses_and_runs_again_once_it_is_edited() {
    let ask = r#"echo '{"type": "estimate", "placement": {"work": "pi"}}'"#;
    let sandbox =
        sandbox(&format!(r#"read -r p; {ask}; read -r e; echo "$e" >estimate; {ANSWER}"#));
    let results = sandbox.json(&RUN);
    let estimate: Value = serde_json::from_str(&sandbox.read("study/estimate")).unwrap();
    let mine = run_of(&results, "placer", "mine");
    assert_eq!(mine["placement"]["work"], "pi");
    assert_eq!(mine["estimate"]["aggregate_latency_s"], estimate["aggregate_latency_s"]);

    sandbox.write("study/mine.sh", ANSWER.replace("pi", "server"));
    assert_eq!(run_of(&sandbox.json(&RUN), "placer", "mine")["placement"]["work"], "server");
}

#[test]
fn no_shell_reads_the_arguments() {
    let sandbox = sandbox(&format!(r#"printf %s "$1" >argument; {ANSWER}"#));
    let set = r#"placers.mine.command=["sh", "mine.sh", "$HOME; *"]"#;
    sandbox.ok(&[&RUN[..], &["--set", set]].concat());
    assert_eq!(sandbox.read("study/argument"), "$HOME; *");
}

#[test]
fn a_command_and_best_can_plan() {
    let sandbox = sandbox(&format!(r#"read -r p; printf %s "$p" >problem; {ANSWER}"#));
    let plan = "[reconfigure]\nplanners = [\"mine\", \"best\"]\nat = \"2 s\"";
    sandbox.write("study/s.toml", format!("{SCENARIO}\n{plan}"));
    let results = sandbox.json(&[&RUN[..], &["--compare", "cloud"]].concat());
    for planner in ["mine", "best"] {
        let moved = &run_of(&results, "planner", planner)["reconfigurations"][0]["moved"];
        assert_eq!(*moved, json!({ "work": "pi" }), "{planner}");
    }
    let problem: Value = serde_json::from_str(&sandbox.read("study/problem")).unwrap();
    assert_eq!(problem["current"]["placement"], json!({ "work": "server" }));
}

#[test]
fn a_command_that_misbehaves_fails_its_own_run_with_the_reason_and_its_stderr() {
    let ask = r#"'{"type": "route", "from": "pi", "to": "pi"}'"#;
    for (script, words) in [
        ("exit 3", "exited with status 3"),
        ("kill -9 $$", "SIGKILL"),
        ("sleep 600 & exit 4", "exited with status 4"),
        ("exec >&-; sleep 600", "closed its stdout"),
        ("echo hello", "`hello`, which is not a JSON object"),
        ("printf '\\377\\n'", "not UTF-8"),
        ("yes", "`y`, which is not a JSON object"),
        ("cat /dev/zero", "a line of more than 16 MB"),
        (&format!("echo {ask}; echo '{{}}'"), "missing field `type`"),
        (&ANSWER.replace("pi", "moon"), "the node `moon`, which does not exist"),
    ] {
        let reason = failure(&sandbox(&format!("echo last words >&2; {script}")), &[]);
        assert!(reason.contains(words) && reason.ends_with("last words"), "{script}: {reason}");
    }
    let reason = failure(&sandbox("yes flood >&2"), &[]);
    assert!(reason.contains("64 MB to stderr") && reason.len() < 500, "{reason}");
    let reason = failure(&sandbox(&format!("yes {ask}")), &["--set", "placers.mine.timeout=0.3 s"]);
    assert!(reason.contains("no placement within 300 ms"), "{reason}");
    let reason = failure(&sandbox(""), &["--set", r#"placers.mine.command=["./missing"]"#]);
    assert!(reason.contains("`./missing` was not found"), "{reason}");
}

#[test]
fn a_command_and_its_children_are_stopped_whether_it_hangs_or_answers() {
    for ending in ["wait", ANSWER] {
        // Reading the named pipe ends only when every process that holds it open has ended.
        let sandbox = sandbox(&format!("exec 3>alive; sleep 600 & echo started >&3; {ending}"));
        let pipe = sandbox.path("study/alive");
        assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        let (tell, ended) = std::sync::mpsc::channel();
        std::thread::spawn(move || tell.send(std::fs::read_to_string(pipe).unwrap()));
        if ending == ANSWER {
            sandbox.ok(&RUN);
        } else {
            let reason = failure(&sandbox, &["--set", "placers.mine.timeout=2 s"]);
            assert!(reason.contains("no placement within 2 s"), "{reason}");
        }
        assert_eq!(ended.recv_timeout(std::time::Duration::from_secs(60)).unwrap(), "started\n");
    }
}

#[test]
fn on_the_icsoc_graphs_best_is_never_worse_and_is_proven_within_one_percent() {
    let mut proven = 0;
    for app in ["a", "b", "c", "d"].map(|app| format!("papers/icsoc-app-{app}")) {
        let compare = "cloud,lb,random,rtr,rtr+rp,best";
        let place = ["place", &app, "--set", "run.instances=5", "--compare", compare];
        let results = Sandbox::new().json(&place);
        let runs = results["runs"].as_array().unwrap();
        let field = |run: &Value, key: &str| run["estimate"][key].as_f64();
        for best in runs.iter().filter(|run| run["placer"] == "best") {
            let latency = field(best, "aggregate_latency_s").unwrap();
            for other in runs.iter().filter(|run| run["instance"] == best["instance"]) {
                assert!(
                    field(other, "aggregate_latency_s").is_none_or(|l| l * (1.0 + 1e-8) >= latency)
                );
                assert!(field(other, "lower_bound_s").is_none_or(|floor| floor <= latency));
            }
            proven += usize::from(latency <= 1.01 * field(best, "lower_bound_s").unwrap());
        }
    }
    assert!(proven >= 18, "{proven} of 20");
}

#[test]
fn a_planner_that_fails_is_not_called_infeasible() {
    let sandbox = sandbox("exit 3");
    let plan = ["--compare", "cloud", "--set", "reconfigure={ planners = [mine], at = 2 s }"];
    let ran = sandbox.run(&[&RUN[..], &plan].concat());
    assert!(ran.stdout.starts_with("Every run failed."), "{}", ran.stdout);
}
