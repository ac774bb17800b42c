//! `edgeplace import`.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::{Failure, output};
use crate::import::{self, ImportOptions, Target};
use crate::input::text;
use crate::scenario::Diagnostic;

const EXAMPLES: &str = "\
Reads GraphML, GML, node-link JSON, BRITE, YAFS and iFogSim topologies, and Graphviz DOT
applications. The format is told from the content. Every assumption is reported on stderr.

Examples:
  edgeplace import Geant2012.graphml --out geant.toml
  edgeplace import Geant2012.graphml --cloud DE,UK --edge-sites 4 --out geant.toml
  edgeplace import pipeline.dot --default operator.cpu=5000 --default source.rate=50/s";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The topology or application to convert
    file: PathBuf,
    /// Write the TOML to this file instead of stdout
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Replace a file at --out that `import` did not write
    #[arg(long, requires = "out")]
    force: bool,
    /// Leave out the report of assumptions, which also heads the TOML
    #[arg(long, short)]
    quiet: bool,
    #[command(flatten)]
    options: ImportOptions,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let name = args.file.display().to_string();
    let target = args.out.as_deref().map_or(Target::Stdout, Target::File);
    let imported = import::convert_for(target, &name, &text::read(&args.file)?, &args.options)?.ok_or_else(|| {
        Diagnostic::new(format!("`{name}` is in no format that can be imported"))
            .note("the formats are GraphML, GML, node-link JSON, BRITE, YAFS, iFogSim and Graphviz DOT")
            .help("a scenario uses TOML files and CSV traces as they are")
    })?;
    if let Some(out) = &args.out {
        write(out, &imported.toml, args.force)?;
    }
    if !args.quiet {
        output::say(format_args!("{name}: {}", imported.summary));
        imported.notes.iter().for_each(output::note);
    }
    match args.out {
        Some(_) => Ok(()),
        None => output::print(&imported.toml),
    }
}

/// Writes the whole file or none of it.
fn write(path: &Path, toml: &str, force: bool) -> Result<(), Diagnostic> {
    let name = path.display();
    let replaceable = || {
        text::read(path)
            .is_ok_and(|old| force || old.is_empty() || old.starts_with(import::HEADING))
    };
    if path.exists() && !replaceable() {
        let error =
            Diagnostic::new(format!("`{name}` exists, and `edgeplace import` did not write it"));
        return Err(error.help(if path.is_file() {
            "choose another name, or add --force"
        } else {
            "--out names a file to write"
        }));
    }
    let attempt = || {
        let folder =
            path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        // Made as any file is, so that it gets the usual permissions rather than private ones.
        let mut file =
            tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
        file.write_all(toml.as_bytes())?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    attempt()
        .map_err(|error: std::io::Error| Diagnostic::new(format!("cannot write `{name}`: {error}")))
}
