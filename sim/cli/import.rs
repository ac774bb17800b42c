//! `edgeplace import`.

use std::path::PathBuf;
use std::sync::LazyLock;

use clap::builder::PossibleValue;
use clap::{Arg, ArgAction, ArgMatches, value_parser};
use edgeplace::{FlinkSampler, Import};
use serde_json::{Map, Value as Json};

use super::{Failure, output};

const EXAMPLES: &str = "\
Reads GraphML, GML, node-link JSON, BRITE, YAFS and iFogSim topologies, CSV files of sites,
Graphviz DOT applications, Flink jobs, and CSV traces. The format is told from the content. Every
assumption is reported on stderr.

Examples:
  edgeplace import Geant2012.graphml --out geant.toml
  edgeplace import Geant2012.graphml --cloud DE,UK --edge-sites 4 --out geant.toml
  edgeplace import sites.csv --default radio.range=300m --out cells.toml
  edgeplace import pipeline.dot --default operator.cpu=5000 --default source.rate=50/s
  edgeplace import load.csv --holds totals --series site=north
  edgeplace import --flink http://localhost:8081 --out job.toml
  edgeplace import first.json second.json --out job.toml";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The topology, application or trace to convert, or two answers of Flink's GET /jobs/ID
    #[arg(value_name = "FILE", required_unless_present = "flink")]
    files: Vec<PathBuf>,
    /// Write the TOML to this file instead of stdout
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Replace a file at --out that `import` did not write
    #[arg(long, requires = "out")]
    force: bool,
    /// Leave out the report of assumptions, which also heads the TOML
    #[arg(long, short)]
    quiet: bool,
    /// Measure a running job: the address of its cluster, or its own in the REST API or web UI
    #[arg(long, value_name = "URL", conflicts_with = "files", help_heading = "Flink")]
    flink: Option<String>,
    /// Time between the two samples [default: 30 s]
    #[arg(long, value_name = "TIME", conflicts_with = "files", help_heading = "Flink")]
    interval: Option<String>,
    /// How long to wait for each answer [default: 10 s]
    #[arg(long, value_name = "TIME", conflicts_with = "files", help_heading = "Flink")]
    timeout: Option<String>,
    #[command(flatten)]
    options: OptionFlags,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let (import, origin) = match &args.flink {
        Some(url) => (Import::flink(sampler(url, &args)?), url.clone()),
        None => {
            let names = Vec::from_iter(args.files.iter().map(|file| file.display().to_string()));
            let first = Import::new(&args.files[0]);
            (args.files[1..].iter().fold(first, Import::and_file), names.join(", "))
        }
    };
    let mut import = import.force(args.force);
    for (key, value) in &args.options.0 {
        import = import.option(key, value)?;
    }
    let imported = match &args.out {
        Some(out) => import.save(out)?,
        None => import.convert()?,
    };
    if !args.quiet {
        output::say(format_args!("{origin}: {}", imported.summary));
        imported.notes.iter().for_each(output::note);
    }
    match args.out {
        Some(_) => Ok(()),
        None => output::print(&imported.toml),
    }
}

fn sampler(url: &str, args: &Args) -> Result<FlinkSampler, Failure> {
    let mut sampler = FlinkSampler::new(url)?;
    if let Some(interval) = &args.interval {
        sampler = sampler.interval(interval)?;
    }
    if let Some(timeout) = &args.timeout {
        sampler = sampler.timeout(timeout)?;
    }
    Ok(if args.quiet { sampler } else { sampler.on_wait(|line| output::say(line)) })
}

static OPTIONS: LazyLock<Map<String, Json>> =
    LazyLock::new(|| serde_json::from_str(&Import::option_schemas()).unwrap_or_default());

/// A flag for each of the importer's options, with each value as it was typed.
#[derive(Debug)]
struct OptionFlags(Vec<(String, String)>);

fn flag(key: &'static str, schema: &'static Json) -> Arg {
    let text = |word: &str| schema[word].as_str().unwrap_or_default();
    // clap keeps its names for as long as the program runs.
    let long: &str = key.replace('_', "-").leak();
    let flag = Arg::new(key).long(long).value_name(text("x-value"));
    let flag = flag.help(text("description")).help_heading(text("x-group"));
    match (schema["type"][0].as_str(), choices(schema)) {
        (Some("integer"), _) => flag.value_parser(value_parser!(u64)),
        (Some("number"), _) => flag.value_parser(value_parser!(f64)),
        _ if schema["anyOf"][1]["type"] == "array" => flag.action(ArgAction::Append),
        (_, choices) if choices.is_empty() => flag,
        (_, choices) => flag.value_parser(choices),
    }
}

/// The words that a schema allows, each with its meaning if it has one.
fn choices(schema: &'static Json) -> Vec<PossibleValue> {
    let word = |word: &'static Json| word.as_str().map(PossibleValue::new);
    let described =
        |choice: &'static Json| Some(word(&choice["const"])?.help(choice["description"].as_str()?));
    let plain = schema["enum"].as_array().into_iter().flatten().filter_map(word);
    plain
        .chain(schema["anyOf"][0]["oneOf"].as_array().into_iter().flatten().filter_map(described))
        .collect()
}

impl clap::Args for OptionFlags {
    fn augment_args(command: clap::Command) -> clap::Command {
        command.args(OPTIONS.iter().map(|(key, schema)| flag(key, schema)))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for OptionFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut given = Vec::new();
        for key in OPTIONS.keys() {
            let values = matches.get_raw(key).into_iter().flatten();
            given.extend(values.map(|value| (key.clone(), value.to_string_lossy().into_owned())));
        }
        Ok(Self(given))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}
