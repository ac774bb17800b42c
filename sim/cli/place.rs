//! `edgeplace place`.

use std::num::NonZeroUsize;

use super::flags::{self, ScenarioFlags};
use super::progress::Meter;
use super::{Failure, interrupt, output, results};
use crate::export::placement_dot;
use crate::placers::Registry;
use crate::report::tables;
use crate::study::{Placements, Study};

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  edgeplace place traffic-lights
  edgeplace place city.toml --compare rtr+rp --explain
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
    /// How many placements to compute at a time [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = flags::jobs)]
    jobs: Option<NonZeroUsize>,
    /// Print only results and errors: no progress, notes or warnings
    #[arg(long, short)]
    quiet: bool,
}

pub fn run(args: Args, registry: &Registry) -> Result<(), Failure> {
    // Nothing is simulated, so no run is too long.
    let scenario = args.scenario.load(registry, f64::INFINITY)?;
    let meter = Meter::new("placements", args.quiet);
    let shown = meter.clone();
    interrupt::on_interrupt(move || {
        shown.clear();
        "`place` keeps nothing; `run` can be resumed".into()
    });
    let (mut study, progress) = (Study::new(&scenario), |progress| meter.update(progress));
    study.jobs = args.jobs.map_or(0, NonZeroUsize::get);
    study.allow_commands = args.scenario.allow_commands;
    study.stop = Some(&interrupt::STOP);
    study.progress = Some(&progress);
    let placements = study.place(args.explain);
    meter.clear();
    let placements = placements?;

    if args.json {
        output::print_with(|out| placements.write_json(out))?;
    } else if args.dot {
        print_graphs(&study, &placements)?;
    } else {
        let table = tables::placements(&placements).terminal();
        output::print_styled(table + &tables::explanations(&placements))?;
    }
    if !args.quiet {
        placements.warnings.iter().for_each(output::warn);
    }
    results::judge_statuses(placements.entries.iter().map(|entry| entry.placed.status), "placement")
}

fn print_graphs(study: &Study<'_>, placements: &Placements) -> Result<(), Failure> {
    for entry in tables::first_instance(placements) {
        let reason = entry.placed.reason.as_ref().map(|reason| format!(": {reason}"));
        let title = format!(
            "{} ({}{})",
            entry.placer,
            entry.placed.status.name(),
            reason.unwrap_or_default()
        );
        output::print(format_args!("// {}\n", title.replace(char::is_control, " ")))?;
        if let Some((instance, placement)) = study.restore(entry)? {
            output::print(placement_dot(&instance, &placement))?;
        }
    }
    Ok(())
}
