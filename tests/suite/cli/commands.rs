//! Each command does its one job.

use super::sandbox;
use crate::support::Sandbox;

fn files(sandbox: &Sandbox) -> usize {
    std::fs::read_dir(sandbox.path("")).unwrap().count()
}

#[test]
fn run_writes_the_tables_the_figures_and_the_page() {
    let sandbox = sandbox("[figures]\nonly = ['latency-cdf', 'wan-traffic']\nformats = ['svg']");
    let ran = sandbox.ok(&["run", "s.toml"]);
    assert!(ran.stderr.contains("6 runs") && !ran.stderr.contains('\r'), "{}", ran.stderr);
    let figures = ["figures/latency-cdf.svg", "figures/wan-traffic.svg", "report.html"];
    for file in ["runs.csv", "summary.csv", "summary.tex"].iter().chain(&figures) {
        assert!(!sandbox.read(&format!("reports/s/{file}")).is_empty(), "{file}");
    }
    let report = sandbox.ok(&["report", "reports/s", "--out", "copy", "--quiet"]);
    assert_eq!((report.stdout, report.stderr), (ran.stdout, String::new()));
    assert_eq!(sandbox.read("copy/report.html"), sandbox.read("reports/s/report.html"));

    sandbox.ok(&["run", "s.toml", "--out", "bare", "--no-figures"]);
    assert!(figures.iter().all(|file| !sandbox.path(&format!("bare/{file}")).exists()));
}

#[test]
fn placer_names_take_any_case_and_spacing_and_the_seed_is_used() {
    let sandbox = sandbox("");
    let run = |flags: &[&str]| sandbox.json(&[&["run", "s.toml", "--no-figures"], flags].concat());
    let plain = run(&["--compare", "cloud,rtr+rp"]);
    assert_eq!(run(&["--compare", " Cloud , RTR + RP"]), plain);
    assert_eq!(
        run(&["--compare=cloud", "--compare=rtr+rp", "--engine=Calendar", "--fresh"]),
        plain
    );
    let seeded = run(&["--compare", "cloud,rtr+rp", "--seed", "9"]);
    assert_ne!(seeded["runs"], plain["runs"]);
    assert_eq!(seeded, run(&["--compare", "cloud,rtr+rp", "--set", "run.seed=9"]));
}

#[test]
fn report_joins_shards_and_fails_while_one_is_missing() {
    let sandbox = sandbox("");
    let whole = sandbox.ok(&["run", "s.toml", "--no-figures", "--set=run.instances=3"]).stdout;
    for (shard, out) in [("1/2", "a"), ("2/2", "b")] {
        sandbox.ok(&["run", "s.toml", "--set=run.instances=3", "--shard", shard, "--out", out]);
    }
    assert!(!sandbox.path("a/summary.csv").exists());
    let partial = sandbox.run(&["report", "a", "--no-figures"]);
    assert_eq!(partial.code, Some(1));
    assert!(partial.stderr.contains("2/2"), "{}", partial.stderr);
    assert_eq!(sandbox.ok(&["report", "a", "b", "--no-figures"]).stdout, whole);
}

#[test]
fn place_estimates_explains_and_draws_without_writing() {
    let sandbox = sandbox("");
    let place = ["place", "s.toml", "--compare=cloud,rtr"];
    let text = sandbox.ok(&[&place[..], &["--explain"]].concat()).stdout;
    let detect = text.lines().find(|line| line.starts_with("detect")).expect(&text);
    assert_eq!(detect.split_whitespace().collect::<Vec<_>>(), ["detect", "server", "gate"]);
    for words in ["2.50", "detect on gate: ", "not server: ", "not tiny: "] {
        assert!(text.contains(words), "{words}:\n{text}");
    }
    let json = sandbox.json(&[&place[..], &["--explain"]].concat());
    assert_eq!(json["runs"][1]["placement"]["detect"], "gate");
    assert_eq!(json["runs"][1]["explanations"][0]["operator"], "detect");
    let dot = sandbox.ok(&[&place[..], &["--dot"]].concat()).stdout;
    assert_eq!(dot.matches("digraph").count(), 2, "{dot}");
    assert_eq!(files(&sandbox), 1);
}

