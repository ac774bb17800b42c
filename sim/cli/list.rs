//! `edgeplace list`: what a scenario can name.

use edgeplace::{Listing, Registry};

use super::failure::Failure;
use super::output;

const EXAMPLES: &str = "\
Examples:
  edgeplace list               Everything that a scenario can name
  edgeplace list placers       The placers, with their options and defaults
  edgeplace list topologies    The bundled topologies";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// List only these
    #[arg(ignore_case = true)]
    topic: Option<Topic>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Topic {
    Placers,
    Scenarios,
    Topologies,
}

pub fn run(args: Args, registry: &Registry) -> Result<(), Failure> {
    let listings: &[_] = match args.topic {
        None => &[Listing::Placers, Listing::Scenarios, Listing::Topologies],
        Some(Topic::Placers) => &[Listing::Placers],
        Some(Topic::Scenarios) => &[Listing::Scenarios],
        Some(Topic::Topologies) => &[Listing::Topologies],
    };
    let sections: Vec<_> = listings.iter().map(|listing| listing.render(registry, true)).collect();
    output::print_styled(sections.join("\n"))
}
