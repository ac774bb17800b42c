//! The arguments that several commands share.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::SystemTime;

use clap::ValueHint;
use edgeplace::{ResultsFolder, ScenarioSource, Scheduler};

/// More threads than this only exhaust the machine.
const MAX_JOBS: usize = 4096;

/// A scenario, and the changes to it.
#[derive(Debug, clap::Args)]
pub struct ScenarioFlags {
    /// A scenario file, or a bundled name from `edgeplace list`
    #[arg(value_hint = ValueHint::FilePath)]
    scenario: PathBuf,
    /// Change one key of the scenario, such as 'run.duration=10 s' (repeatable)
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// The placers to compare, in place of the scenario's; the first is the baseline
    #[arg(long, value_name = "A,B")]
    compare: Vec<String>,
    /// The seed of every random stream, in place of the scenario's
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    seed: Option<u64>,
    /// Let `command` placers start the programs that the scenario names
    #[arg(long)]
    allow_commands: bool,
}

impl ScenarioFlags {
    pub fn source(self, max_messages: Option<f64>) -> ScenarioSource {
        let mut source = ScenarioSource::new(self.scenario);
        (source.set, source.compare, source.seed) = (self.set, self.compare, self.seed);
        (source.allow_commands, source.max_messages) = (self.allow_commands, max_messages);
        source
    }
}

/// The limit on the size of one run.
#[derive(Debug, clap::Args)]
pub struct MessageLimit {
    /// Allow runs of up to this many messages, such as 1e12 [default: 1e10]
    #[arg(long, value_name = "N", value_parser = positive)]
    pub max_messages: Option<f64>,
}

/// How a study is run, and where its results go.
#[derive(Debug, clap::Args)]
pub struct StudyFlags {
    /// The results folder [default: reports/NAME, for the scenario NAME.toml]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub out: Option<PathBuf>,
    /// The scheduler; both give identical results
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub engine: Engine,
    /// Compute every run again, rather than reuse the finished ones in the results folder
    #[arg(long)]
    pub fresh: bool,
    #[command(flatten)]
    pub limit: MessageLimit,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Engine {
    #[default]
    Fast,
    Calendar,
}

impl From<Engine> for Scheduler {
    fn from(engine: Engine) -> Self {
        match engine {
            Engine::Fast => Self::Fast,
            Engine::Calendar => Self::Calendar,
        }
    }
}

/// What is printed and drawn of the results.
#[derive(Debug, clap::Args)]
pub struct ResultFlags {
    /// Print every run and the summary as one JSON object, in place of the table
    #[arg(long)]
    pub json: bool,
    /// Print every table after the verdict, in place of the short one
    #[arg(long, conflicts_with = "json")]
    pub full: bool,
    /// Write the tables, but no figures and no report.html
    #[arg(long)]
    pub no_figures: bool,
    /// Print only results and errors: no progress, notes or warnings
    #[arg(long, short)]
    pub quiet: bool,
}

impl ResultFlags {
    pub fn folder(&self, path: impl Into<PathBuf>) -> ResultsFolder {
        ResultsFolder::new(path).figures(!self.no_figures)
    }
}

pub fn jobs(text: &str) -> Result<NonZeroUsize, String> {
    let jobs = text.trim().parse().ok().filter(|jobs: &NonZeroUsize| jobs.get() <= MAX_JOBS);
    jobs.ok_or_else(|| format!("give a whole number from 1 to {MAX_JOBS}"))
}

pub fn time(text: &str) -> Result<SystemTime, String> {
    let time = text.trim().parse::<jiff::Timestamp>().and_then(SystemTime::try_from);
    time.map_err(|_| "give a time with its zone, such as 2026-05-04T12:30:00Z".into())
}

fn positive(text: &str) -> Result<f64, String> {
    let number = text.trim().parse().ok().filter(|&number: &f64| number >= 1.0);
    number.ok_or_else(|| "give a number of 1 or more, such as 1e12".into())
}
