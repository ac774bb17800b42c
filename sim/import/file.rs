//! Imports files or a running Flink job, and saves what they become.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::convert::{HEADING, Imported, convert, convert_job, with_heading};
use super::converted::Destination;
use super::flink::{FlinkAnswer, FlinkSampler};
use super::graph::GraphFile;
use super::options::{GRAPH_OPTIONS, ImportOptions};
use super::trace::TRACE_OPTIONS;
use super::{formats, trace_import};
use crate::input::{Diagnostic, text, whole_file};

/// Converts another tool's topology or application, or a trace, as `edgeplace import` does.
///
/// It reads GraphML, GML, node-link JSON, BRITE, YAFS, iFogSim, Graphviz DOT, CSV files of sites
/// and of traces, and a Flink job's plan and metrics, and tells the format from the content.
///
/// ```no_run
/// use edgeplace::Import;
///
/// let import = Import::new("Geant2012.graphml").option("cloud", "DE,UK")?.option("edge_sites", 4)?;
/// for note in import.save("geant.toml")?.notes {
///     eprintln!("{note}");
/// }
/// # Ok::<(), edgeplace::Diagnostic>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Import {
    paths: Vec<PathBuf>,
    sampler: Option<FlinkSampler>,
    /// As they would stand beside `file` in a scenario.
    options: serde_json::Map<String, serde_json::Value>,
    /// Likewise, for a trace.
    trace_options: serde_json::Map<String, serde_json::Value>,
    force: bool,
}

impl Import {
    /// An import of this file, with no options.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self::of(vec![path.into()], None)
    }

    /// An import of a running Flink job, which is measured when it is converted or saved.
    pub fn flink(sampler: FlinkSampler) -> Self {
        Self::of(Vec::new(), Some(sampler))
    }

    fn of(paths: Vec<PathBuf>, sampler: Option<FlinkSampler>) -> Self {
        let (options, trace_options) = Default::default();
        Self { paths, sampler, options, trace_options, force: false }
    }

    /// Adds a further answer about the same Flink job. Other formats come in one file.
    pub fn and_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.paths.push(path.into());
        self
    }

    /// Sets one of the options in `docs/import.md` and `docs/traces.md`, named with `_` or `-`, to a value as its flag
    /// takes it. An option that takes several values, such as `rename`, keeps them all.
    ///
    /// # Errors
    /// When there is no such option, or the value is not of its type.
    pub fn option(mut self, name: &str, value: impl ToString) -> Result<Self, Diagnostic> {
        let (key, text) = (name.replace('-', "_"), value.to_string());
        if TRACE_OPTIONS.contains_key(&key) && !GRAPH_OPTIONS.contains_key(&key) {
            trace_import::set(&mut self.trace_options, &key, &text)?;
        } else {
            ImportOptions::set(&mut self.options, &key, &text)?;
        }
        Ok(self)
    }

    /// A JSON object with the name of each option, and the JSON Schema of its value.
    #[doc(hidden)]
    pub fn option_schemas() -> String {
        let mut all = GRAPH_OPTIONS.clone();
        all.extend(trace_import::flag_schemas());
        serde_json::to_string(&all).unwrap_or_default()
    }

    /// Whether [`Self::save`] may replace a file that no import wrote.
    pub fn force(self, force: bool) -> Self {
        Self { force, ..self }
    }

    /// Converts the file, and writes nothing.
    ///
    /// # Errors
    /// When the file cannot be read, is in none of the formats, or does not fit the options,
    /// and when a Flink job cannot be measured.
    pub fn convert(&self) -> Result<Imported, Diagnostic> {
        self.convert_for(Destination::Text)
    }

    /// Converts the file and writes it to `out`, with the paths of traces leading on from there.
    ///
    /// # Errors
    /// As [`Self::convert`], and when `out` cannot or may not be written. It is then as it was.
    pub fn save(&self, out: impl AsRef<Path>) -> Result<Imported, Diagnostic> {
        if self.sampler.is_some() {
            // Better said before the wait than after it.
            refuse_to_replace(out.as_ref(), self.force)?;
        }
        let imported = self.convert_for(Destination::File(out.as_ref()))?;
        refuse_to_replace(out.as_ref(), self.force)?;
        write(out.as_ref(), &imported.toml)?;
        Ok(imported)
    }

    fn convert_for(&self, destination: Destination) -> Result<Imported, Diagnostic> {
        let options = ImportOptions::of(&self.options)?;
        if let ([path], None) = (&self.paths[..], &self.sampler) {
            let (name, text) = (path.display().to_string(), text::read(path)?);
            let graph = match self.trace_options.is_empty() {
                true => convert(&name, &text, &options, destination)?,
                false => None,
            };
            return graph.map_or_else(|| self.convert_trace(&name, &text, destination), Ok);
        }
        if let Some(key) = self.trace_options.keys().next() {
            return Err(Diagnostic::new(format!("`{key}` is for a trace, which is one CSV file")));
        }
        let mut answers =
            self.paths.iter().map(|path| flink_answer(path)).collect::<Result<Vec<_>, _>>()?;
        if let Some(sampler) = &self.sampler {
            // One answer is enough to try the options on, so a wrong one costs no wait.
            let check = |answer: &FlinkAnswer| {
                convert_job(std::slice::from_ref(answer), &options, destination).map(drop)
            };
            answers.extend(sampler.sample(check)?);
        }
        convert_job(&answers, &options, destination)
    }

    /// What is no graph may be a trace.
    fn convert_trace(
        &self,
        name: &str,
        text: &str,
        to: Destination,
    ) -> Result<Imported, Diagnostic> {
        const SITES: &str = "sites need a header with `lat` and `lon`, or `x` and `y`; or name their columns, as in --columns id,lat,lon";
        let mut options = self.trace_options.clone();
        options.extend(self.options.clone());
        let foreign = options.keys().find(|key| !TRACE_OPTIONS.contains_key(*key));
        let is_table = [".csv", ".tsv"].iter().any(|end| name.to_lowercase().ends_with(end));
        match (foreign, self.trace_options.keys().next()) {
            _ if text.trim().is_empty() => Err(Diagnostic::new(format!("`{name}` is empty"))),
            (Some(foreign), Some(own)) => Err(Diagnostic::new(format!("`{own}` is for traces, and `{foreign}` is not"))),
            (None, Some(_)) => trace_import::convert(name, text, &options),
            (None, None) if is_table => trace_import::convert(name, text, &options).map_err(|error| error.note(format!("it was read as a trace; {SITES}"))),
            _ => Err(Diagnostic::new(format!("`{name}` is in no format that can be imported"))
                .note("the formats are GraphML, GML, node-link JSON, BRITE, YAFS, iFogSim, Graphviz DOT, Flink's JSON, and CSV of sites or traces")
                .help(SITES)
                .help("a trace's name ends in .csv, or an option such as --holds says that it is one")
                .help("a scenario uses TOML files as they are")),
        }
        .map(|converted| with_heading(converted, to))
    }
}

