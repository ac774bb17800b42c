//! `edgeplace submit`, against a stand-in for `sbatch`. `.ci/steps/slurm.sh` tries the real one.
#![cfg(unix)]

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::cli::sandbox;
use crate::support::{Ran, Sandbox};

/// Logs its arguments, and runs the script at once: from another folder, once for each task. It
/// leaves out the task `$SKIP` and the job `$CANCEL`, and runs the task `$REQUEUE` again.
const SBATCH: &str = r#"#!/bin/sh
script=$(cat)
printf '%s\n' "$@" >>sbatch.log
env | grep ^SBATCH_ >>sbatch.log
tasks=1 job=42
for argument; do
    case $argument in
        --array=1-*) tasks=${argument#*1-} job=41 ;;
        --partition=none) echo 'sbatch: error: invalid partition' >&2; echo 7; exit 1 ;;
        --partition=mute) exit ;;
    esac
done
printf "${ANSWER:-%s\n}" "$job"
[ "$job" != "$CANCEL" ] || exit 0
for task in $(seq "${tasks%\%*}") $REQUEUE; do
    [ "$job$task" = "41$SKIP" ] || (cd bin; SLURM_ARRAY_TASK_ID=$task sh -c "$script") >>jobs.log 2>&1
done
"#;

const SCENARIO: &str = "it's \"my\" $HOME `touch ran`.toml";
const OUT: &str = "100%j $(touch ran) 'out'";
const STUDY: [&str; 5] =
    [SCENARIO, "--set", "run.instances=4", "--set=name=\"a $b\"", "--no-figures"];

fn cluster() -> Sandbox {
    let sandbox = sandbox("");
    sandbox.write("bin/sbatch", SBATCH).write(SCENARIO, sandbox.read("s.toml"));
    std::fs::set_permissions(sandbox.path("bin/sbatch"), PermissionsExt::from_mode(0o755)).unwrap();
    sandbox
}

fn on(cluster: &Sandbox, command: &mut Command) -> Ran {
    let path = format!("{}:{}", cluster.path("bin").display(), std::env::var("PATH").unwrap());
    command.env("PATH", path).current_dir(cluster.path("")).output().unwrap().into()
}

fn submit(cluster: &Sandbox, flags: &[&str]) -> Command {
    cluster.command(&[&["submit"], &STUDY[..], &["--out", OUT], flags].concat())
}

/// The two ways to submit a study: at once, and by the script of `--dry-run`.
fn both_ways(cluster: &Sandbox, flags: &[&str]) -> [Command; 2] {
    let script = on(cluster, &mut submit(cluster, &[&["--dry-run"], flags].concat())).stdout;
    let mut shell = Command::new("sh");
    shell.args(["-c", &script]);
    [submit(cluster, flags), shell]
}

/// What `sbatch` was given since this was last called.
fn take_log(cluster: &Sandbox) -> String {
    let log = cluster.read("sbatch.log");
    cluster.write("sbatch.log", "");
    log
}

fn assert_equals_local(cluster: &Sandbox) -> String {
    let local = cluster.ok(&[&["run"], &STUDY[..], &["--out=local"]].concat());
    for file in ["runs.csv", "summary.csv", "summary.tex"] {
        assert_eq!(cluster.read(&format!("{OUT}/{file}")), cluster.read(&format!("local/{file}")));
    }
    assert!(!cluster.path("ran").exists() && !cluster.path("bin/ran").exists());
    local.stdout
}

#[test]
fn a_submitted_study_equals_the_local_one_and_its_paths_stay_text() {
    let cluster = cluster();
    let flags = ["--shards=3", "--at-once=2", "--jobs=2", "--wait", "--", "--comment=a $b"];
    let ran = on(&cluster, &mut submit(&cluster, &flags));
    assert_eq!(ran.code, Some(0), "{}{}", ran.stderr, cluster.read("jobs.log"));
    assert_eq!(ran.stdout, assert_equals_local(&cluster));
    let log = cluster.read("sbatch.log");
    for end in [
        "/100%%j $(touch ran) 'out'/slurm/shard-%A_%a.log\n",
        "--comment=a $b\n--array=1-3%2\n--cpus-per-task=2\n",
        "--comment=a $b\n--dependency=afterany:41\n--wait\n",
    ] {
        assert!(log.contains(end), "{end}:\n{log}");
    }
}

