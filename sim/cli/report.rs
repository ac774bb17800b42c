//! `edgeplace report`.

use std::path::PathBuf;
use std::time::SystemTime;

use clap::ValueHint;
use edgeplace::{Level, Registry};

use super::flags::{self, ResultFlags};
use super::{Failure, output, results};

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  edgeplace report reports/city
  edgeplace report reports/city --set figures.size=page
  edgeplace report from-a/ from-b/ --out reports/city")]
pub struct Args {
    /// Results folders of one study, such as its shards from several machines
    #[arg(value_name = "DIR", required = true, value_hint = ValueHint::DirPath)]
    folders: Vec<PathBuf>,
    /// The folder for the joined results [default: the first DIR]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    out: Option<PathBuf>,
    /// Change one key of `[figures]`, such as figures.size=page (repeatable)
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Count only the runs of commands that started at this time or later
    #[arg(long, value_name = "TIME", value_parser = flags::time)]
    since: Option<SystemTime>,
    #[command(flatten)]
    results: ResultFlags,
}

pub fn run(args: Args, registry: &Registry) -> Result<(), Failure> {
    let flags = &args.results;
    let folder =
        flags.folder(args.out.iter().chain(&args.folders).next().cloned().unwrap_or_default());
    let folder = folder.since(args.since);
    let overrides: Vec<_> = args.set.iter().map(String::as_str).collect();
    let written = folder.merge(&args.folders, &overrides, registry);
    let results = results::print_written(written, &folder, flags)?;
    if !flags.quiet {
        let runs = output::count(results.table(Level::Run).rows().len() as u64, "run");
        output::done(format_args!("{runs}; {}", results::whereabouts(&folder)));
    }
    results::judge(&results)
}
