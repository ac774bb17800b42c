//! The rules of shared file systems and of Windows, tried on this system.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use crate::cli::sandbox;
use crate::support::{Sandbox, files_under};

const RUN: [&str; 4] = ["run", "s.toml", "--out=out", "--no-figures"];
const REPORT: [&str; 3] = ["report", "out", "--no-figures"];
/// The least that draws a figure.
const FEW_FIGURES: [&str; 2] =
    ["--set=figures.only=['placement']", "--set=figures.formats=['svg']"];

fn with<'a>(command: &[&'a str], more: &[&'a str]) -> Vec<&'a str> {
    [command, more].concat()
}

fn edited(sandbox: &Sandbox) -> Vec<String> {
    let entries = fs::read_dir(sandbox.path("out")).unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| name.contains("edited")).collect()
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod under_other_rules {
    use std::process::Command;
    use std::sync::LazyLock;

    use super::*;
    use crate::support::{Ran, project};

    static LIBRARY: LazyLock<String> = LazyLock::new(|| {
        let library = format!("{}/platforms.so", env!("CARGO_TARGET_TMPDIR"));
        let source = project("tests/suite/platforms.c");
        let built = Command::new("cc").args(["-shared", "-fPIC", "-o", &library, &source]).status();
        assert!(built.unwrap().success());
        library
    });

    /// Runs under Windows' rules for locks, and under a rule of `platforms.c` that is named.
    fn run(sandbox: &Sandbox, rule: Option<(&str, &str)>, args: &[&str]) -> Ran {
        sandbox.command(args).env("LD_PRELOAD", &*LIBRARY).envs(rule).output().unwrap().into()
    }

    fn assert_fails(ran: &Ran, words: &[&str]) {
        assert_eq!(ran.code, Some(1), "{}", ran.stderr);
        assert!(words.iter().all(|word| ran.stderr.contains(word)), "{words:?}: {}", ran.stderr);
    }

    #[test]
    fn every_lock_is_one_that_windows_grants_and_none_bars_a_read() {
        let sandbox = sandbox("");
        for command in [&with(&RUN, &["--shard=1/2"])[..], &RUN, &RUN, &REPORT] {
            let ran = run(&sandbox, None, command);
            assert!(ran.code == Some(0) && !ran.stderr.contains("refused"), "{}", ran.stderr);
        }
    }

    #[test]
    fn a_study_resumes_without_locks() {
        let sandbox = sandbox("");
        let again = [(); 2].map(|()| run(&sandbox, Some(("NO_LOCKS", "")), &RUN));
        assert!(again[1].stderr.contains("6 runs (6 reused)"), "{}", again[1].stderr);
    }

    #[test]
    fn a_file_in_a_viewer_is_named_and_costs_no_other() {
        let (sandbox, other) = (sandbox(""), with(&RUN, &["--seed=2"]));
        sandbox.ok(&["run", "s.toml", "--out=expected", "--no-figures", "--seed=2"]);
        let is_new = |file| {
            sandbox.read(&format!("out/{file}")) == sandbox.read(&format!("expected/{file}"))
        };
        for file in ["runs.csv", "timings.json", "scenario.resolved.toml"] {
            sandbox.ok(&RUN);
            let fresh = with(&other, &["--fresh", "--messages=messages.csv"]);
            let ran = run(&sandbox, Some(("IN_VIEWER", file)), &fresh);
            assert_fails(&ran, &[&format!("out/{file}"), "close it", "edgeplace report out"]);
            assert!(is_new("summary.csv") && is_new("summary.tex"), "{file}");
            fs::remove_file(sandbox.path("messages.csv")).unwrap();
            // It is still known as ours, and as unedited.
            sandbox.ok(&other);
            assert!(is_new("runs.csv") && is_new("scenario.resolved.toml"));
            assert_eq!(edited(&sandbox), [""; 0]);
        }
    }

    #[test]
    fn other_commands_also_write_all_but_the_file_in_a_viewer() {
        let sandbox = sandbox("");
        let capacity = ["capacity", "s.toml", "--compare=near", "--set=figures.formats=['csv']"];
        let export = ["export", "s.toml", "--to=flink"];
        for (command, out, first, later) in [
            (&capacity[..], "search", "capacity.json", "capacity.csv"),
            (&export, "flink", "README.md", "edgeplace/Placement.java"),
            (&export, "flink", "Placement.java", "README.md"),
        ] {
            let (command, later) = (with(command, &["--out", out]), format!("{out}/{later}"));
            sandbox.ok(&command);
            fs::remove_file(sandbox.path(&later)).unwrap();
            assert_fails(&run(&sandbox, Some(("IN_VIEWER", first)), &command), &[first]);
            assert!(sandbox.path(&later).exists(), "{later}");
        }
    }

    #[test]
    fn a_quota_that_shows_only_when_a_file_is_stored_fails_the_command() {
        let sandbox = sandbox("");
        for flags in [&[][..], &["--shard=1/2", "--fresh"]] {
            let ran = run(&sandbox, Some(("OVER_QUOTA", ".jsonl")), &with(&RUN, flags));
            assert_fails(&ran, &["cannot write out/journal/", "uota"]);
        }
        sandbox.ok(&RUN);
        let before = sandbox.read("out/runs.csv");
        let other = with(&RUN, &["--seed=2"]);
        let ran = run(&sandbox, Some(("OVER_QUOTA", "out/.edgeplace-partial")), &other);
        assert_fails(&ran, &["out/runs.csv", "free some space"]);
        assert_eq!(sandbox.read("out/runs.csv"), before);
    }

    #[test]
    fn a_single_file_over_the_quota_leaves_the_old_one() {
        let (sandbox, quota) = (sandbox(""), Some(("OVER_QUOTA", "/own/")));
        for (command, file) in [
            (vec!["place", "s.toml", "--save=own/p.toml"], "own/p.toml"),
            (with(&RUN, &["--messages=own/m.csv"]), "own/m.csv"),
        ] {
            sandbox.ok(&command);
            let before = sandbox.read(file);
            assert_fails(&run(&sandbox, quota, &with(&command, &["--compare=near"])), &[file]);
            assert!(sandbox.read(file) == before, "{file}");
        }
        assert_fails(&run(&sandbox, Some(("OVER_QUOTA", "")), &["init", "tandem"]), &["tandem"]);
        sandbox.ok(&["init", "tandem"]);
    }
}

/// Version 0.1.0 locks the journal file, and later ones a file beside it.
#[test]
fn a_run_waits_for_a_process_of_any_version() {
    let sandbox = sandbox("");
    sandbox.ok(&RUN);
    for file in ["out/journal/runs.jsonl", "out/journal/runs.lock"] {
        let (other, before) =
            (File::open(sandbox.path(file)).unwrap(), sandbox.read("out/runs.csv"));
        other.lock().unwrap();
        let seed = file.len().to_string();
        let mut command = sandbox.command(&with(&RUN, &["--seed", &seed]));
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut said = BufReader::new(child.stderr.take().unwrap()).lines();
        assert!(said.any(|line| line.unwrap().contains("waiting for another")), "{file}");
        assert_eq!(sandbox.read("out/runs.csv"), before);
        other.unlock().unwrap();
        assert!(child.wait().unwrap().success());
        assert_ne!(sandbox.read("out/runs.csv"), before);
    }
}

#[test]
fn a_report_spares_what_a_shard_on_another_node_is_writing() {
    let sandbox = sandbox("");
    sandbox.ok(&with(&RUN, &["--shard=1/1"]));
    let [live, old] = ["live", "old"].map(|end| format!("out/journal/.edgeplace-partial-{end}"));
    sandbox.write(&live, "half").write(&old, "half");
    let file = File::options().write(true).open(sandbox.path(&old)).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(2 * 3600)).unwrap();
    drop(file);
    sandbox.ok(&REPORT);
    assert!(sandbox.path(&live).exists() && !sandbox.path(&old).exists());

    // Without a common lock, one node's entry may overwrite another's.
    let list = sandbox.read("out/journal/files.txt");
    let others = Vec::from_iter(list.lines().filter(|line| !line.contains("timings-shard")));
    assert_eq!(others.len() + 1, list.lines().count());
    sandbox.write("out/journal/files.txt", others.join("\n"));
    sandbox.ok(&with(&RUN, &["--shard=1/1", "--fresh"]));
}