#[test]
fn a_dry_run_submits_nothing_and_prints_a_script_that_would() {
    let cluster = cluster();
    let script = on(&cluster, &mut submit(&cluster, &["--dry-run", "--shards=2"])).stdout;
    assert!(!cluster.path("sbatch.log").exists() && !cluster.path(OUT).exists());
    let ran = on(&cluster, Command::new("sh").args(["-c", &script]));
    assert_eq!(ran.code, Some(0), "{script}{}", ran.stderr);
    assert!(cluster.read("sbatch.log").contains("--dependency=afterany:41\n"));
    assert_equals_local(&cluster);
}

#[test]
fn a_lost_shard_is_named_and_submitting_again_completes_the_study() {
    let cluster = cluster();
    let ran = on(&cluster, submit(&cluster, &["--shards=3", "--wait"]).env("SKIP", "2"));
    assert_eq!(ran.code, Some(1));
    assert!(ran.stderr.contains("2/3") && ran.stderr.contains("logs"), "{}", ran.stderr);
    let ran = on(&cluster, &mut submit(&cluster, &["--shards=3"]));
    assert!(ran.stdout.contains("job array 41") && ran.stdout.contains("job 42"), "{}", ran.stdout);
    assert_equals_local(&cluster);
}

#[test]
fn an_earlier_study_in_the_folder_is_not_taken_for_the_submitted_one() {
    let cluster = cluster();
    cluster.ok(&["run", "s.toml", "--no-figures", "--out", OUT]);
    let ran = on(&cluster, submit(&cluster, &["--shards=1", "--wait"]).env("SKIP", "1"));
    assert_eq!((ran.code, ran.stdout.as_str()), (Some(1), ""));
    assert!(ran.stderr.contains("no shard ran"), "{}", ran.stderr);
}

#[test]
fn what_cannot_be_submitted_is_refused() {
    let cluster = cluster();
    cluster.refuses(&["submit", "s.toml", "--dry-run", "--", "--array=1-9"], &["--shards"]);
    cluster.refuses(&["submit", "s.toml", "--dry-run", "--shards=0"], &["--shards"]);
    let ran = Ran::from(submit(&cluster, &[]).env("PATH", "").output().unwrap());
    assert_eq!((ran.code, cluster.path(OUT).exists()), (Some(2), false));
    assert!(ran.stderr.contains("`sbatch` is not on the PATH"), "{}", ran.stderr);
    let ran = on(&cluster, &mut submit(&cluster, &["--", "--partition=none"]));
    assert_eq!(ran.code, Some(1));
    assert!(ran.stderr.contains("invalid partition"), "{}", ran.stderr);
    assert!(ran.stderr.contains("did not take the job"), "{}", ran.stderr);
    for (word, fix) in [("-Q", "number"), ("--arr=1-3", "--shards"), ("--comment", "value")] {
        cluster.refuses(&["submit", "s.toml", "--", word], &[word, fix]);
    }
}

#[test]
fn an_answer_without_a_number_warns_of_a_queued_job() {
    let cluster = cluster();
    for mut command in both_ways(&cluster, &["--", "--partition=mute"]) {
        let ran = on(&cluster, &mut command);
        assert!(ran.code == Some(1) && ran.stderr.contains("may be queued"), "{}", ran.stderr);
        assert!(!take_log(&cluster).contains("--dependency"));
    }
}

#[test]
fn a_wait_succeeds_only_if_the_report_job_has_run() {
    let cluster = cluster();
    for mut command in both_ways(&cluster, &["--shards=1", "--wait"]) {
        assert_eq!(on(&cluster, &mut command).code, Some(0));
        // The tables of the last submission are there, and must not pass for this one's.
        let ran = on(&cluster, command.env("CANCEL", "42"));
        assert!(ran.code == Some(1) && ran.stderr.contains("report"), "{}", ran.stderr);
        assert!(!ran.stderr.contains("done"), "{}", ran.stderr);
    }
    assert_equals_local(&cluster);
}

