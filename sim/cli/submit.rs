//! `edgeplace submit`.

use std::num::NonZeroUsize;

use std::path::PathBuf;

use edgeplace::{Registry, ResultsFolder, Shard, SlurmJob, SlurmStudy, Submission};

use super::flags::{self, ResultFlags, ScenarioFlags, StudyFlags};
use super::output::count;
use super::{Failure, interrupt, output, results};

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  edgeplace submit study.toml --shards 100 -- --partition=short --time=30
  edgeplace submit study.toml --wait
  edgeplace submit study.toml --dry-run

The cluster's nodes must see this program, the scenario and the results folder at the same paths.")]
pub struct Args {
    #[command(flatten)]
    scenario: ScenarioFlags,
    #[command(flatten)]
    study: StudyFlags,
    /// The number of tasks in the job array [default: 16, or fewer for fewer runs]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=Shard::MAX_COUNT))]
    shards: Option<u64>,
    /// The most tasks that may run at a time
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=Shard::MAX_COUNT))]
    at_once: Option<u64>,
    /// The cores to ask for, per task; a task uses all that it gets
    #[arg(long, short, value_name = "N", value_parser = flags::jobs)]
    jobs: Option<NonZeroUsize>,
    /// Wait for the report job, and print the results
    #[arg(long)]
    wait: bool,
    /// Print the two sbatch commands as a shell script, and submit nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    results: ResultFlags,
    /// More arguments for sbatch, given to both jobs
    #[arg(last = true, value_name = "SBATCH ARGUMENTS")]
    sbatch: Vec<String>,
}

pub fn run(args: Args, script: Option<PathBuf>, registry: &Registry) -> Result<(), Failure> {
    let flags = &args.results;
    let program = script.map_or_else(std::env::current_exe, Ok).map_err(|error| {
        Failure::failed(format_args!("cannot find the path of this program: {error}"))
    })?;
    let mut submission =
        Submission::new(program, args.scenario.source(args.study.limit.max_messages));
    submission.folder = args.study.out;
    submission.scheduler = args.study.engine.into();
    submission.fresh = args.study.fresh;
    submission.figures = !flags.no_figures;
    submission.shards = args.shards;
    submission.at_once = args.at_once;
    submission.cores = args.jobs.map(NonZeroUsize::get);
    submission.sbatch = args.sbatch;
    let study = submission.prepare(registry)?;
    let folder = study.results_folder()?;
    if !flags.quiet && !args.wait {
        study.overview().warnings.iter().for_each(output::warn);
    }
    if args.dry_run {
        return output::print(study.script(args.wait));
    }

    let array = study.submit_shards()?;
    let (id, by_hand, shards) = (&array.id, folder.command(), study.shards());
    let (name, scancel) = match &array.cluster {
        Some(cluster) => (format!("{id} on {cluster}"), format!("scancel -M {cluster} {id}")),
        None => (id.clone(), format!("scancel {id}")),
    };
    let farewell = format!(
        "job array {name} goes on; `{scancel}` stops it, and `{by_hand}` shows the results"
    );
    interrupt::on_interrupt(move || farewell.clone());
    let (runs, tasks) = (count(study.overview().runs, "run"), count(shards, "shard"));
    let submitted = format!("{runs} as job array {name}, in {tasks}");
    if args.wait && !flags.quiet {
        output::note(format_args!("submitted {submitted}; waiting for the report"));
    }
    let report = study.submit_report(&array, args.wait).map_err(|error| {
        Failure::failed(format_args!(
            "{error}; job array {name} is submitted, so run `{by_hand}` when it ends"
        ))
    })?;
    if args.wait {
        return conclude(&study, &report, &folder, flags).inspect_err(|_| {
            output::note(format_args!("the jobs' logs are in {}", study.logs().display()));
        });
    }
    let so_far = submission.fresh.then(|| format!("`{by_hand}` shows the new runs so far\n"));
    let so_far = so_far.unwrap_or_default();
    output::print(match flags.json {
        true => format!(
            "{}\n",
            serde_json::json!({"format": 1, "array_job": id, "report_job": report.id, "shards": shards, "cluster": array.cluster})
        ),
        false => format!(
            "Submitted {submitted}; job {} then writes the report to {}\n{so_far}",
            report.id,
            folder.path().display()
        ),
    })
}

/// Prints and judges what the jobs have left.
fn conclude(
    study: &SlurmStudy,
    report: &SlurmJob,
    folder: &ResultsFolder,
    flags: &ResultFlags,
) -> Result<(), Failure> {
    let results = study.results().map_err(Failure::late)?;
    results::print(&results, &[], flags)?;
    results::judge(&results)?;
    if !report.succeeded {
        let (id, by_hand) = (&report.id, folder.command());
        return Err(Failure::failed(format_args!(
            "the report job {id} failed or was cancelled; `{by_hand}` writes the report"
        )));
    }
    if !flags.quiet {
        output::done(results::whereabouts(folder));
    }
    Ok(())
}