#[test]
fn a_folder_with_the_line_ends_and_marks_of_windows_opens_as_it_was() {
    let conversions: [fn(&str) -> String; 2] = [
        |text| text.replace('\n', "\r\n"),
        // A last line without its end gets a carriage return too.
        |text| {
            let last = if text.ends_with('\n') { "" } else { "\r" };
            format!("\u{feff}{}{last}", text.replace('\n', "\r\n"))
        },
    ];
    for convert in conversions {
        let sandbox = sandbox("");
        let drawn = with(&RUN[..3], &FEW_FIGURES);
        let expected = sandbox.json(&drawn);
        let convert_all = || {
            let (out, kinds) = (sandbox.path("out"), "csv tex toml json jsonl txt html svg");
            for file in kinds.split(' ').flat_map(|kind| files_under(out.to_str().unwrap(), kind)) {
                let text = fs::read_to_string(&file).unwrap();
                if !text.contains('\r') {
                    fs::write(&file, convert(&text)).unwrap();
                }
            }
        };
        convert_all();
        assert_eq!(sandbox.json(&["report", "out"]), expected);
        convert_all();
        assert!(sandbox.ok(&drawn).stderr.contains("6 runs (6 reused)"));
        convert_all();
        sandbox.write("out/summary.csv", "mine\r\n");
        sandbox.ok(&with(&RUN, &["--seed=2"]));
        assert_eq!(edited(&sandbox), ["summary.edited-1.csv"]);
        assert!(!sandbox.path("out/figures").exists(), "the old figures were taken for edited");
    }
}

