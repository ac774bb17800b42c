//! `edgeplace run`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use edgeplace::{MessageFile, Progress, Registry, Seconds, Shard, Study};

use super::flags::{self, ResultFlags, ScenarioFlags, StudyFlags};
use super::progress::ProgressDisplay;
use super::{Failure, interrupt, output, results};

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  edgeplace run traffic-lights
  edgeplace run city.toml --compare cloud,rtr+rp,best --set 'run.duration=5 min'
  edgeplace run city.toml --json --no-figures > city.json

Finished runs are kept in the results folder, so the same command resumes an interrupted study,
and after an edit it computes only what is new.")]
pub struct Args {
    #[command(flatten)]
    scenario: ScenarioFlags,
    #[command(flatten)]
    study: StudyFlags,
    /// How many runs to compute at a time [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = flags::jobs)]
    jobs: Option<NonZeroUsize>,
    /// Compute only part I of N, from 1/N to N/N; `edgeplace report` joins the parts
    #[arg(long, value_name = "I/N", value_parser = shard)]
    shard: Option<Shard>,
    /// As --fresh, but reuse the runs of commands that started at this time or later
    #[arg(long, value_name = "TIME", value_parser = flags::time, conflicts_with = "fresh")]
    since: Option<SystemTime>,
    /// Write a sample of each run's delivered messages to this CSV file
    #[arg(long, value_name = "FILE")]
    messages: Option<PathBuf>,
    #[command(flatten)]
    results: ResultFlags,
}

pub fn run(args: Args, registry: &Registry) -> Result<(), Failure> {
    let (start, flags) = (Instant::now(), &args.results);
    let source = args.scenario.source(args.study.limit.max_messages);
    let scenario = source.load(registry)?;
    let folder = flags.folder(args.study.out.unwrap_or_else(|| scenario.results_folder()));
    let folder = folder.since(args.since);
    let messages = args.messages.map(MessageFile::new).transpose()?;

    let bar = ProgressDisplay::new("runs", flags.quiet);
    explain_interrupt(bar.clone(), folder.path(), args.study.fresh);
    let progress = |progress| bar.update(progress);
    let warn = |warning: &str| bar.warn(warning);
    let study = Study::new(&scenario)
        .jobs(args.jobs.map_or(0, NonZeroUsize::get))
        .allow_commands(source.allow_commands)
        .scheduler(args.study.engine.into())
        .shard(args.shard)
        .fresh(args.study.fresh)
        .sample_messages(messages.is_some())
        .command(source.command())
        .stop_when(&interrupt::STOP)
        .on_early_warning(&warn)
        .on_progress(&progress);
    let written = folder.run(&study);
    bar.clear();
    // The journal has no messages, so they are written even if a table could not be.
    let sample = messages.and_then(|file| Some((file, results::of(&written)?.clone())));
    let printed = results::print_written(written, &folder, flags);
    let sampled = sample.map_or(Ok(()), |(file, results)| file.write(&results));
    let results = printed?;
    sampled.map_err(Failure::late)?;

    if !flags.quiet {
        let Progress { done, reused, .. } = bar.latest();
        let reused = if reused > 0 { format!(" ({reused} reused)") } else { String::new() };
        let next = match args.shard {
            None => results::whereabouts(&folder),
            Some(shard) => {
                format!("that was shard {shard}, and `{}` joins the shards", folder.command())
            }
        };
        let (runs, time) = (output::count(done, "run"), Seconds(start.elapsed().as_secs_f64()));
        output::done(format_args!("{runs}{reused} in {time}; {next}"));
    }
    results::judge(&results)
}

fn shard(text: &str) -> Result<Shard, String> {
    text.parse::<Shard>().map_err(|error| error.message().into())
}

pub fn explain_interrupt(bar: ProgressDisplay, folder: &Path, fresh: bool) {
    let folder = folder.display().to_string();
    let command = if fresh { "the same command without --fresh" } else { "the same command" };
    interrupt::on_interrupt(move || {
        bar.clear();
        match bar.latest() {
            Progress { total: 0, .. } => "no run had started".into(),
            Progress { done, total, .. } => {
                format!("{done} of {total} runs are kept in {folder}; run {command} to resume")
            }
        }
    });
}
