//! `edgeplace train`.

use std::num::NonZeroUsize;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use clap::builder::RangedU64ValueParser;

use super::{Failure, flags, output};
use crate::input::text;
use crate::model::{Arrivals, Scheduling, Service};
use crate::placers::lpp::{Kind, MAX_CHAINS, MAX_OPERATORS, Predictor};
use crate::report::training as report;
use crate::scenario::Diagnostic;
use crate::study::Folder;
use crate::study::training::{Accuracy, Data, Design};

const PREDICTOR: &str = "predictor.json";
const ACCURACY: &str = "accuracy.csv";
const MAX_EXPERIMENTS: usize = 100_000;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  edgeplace train
  edgeplace train --cores 8 --arrivals poisson --service lognormal --cv 0.5
  edgeplace train --data boards.csv --out boards.json")]
pub struct Args {
    /// Learn from measurements of real hardware, a row for each chain, with the columns
    /// experiment, operator_times_ms, rate_per_s, feasible and p90_ms
    #[arg(long, value_name = "FILE.csv", conflicts_with = "Simulated")]
    data: Option<PathBuf>,
    /// A folder for the predictor, its accuracy and figures; or FILE.json for the predictor alone
    #[arg(long, value_name = "PATH", default_value = "reports/lpp-training")]
    out: PathBuf,
    /// The seed of the experiments and of the networks
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// How many threads to use [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = flags::jobs)]
    jobs: Option<NonZeroUsize>,
    /// Print the accuracy as one JSON object
    #[arg(long)]
    json: bool,
    /// Draw no figures, which also spares the training for the learning curves
    #[arg(long)]
    no_figures: bool,
    /// Print only results and errors
    #[arg(long, short)]
    quiet: bool,
    #[command(flatten)]
    simulated: Simulated,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Simulated experiments")]
struct Simulated {
    /// How the node's operators get at its cores
    #[arg(long, value_enum, default_value = "shared")]
    scheduling: SchedulingName,
    /// The node's cores
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = whole(1..=MAX_OPERATORS))]
    cores: usize,
    /// How the sources emit
    #[arg(long, value_enum, default_value = "periodic")]
    arrivals: ArrivalsName,
    /// The share by which the gaps of periodic sources vary [default: 0.05]
    #[arg(long, value_name = "SHARE", value_parser = |text: &str| number(text, 0.0..=1.0))]
    jitter: Option<f64>,
    /// How service times vary
    #[arg(long, value_enum, default_value = "constant")]
    service: ServiceName,
    /// The coefficient of variation of lognormal service
    #[arg(long, value_name = "X", required_if_eq("service", "lognormal"))]
    #[arg(value_parser = |text: &str| number(text, 0.01..=10.0))]
    cv: Option<f64>,
    /// Train for 1 to K co-located chains
    #[arg(long, value_name = "K", default_value_t = 4, value_parser = whole(1..=MAX_CHAINS))]
    max_chains: usize,
    /// The most operators in one experiment
    #[arg(long, value_name = "N", default_value_t = 12, value_parser = whole(1..=MAX_OPERATORS))]
    max_operators: usize,
    /// Training experiments for each k [default: 600, 1500, then 1950]
    #[arg(long, value_name = "N", value_parser = whole(0..=MAX_EXPERIMENTS))]
    experiments: Option<usize>,
    /// Fresh experiments for each k, on which accuracy is measured
    #[arg(long, value_name = "N", default_value_t = 400, value_parser = whole(1..=MAX_EXPERIMENTS))]
    validation: usize,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum SchedulingName {
    Dedicated,
    Shared,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum ArrivalsName {
    Poisson,
    Periodic,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum ServiceName {
    Exponential,
    Constant,
    Lognormal,
}

fn whole(range: RangeInclusive<usize>) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(*range.start() as u64..=*range.end() as u64)
}

fn number(text: &str, range: RangeInclusive<f64>) -> Result<f64, String> {
    let number = text.trim().parse().ok().filter(|number| range.contains(number));
    number.ok_or_else(|| format!("give a number from {} to {}", range.start(), range.end()))
}

impl Simulated {
    fn design(&self) -> Result<Design, Diagnostic> {
        let Self { max_chains, max_operators, experiments, validation, .. } = *self;
        let only = |flag, with| Diagnostic::new(format!("`{flag}` applies only with `{with}`"));
        let scheduling = match self.scheduling {
            SchedulingName::Dedicated => Scheduling::Dedicated,
            SchedulingName::Shared => Scheduling::Shared,
        };
        let arrivals = match (self.arrivals, self.jitter) {
            (ArrivalsName::Periodic, jitter) => {
                Arrivals::Periodic { jitter: jitter.unwrap_or(0.05) }
            }
            (ArrivalsName::Poisson, None) => Arrivals::Poisson,
            (ArrivalsName::Poisson, Some(_)) => {
                return Err(only("--jitter", "--arrivals periodic"));
            }
        };
        let service = match (self.service, self.cv) {
            (ServiceName::Exponential, None) => Service::Exponential,
            (ServiceName::Constant, None) => Service::Constant,
            (ServiceName::Lognormal, Some(cv)) => Service::Lognormal { cv },
            _ => return Err(only("--cv", "--service lognormal")),
        };
        if max_operators < max_chains {
            let message = format!("{max_chains} chains need at least {max_chains} operators");
            return Err(
                Diagnostic::new(message).help("raise `--max-operators`, or lower `--max-chains`")
            );
        }
        let kind = Kind { scheduling, cores: self.cores as u32, arrivals, service };
        Ok(Design { kind, max_chains, max_operators, experiments, validation })
    }
}

pub fn run(args: Args) -> Result<(), Failure> {
    let design = args.simulated.design()?;
    let alone = args.out.extension().is_some_and(|extension| extension == "json");
    let path = if alone { args.out.clone() } else { args.out.join(PREDICTOR) };
    claim(&args.out, alone)?;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(args.jobs.map_or(0, NonZeroUsize::get));
    let pool = pool.build().map_err(Failure::failed)?;
    let data = match &args.data {
        Some(file) => Data::measured(&file.display().to_string(), &text::read(file)?, args.seed)?,
        None => {
            args.note(format_args!("simulating experiments on {}", design.kind));
            pool.install(|| Data::simulate(&design, args.seed))?
        }
    };
    data.warnings.iter().filter(|_| !args.quiet).for_each(output::warn);
    args.note("fitting the networks");
    let figures = !(alone || args.no_figures);
    let (predictor, accuracies) = pool.install(|| data.fit(figures));
    if alone {
        let cannot =
            |error| Failure::failed(format_args!("cannot write {}: {error}", path.display()));
        path.parent().map_or(Ok(()), std::fs::create_dir_all).map_err(cannot)?;
        std::fs::write(&path, predictor.to_json()).map_err(cannot)?;
    } else {
        args.write_folder(&predictor, &accuracies, figures)?;
    }
    if args.json {
        let (kind, seed) = (predictor.kind, args.seed);
        let json =
            serde_json::json!({"format": 1, "kind": kind, "seed": seed, "models": accuracies});
        output::print(format_args!("{json:#}\n"))?;
    } else {
        output::print_styled(report::table(&accuracies).terminal())?;
    }
    args.note(format_args!(
        "wrote {0}; use it with placers.own = {{ use = \"lpp\", predictor = {0:?} }}",
        path.display().to_string()
    ));
    Ok(())
}

/// Refuses, before the long work, to write over anything but an earlier training's files.
fn claim(out: &Path, alone: bool) -> Result<(), Diagnostic> {
    let in_the_way = |path: &Path, what| {
        Diagnostic::new(format!("{} is in the way, and is {what}", path.display()))
            .help("move it, or choose another place with --out")
    };
    let mut folders = out.ancestors().skip(usize::from(alone));
    if let Some(file) = folders.find(|folder| folder.exists() && !folder.is_dir()) {
        return Err(in_the_way(file, "no folder"));
    }
    let is_predictor = || text::read(out).is_ok_and(|text| Predictor::parse(&text).is_ok());
    match alone {
        true if out.exists() && !is_predictor() => Err(in_the_way(out, "no readable predictor")),
        true => Ok(()),
        // Tidying would take a study's files for stale ones.
        false if out.join("runs.csv").exists() => Err(in_the_way(out, "a study's results folder")),
        false => Folder::new(out).claim(&[PREDICTOR, ACCURACY]),
    }
}

impl Args {
    fn note(&self, message: impl std::fmt::Display) {
        if !self.quiet {
            output::note(message);
        }
    }

    fn write_folder(
        &self,
        predictor: &Predictor,
        accuracies: &[Accuracy],
        figures: bool,
    ) -> Result<(), Failure> {
        let mut folder = Folder::new(&self.out);
        folder.write(PREDICTOR, predictor.to_json().as_bytes())?;
        folder.write(ACCURACY, report::csv(accuracies).as_bytes())?;
        if figures {
            for (name, bytes) in report::figures(accuracies).map_err(Failure::failed)? {
                folder.write(&name, &bytes)?;
            }
        }
        folder.tidy()?.iter().filter(|_| !self.quiet).for_each(output::warn);
        Ok(())
    }
}