#[test]
fn check_shows_rates_loads_and_runs_without_writing() {
    let sandbox = sandbox("[sweep]\n'topology.links.uplink.latency' = ['10 ms', '20 ms']");
    let text = sandbox.ok(&["check", "s.toml"]).stdout;
    let detect = text.lines().find(|line| line.starts_with("detect")).expect(&text);
    let expected = ["detect", "operator", "100/s", "1", "kB", "0.2", "server", "200.0", "tiny"];
    assert_eq!(detect.split_whitespace().collect::<Vec<_>>(), expected);
    assert!(text.contains("12 runs (2 sweep points × 2 placers × 3 replications)"), "{text}");
    assert_eq!(files(&sandbox), 1);
}

#[test]
fn check_counts_the_application_as_written() {
    let scenario = crate::support::project("tests/released/0.1.0/replicas.toml");
    let text = Sandbox::new().ok(&["check", &scenario]).stdout.replace('\n', " ");
    let counts = "1 source, 2 operators with 5 replicas in all, 2 sinks, 4 streams, 2 paths.";
    assert!(text.contains(counts), "{text}");
}

#[test]
fn init_writes_every_listed_scenario_ready_to_run_and_never_overwrites() {
    let listed = Sandbox::new().ok(&["list", "scenarios"]).stdout;
    let names = listed.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let names: Vec<_> = names.filter(|name| !name.is_empty()).collect();
    assert!(names.contains(&"tandem") && names.contains(&"traffic-lights"), "{listed}");
    for name in names {
        let (sandbox, file) =
            (Sandbox::new(), format!("{}.toml", name.rsplit('/').next().unwrap()));
        sandbox.ok(&["init", name]);
        sandbox.ok(&["check", &file, "--set=run.instances=1"]);
        sandbox.write(&file, "mine");
        sandbox.refuses(&["init", name], &[&file]);
        assert_eq!(sandbox.read(&file), "mine");
    }
}

#[test]
fn list_schema_and_completions_print_what_editors_and_shells_need() {
    let sandbox = Sandbox::new();
    let list = sandbox.ok(&["list"]).stdout;
    for word in ["rtr+rp", "tdts-sarsa", "budget", "two-cloudlets", "traffic-lights"] {
        assert!(list.contains(word), "{word}");
    }
    assert!(list.lines().all(|line| line.chars().count() <= 100));
    let schema: serde_json::Value = serde_json::from_str(&sandbox.ok(&["schema"]).stdout).unwrap();
    assert!(schema["properties"]["compare"].is_object());
    for shell in ["bash", "zsh", "fish"] {
        assert!(sandbox.ok(&["completions", shell]).stdout.contains("no-figures"), "{shell}");
    }
}

#[test]
fn no_color_wins_over_forced_colour() {
    let sandbox = sandbox("");
    for args in [&["place", "s.toml"][..], &["check", "none.toml"], &["--help"], &["--nonsense"]] {
        let coloured = |no_color| {
            let mut command = sandbox.command(args);
            let output =
                command.env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color).output().unwrap();
            [output.stdout, output.stderr].concat().contains(&0x1b)
        };
        assert_eq!([coloured(""), coloured("1")], [true, false], "{args:?}");
    }
}

#[test]
fn the_manual_names_every_flag() {
    let sandbox = Sandbox::new();
    let manual =
        [include_str!("../../../docs/commands.md"), include_str!("../../../docs/slurm.md")]
            .concat();
    for command in ["run", "place", "check", "report", "submit"] {
        let help = sandbox.ok(&[command, "--help"]).stdout;
        let options = help.split("Examples:").next().unwrap().split([' ', '\n', ',']);
        for flag in options.filter(|word| word.starts_with("--")) {
            assert!(manual.contains(&format!("`{flag}")), "{command} {flag}");
        }
    }
}
