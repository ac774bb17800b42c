//! `edgeplace train`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::ValueEnum;
use edgeplace::{ExperimentDesign, Training, TrainingOutput};

use super::{Failure, flags, output};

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
    #[arg(long, value_name = "N", default_value_t = 1)]
    cores: u32,
    /// How the sources emit
    #[arg(long, value_enum, default_value = "periodic")]
    arrivals: ArrivalsName,
    /// The share by which the gaps of periodic sources vary [default: 0.05]
    #[arg(long, value_name = "SHARE")]
    jitter: Option<f64>,
    /// How service times vary
    #[arg(long, value_enum, default_value = "constant")]
    service: ServiceName,
    /// The coefficient of variation of lognormal service
    #[arg(long, value_name = "X", required_if_eq("service", "lognormal"))]
    cv: Option<f64>,
    /// Train for 1 to K co-located chains
    #[arg(long, value_name = "K", default_value_t = 4)]
    max_chains: usize,
    /// The most operators in one experiment
    #[arg(long, value_name = "N", default_value_t = 12)]
    max_operators: usize,
    /// Training experiments for each k, and on graphs [default: 600, 1500, then 1950; 6000]
    #[arg(long, value_name = "N")]
    experiments: Option<usize>,
    /// Fresh experiments for each k and on graphs, on which accuracy is measured
    #[arg(long, value_name = "N", default_value_t = 400)]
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

impl Simulated {
    fn design(&self) -> Result<ExperimentDesign, Failure> {
        let only = |flag, with| Failure::BadFlags(format!("`{flag}` applies only with `{with}`"));
        let design = ExperimentDesign::new()
            .dedicated(matches!(self.scheduling, SchedulingName::Dedicated))
            .cores(self.cores)
            .max_chains(self.max_chains)
            .max_operators(self.max_operators)
            .experiments(self.experiments)
            .validation(self.validation);
        let design = match (self.arrivals, self.jitter) {
            (ArrivalsName::Periodic, None) => design,
            (ArrivalsName::Periodic, Some(jitter)) => design.periodic_arrivals(jitter),
            (ArrivalsName::Poisson, None) => design.poisson_arrivals(),
            (ArrivalsName::Poisson, Some(_)) => {
                return Err(only("--jitter", "--arrivals periodic"));
            }
        };
        match (self.service, self.cv) {
            (ServiceName::Constant, None) => Ok(design),
            (ServiceName::Exponential, None) => Ok(design.exponential_service()),
            (ServiceName::Lognormal, Some(cv)) => Ok(design.lognormal_service(cv)),
            _ => Err(only("--cv", "--service lognormal")),
        }
    }
}

pub fn run(args: Args) -> Result<(), Failure> {
    let training = match args.data {
        Some(file) => Training::measured(file),
        None => Training::simulated(args.simulated.design()?),
    };
    let out = TrainingOutput::new(args.out)?;
    if !args.no_figures {
        out.check_figures()?;
    }
    let note = |message: &str| {
        if !args.quiet {
            output::note(message);
        }
    };
    let trained = training
        .seed(args.seed)
        .jobs(args.jobs.map_or(0, NonZeroUsize::get))
        .learning_curves(out.is_folder() && !args.no_figures)
        .on_progress(&note)
        .run()?;
    let more = out.write(&trained).map_err(Failure::late)?;
    trained.warnings().iter().chain(&more).filter(|_| !args.quiet).for_each(output::warn);
    if args.json {
        output::print_with(|out| trained.write_json(out))?;
    } else {
        output::print_styled(trained.render(true))?;
    }
    note(&format!(
        "wrote {0}; use it with placers.own = {{ use = \"lpp\", predictor = {0:?} }}",
        out.predictor().display().to_string()
    ));
    Ok(())
}