fn flink_answer(path: &Path) -> Result<FlinkAnswer, Diagnostic> {
    let (name, text) = (path.display().to_string(), text::read(path)?);
    if text.trim().is_empty() {
        return Err(Diagnostic::new(format!("`{name}` is empty"))
            .help("save the answer again, and see whether curl reports an error"));
    }
    let file = GraphFile { name: &name, text: &text };
    formats::refuse_fence(file)?;
    FlinkAnswer::read(file)?.ok_or_else(|| {
        Diagnostic::new(format!("several files were given, but `{name}` is not about a Flink job"))
            .note("only a job's plan and its answers to `GET /jobs/ID` are read together")
            .help("import other files one at a time; --out names the file to write")
    })
}

fn refuse_to_replace(path: &Path, force: bool) -> Result<(), Diagnostic> {
    let name = path.display();
    let replaceable =
        || text::read(path).is_ok_and(|old| force || old.is_empty() || old.starts_with(HEADING));
    if path.exists() && !replaceable() {
        let error =
            Diagnostic::new(format!("`{name}` exists, and `edgeplace import` did not write it"));
        return Err(error.help(if path.is_file() {
            "choose another name, or add --force"
        } else {
            "--out names a file to write"
        }));
    }
    Ok(())
}

fn write(path: &Path, toml: &str) -> Result<(), Diagnostic> {
    std::fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| whole_file::write(path, |file| file.write_all(toml.as_bytes())))
        .map_err(|error| Diagnostic::new(format!("cannot write `{}`: {error}", path.display())))
}