#[test]
fn fresh_ignores_what_is_older_than_the_submission_and_nothing_else() {
    let cluster = cluster();
    let computed = || {
        let journal = |shard| cluster.read(&format!("{OUT}/journal/shard-{shard}-of-2.jsonl"));
        [1, 2].map(|shard| journal(shard).matches(r#"{"run":"#).count())
    };
    on(&cluster, &mut submit(&cluster, &["--shards=2"]));
    for mut command in both_ways(&cluster, &["--shards=2", "--fresh", "--wait"]) {
        let before = computed();
        let ran = on(&cluster, command.env("REQUEUE", "1"));
        assert_eq!(ran.code, Some(0), "{}{}", ran.stderr, cluster.read("jobs.log"));
        assert_eq!(computed(), before.map(|runs| runs + 12));
        assert_equals_local(&cluster);
        for (variable, lost, lacks) in [("SKIP", "2", "12 runs"), ("CANCEL", "41", "24 runs")] {
            cluster.write("jobs.log", "");
            assert_eq!(on(&cluster, command.env(variable, lost)).code, Some(1));
            assert!(cluster.read("jobs.log").contains(&format!("it lacks {lacks}")));
        }
    }
    cluster.ok(&["report", OUT, "--no-figures"]);
    assert_equals_local(&cluster);
}

#[test]
fn a_node_whose_clock_is_behind_still_counts() {
    let cluster = cluster();
    let time = |seconds| {
        format!("--since={}", jiff::Timestamp::now() + jiff::SignedDuration::from_secs(seconds))
    };
    let (run, ahead) = (["run", "s.toml", "--no-figures", "--out=out"], time(120));
    cluster.ok(&run);
    assert!(!cluster.ok(&[&run[..], &[&ahead]].concat()).stderr.contains("reused"));
    cluster.ok(&["report", "out", "--no-figures", &ahead]);
    cluster.refuses(&[&run[..], &[&time(3600)]].concat(), &["--since", "future"]);
    cluster.refuses(&["report", "out", &time(3600)], &["--since", "future"]);
    cluster.refuses(&["report", "out", "--since=2026-05-04 12:30"], &["zone"]);
}

#[test]
fn variables_that_would_break_the_jobs_apart_do_not_reach_sbatch() {
    let cluster = cluster();
    for mut command in both_ways(&cluster, &["--shards=1"]) {
        let names = ["SBATCH_WAIT", "SBATCH_ARRAY_INX", "SBATCH_ERROR", "SBATCH_ACCOUNT"];
        assert_eq!(on(&cluster, command.envs(names.map(|name| (name, "1")))).code, Some(0));
        let log = take_log(&cluster);
        assert_eq!(names.map(|name| log.matches(&format!("{name}=")).count()), [0, 0, 2, 2]);
    }
}

#[test]
fn the_report_job_follows_the_array_to_its_cluster_whatever_the_banner() {
    let cluster = cluster();
    let flags = ["--shards=1", "--json", "--", "-M", "north,south"];
    let printed = both_ways(&cluster, &flags).map(|mut command| {
        let ran = on(&cluster, command.env("ANSWER", r"Hours left; used:\n7\n%s;north\n3 jobs\n"));
        assert_eq!(ran.code, Some(0), "{}", ran.stderr);
        let log = take_log(&cluster);
        assert!(log.contains("north,south\n--dependency=afterany:41\n--clusters=north\n"), "{log}");
        ran.stdout
    });
    let json = r#"{"format":1,"array_job":"41","report_job":"42","shards":1,"cluster":"north"}"#;
    assert_eq!(printed[0].trim(), json);
    for mut command in both_ways(&cluster, &["--shards=1"]) {
        on(&cluster, &mut command);
        assert!(!take_log(&cluster).contains("--clusters"));
    }
}

#[test]
fn the_hint_after_ctrl_c_names_the_cluster() {
    let cluster = cluster();
    let stalling =
        "case $* in *--wait*) kill -INT $PPID; while kill -0 $PPID; do sleep 0.1; done;; esac";
    cluster.write("bin/sbatch", format!("#!/bin/sh\nexec 2>&-\n{stalling}\necho '41;north'\n"));
    let ran = on(&cluster, &mut submit(&cluster, &["--wait", "--fresh"]));
    assert_eq!(ran.code, Some(130), "{}", ran.stderr);
    assert!(ran.stderr.contains("`scancel -M north 41`"), "{}", ran.stderr);
    assert!(ran.stderr.contains(" --since 2"), "{}", ran.stderr);
}

#[test]
fn no_backslash_reaches_a_file_pattern() {
    let cluster = cluster();
    let flags = ["submit", "s.toml", "--no-figures", "--out", r"a\b\\$c", "--shards=2", "--wait"];
    let script = cluster.ok(&[&flags[..], &["--dry-run"]].concat()).stdout;
    for command in [&mut cluster.command(&flags), Command::new("sh").args(["-c", &script])] {
        assert_eq!(on(&cluster, command).code, Some(0));
        assert!(!take_log(&cluster).contains('\\'));
        assert!(cluster.read(r"a\b\\$c/slurm/shard.log").contains("that was shard 2/2"));
        assert!(cluster.read(r"a\b\\$c/slurm/report.log").contains("6 runs"));
        std::fs::remove_dir_all(cluster.path(r"a\b\\$c")).unwrap();
    }
}