#[test]
fn a_file_with_the_name_of_a_figure_is_refused_before_the_work() {
    let sandbox = sandbox("");
    let protections = "--set=sweep={'application.operators.detect.standby'=[false,true]}";
    for (file, flags) in [
        ("placement-near.svg", &[][..]),
        ("pareto-cost.pdf", &[]),
        ("placement-cloud-near.csv", &["--set=reconfigure={planners=['near'],every='5 s'}"]),
        ("placement-near-standby.png", &[protections]),
    ] {
        let path = format!("out/figures/{file}");
        sandbox.write(&path, "mine").refuses(&with(&RUN[..3], flags), &[file, "move it"]);
        sandbox.refuses(&with(&["submit", "s.toml", "--out=out", "--dry-run"], flags), &[file]);
        assert!(!sandbox.path("out/journal").exists());
        fs::remove_file(sandbox.path(&path)).unwrap();
    }
    sandbox.write("own/figures/predicted-observed.svg", "mine");
    sandbox.refuses(&["train", "--out=own"], &["predicted-observed.svg is in the way"]);

    sandbox.write("out/figures/placement-sketch.svg", "mine");
    sandbox.write("out/figures/placement-near.png", "mine").ok(&with(&RUN[..3], &FEW_FIGURES));
}

#[test]
fn a_file_that_comes_in_the_way_later_costs_only_its_own_figure() {
    let (sandbox, mine) = (sandbox(""), "out/figures/placement-cloud.svg");
    sandbox.ok(&with(&RUN, &FEW_FIGURES));
    let ran = sandbox.write(mine, "mine").run(&["report", "out"]);
    assert_eq!((ran.code, sandbox.read(mine).as_str()), (Some(1), "mine"));
    assert!(ran.stderr.contains(mine) && ran.stderr.contains("move"), "{}", ran.stderr);
    assert!(sandbox.read("out/figures/placement-near.svg").contains("detect"));
    assert!(sandbox.read("out/report.html").contains("detect"));
    fs::remove_file(sandbox.path(mine)).unwrap();
    sandbox.ok(&["report", "out"]);
    assert!(sandbox.read(mine).contains("detect"));
}
