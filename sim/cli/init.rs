//! `edgeplace init`.

use edgeplace::Scenario;

use super::{Failure, output};

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  edgeplace init
  edgeplace init papers/icsoc-app-a")]
pub struct Args {
    /// A bundled scenario from `edgeplace list`
    #[arg(default_value = "traffic-lights")]
    name: String,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let file = Scenario::init(&args.name, ".")?.display().to_string();
    output::print(format_args!("Wrote {file}. Edit it, and then: edgeplace run {file}\n"))
}
