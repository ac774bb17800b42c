//! `edgeplace place`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use edgeplace::{PlacementFile, Registry, Study};

use super::flags::{self, ScenarioFlags};
use super::progress::ProgressDisplay;
use super::{Failure, interrupt, output};

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  edgeplace place traffic-lights
  edgeplace place city.toml --compare rtr+rp --explain
  edgeplace place city.toml --compare best --save chosen.toml
  edgeplace place city.toml --compare best --dot | dot -Tpdf > placement.pdf")]
pub struct Args {
    #[command(flatten)]
    scenario: ScenarioFlags,
    /// Say why each operator went where it did, and what turned down the runners-up
    #[arg(long)]
    explain: bool,
    /// Print every instance's placements and estimates as one JSON object
    #[arg(long)]
    json: bool,
    /// Print the first instance as Graphviz DOT, one graph for each placer
    #[arg(long, conflicts_with_all = ["json", "explain"])]
    dot: bool,
    /// Write the first placer's placement to this file, for { use = "fixed", file = "FILE" }
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    save: Option<PathBuf>,
    /// How many placements to compute at a time [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = flags::jobs)]
    jobs: Option<NonZeroUsize>,
    /// Print only results and errors: no progress, notes or warnings
    #[arg(long, short)]
    quiet: bool,
}

pub fn run(args: Args, registry: &Registry) -> Result<(), Failure> {
    // Nothing is simulated, so no run is too long.
    let source = args.scenario.source(Some(f64::INFINITY));
    let scenario = source.load(registry)?;
    let file = args.save.map(PlacementFile::new).transpose()?;
    let bar = ProgressDisplay::new("placements", args.quiet);
    let shown = bar.clone();
    interrupt::on_interrupt(move || {
        shown.clear();
        "`place` keeps nothing; `run` can be resumed".into()
    });
    let placements = Study::new(&scenario)
        .jobs(args.jobs.map_or(0, NonZeroUsize::get))
        .allow_commands(source.allow_commands)
        .stop_when(&interrupt::STOP)
        .on_early_warning(&|warning| bar.warn(warning))
        .on_progress(&|progress| bar.update(progress))
        .place(args.explain);
    bar.clear();
    let placements = placements?;

    let saved = file.map(|file| file.write(&placements)).transpose();

    if args.json {
        output::print_with(|out| placements.write_json(out))?;
    } else if args.dot {
        output::print(placements.to_dot())?;
    } else {
        output::print_styled(placements.render(true))?;
    }
    if !args.quiet {
        placements.warnings().iter().for_each(output::warn);
    }
    if let Some(saved) = saved.map_err(Failure::late)?.filter(|_| !args.quiet) {
        output::done(saved);
    }
    placements.failure().map_or(Ok(()), |why| Err(Failure::Failed(why)))
}
