//! `edgeplace check`.

use edgeplace::{Registry, Study};

use super::failure::Failure;
use super::flags::{MessageLimit, ScenarioFlags};
use super::output;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  edgeplace check city.toml
  edgeplace check city.toml --set application.sources.camera.rate=400/s")]
pub struct Args {
    #[command(flatten)]
    scenario: ScenarioFlags,
    #[command(flatten)]
    limit: MessageLimit,
    /// Print only errors
    #[arg(long, short)]
    quiet: bool,
}

pub fn run(args: Args, registry: &Registry) -> Result<(), Failure> {
    let source = args.scenario.source(args.limit.max_messages);
    let scenario = source.load(registry)?;
    let overview = Study::new(&scenario).allow_commands(source.allow_commands).check()?;
    if !args.quiet {
        output::print_styled(overview.render(true))?;
        overview.warnings.iter().for_each(output::warn);
    }
    Ok(())
}
