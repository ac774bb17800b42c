//! `edgeplace check`.

use edgeplace::{Registry, Study};

use super::failure::Failure;
use super::flags::{MessageLimit, ScenarioFlags};
use super::output;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  edgeplace check city.toml
  edgeplace check city.toml --set application.sources.camera.rate=400/s
  edgeplace check shop-chain --expand > written-out.toml")]
pub struct Args {
    #[command(flatten)]
    scenario: ScenarioFlags,
    #[command(flatten)]
    limit: MessageLimit,
    /// Print the scenario with the copies of `repeat` written out, in place of the overview
    #[arg(long, conflicts_with = "quiet")]
    expand: bool,
    /// Print only errors
    #[arg(long, short)]
    quiet: bool,
}

pub fn run(args: Args, registry: &Registry) -> Result<(), Failure> {
    let source = args.scenario.source(args.limit.max_messages);
    let scenario = source.load(registry)?;
    let overview = Study::new(&scenario).allow_commands(source.allow_commands).check()?;
    if args.expand {
        output::print(scenario.expanded_toml()?)?;
    } else if !args.quiet {
        output::print_styled(overview.render(true))?;
    }
    if !args.quiet {
        overview.warnings.iter().for_each(output::warn);
    }
    Ok(())
}
