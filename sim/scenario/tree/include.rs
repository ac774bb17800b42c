//! Grafts the files that a scenario names into its tree. Each is read once.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::IndexSet;
use serde::de::DeserializeOwned;

use super::saved_placement;
use super::scalar::{self, expected};
use super::track_files::TrackFiles;
use super::write::inline;
use super::{Data, Document, Edit, Home, Value, flatten, parse, split_path};
use crate::import::trace::{TraceFile, TraceOptions};
use crate::import::{self, Destination, ImportOptions, OptionSchemas, ScenarioPart};
use crate::input::Diagnostic;
use crate::input::keys::FileType;
use crate::input::limits::MAX_INCLUDES;
use crate::input::quantity::Dimension;
use crate::model::wording::some_of;
use crate::scenario::bundled::{self, Bundled};

/// The sections that can be files of their own.
pub const PARTS: [&str; 2] = ["application", "topology"];

/// The keys that may stand beside `file`.
pub fn options_of(file: FileType) -> &'static OptionSchemas {
    match file {
        FileType::Graph => &import::GRAPH_OPTIONS,
        FileType::Trace => &import::trace::TRACE_OPTIONS,
        FileType::Track => &import::track::TRACK_OPTIONS,
    }
}

/// Whether an override has a say in which file is read or how, rather than editing what was read.
pub fn selects_file(path: &[String]) -> bool {
    let option = |key: &str| key == "file" || options_of(FileType::Graph).contains_key(key);
    match path {
        [part] => PARTS.contains(&part.as_str()),
        [part, key, ..] => PARTS.contains(&part.as_str()) && option(key),
        [] => false,
    }
}

/// Reads the file at `path` or, without one, the bundled file of that name.
pub fn open(path: &Path, what: &str, bundle: &[Bundled]) -> Result<Document, Diagnostic> {
    let name = path.to_string_lossy();
    let bundled = bundled::find(bundle, &name).filter(|_| path.extension().is_none());
    match bundled {
        Some(file) if !path.is_file() => Ok(bundled_document(file)),
        None if !path.exists() => Err(not_found(path, &name, what, bundle)),
        _ => read(path),
    }
}

pub fn bundled_document(file: Bundled) -> Document {
    Document {
        name: format!("{} (bundled)", file.name),
        text: file.text.into(),
        home: Home::Bundled,
    }
}

fn read(path: &Path) -> Result<Document, Diagnostic> {
    let home = Home::Folder(path.parent().unwrap_or(path).into());
    Ok(Document { name: path.display().to_string(), text: crate::input::text::read(path)?, home })
}

fn not_found(path: &Path, name: &str, what: &str, bundle: &[Bundled]) -> Diagnostic {
    let shown = path.display();
    let error = Diagnostic::new(match bundle.is_empty() || path.extension().is_some() {
        true => format!("there is no file `{shown}`"),
        false => format!("there is no file `{shown}`, and no bundled {what} of that name"),
    });
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    let beside =
        std::fs::read_dir(folder.unwrap_or(Path::new("."))).into_iter().flatten().flatten();
    let files = beside.take(10_000).filter(|entry| entry.path().is_file());
    let mut files: Vec<_> =
        files.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    files.sort();
    let file = path.file_name().unwrap_or_default().to_string_lossy();
    match crate::input::near(&file, files.iter().map(String::as_str)) {
        Some(meant) => error
            .help(format!("did you mean `{}`?", Path::new(name).with_file_name(meant).display())),
        None => error.suggest(name, bundle.iter().map(|file| file.name)),
    }
}

/// Where the text of `name` leads, whether or not a file is there.
fn locate(name: &Value) -> Option<PathBuf> {
    let relative = name.text().trim();
    let folders = match &name.document.home {
        Home::Folder(folder) => vec![folder.as_path()],
        Home::CommandLine(folder) => vec![folder.as_path(), Path::new("")],
        Home::Bundled => Vec::new(),
    };
    let spellings = [relative.to_string(), relative.replace('\\', "/")];
    let mut paths =
        folders.iter().flat_map(|folder| spellings.iter().map(|path| folder.join(path)));
    paths.clone().find(|path| path.is_file()).or_else(|| paths.next())
}

/// The absolute path of a name such as `tracks/user{user}.csv`, from which its copies' files are found.
fn locate_copies(name: &Value) -> Option<PathBuf> {
    let relative = name.text().trim().replace('\\', "/");
    let (before, _) = relative.split_once('{')?;
    let (within, stem) = before.split_at(before.rfind('/').map_or(0, |at| at + 1));
    let folders = match &name.document.home {
        Home::Folder(folder) => vec![folder.as_path()],
        Home::CommandLine(folder) => vec![folder.as_path(), Path::new("")],
        Home::Bundled => Vec::new(),
    };
    let holds_copies = |folder: &PathBuf| {
        let mut files = std::fs::read_dir(folder).into_iter().flatten().flatten();
        files.any(|file| file.file_name().to_string_lossy().starts_with(stem))
    };
    let absolute = |folder| Path::new(".").join(folder).join(within).canonicalize().ok();
    let folder = folders.into_iter().filter_map(absolute).find(holds_copies)?;
    Some(folder.join(&relative[within.len()..]))
}

/// A value that names a file, taken apart.
struct FileReference {
    name: Value,
    /// The reader's own keys.
    options: Value,
    /// The other keys.
    overlay: Value,
}

impl FileReference {
    fn of(value: &Value, holds: FileType) -> Result<Option<Self>, Diagnostic> {
        let is_option = |key: &str| options_of(holds).contains_key(key);
        let name = match (&value.data, value.get("file")) {
            (Data::Text(_), _) => value.clone(),
            (_, Some(name)) => scalar::text(name)?,
            (Data::Table(_) | Data::Trace(..), None) => {
                return match value.entries().find(|(key, _)| is_option(key)) {
                    Some((key, option)) => Err(option.key_error(format!(
                        "`{key}` says how to read a file, but there is no `file`"
                    ))),
                    None => Ok(None),
                };
            }
            _ => return Err(expected(value, "a table, or the name of a file in quotes")),
        };
        let others = value.entries().filter(|(key, _)| *key != "file");
        let (options, overlay): (Vec<_>, Vec<_>) =
            others.map(|(key, value)| (key, value.clone())).partition(|(key, _)| is_option(key));
        Ok(Some(Self {
            name,
            options: value.with_table(options),
            overlay: value.with_table(overlay),
        }))
    }

    fn options<T: DeserializeOwned>(&self) -> Result<T, Diagnostic> {
        let read = |table: &Value| serde_json::from_value::<T>(table.json());
        for (key, value) in self.options.entries() {
            read(&value.with_table([(key, value.clone())]))
                .map_err(|error| value.error(format!("`{key}` cannot be this: {error}")))?;
        }
        read(&self.options).map_err(|error| self.options.error(error.to_string()))
    }
}

/// The files read so far. A study sees each as it was when the scenario was loaded.
#[derive(Debug, Default)]
pub struct Files(Mutex<FileCache>, TrackFiles);

#[derive(Debug, Default)]
struct FileCache {
    texts: BTreeMap<PathBuf, Arc<Document>>,
    /// By the file and the options that it was read with.
    values: BTreeMap<String, Value>,
    /// Each with its file.
    notes: IndexSet<(String, String)>,
    traces: IndexSet<String>,
}

impl Files {
    fn cache(&self) -> MutexGuard<'_, FileCache> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What importers assumed or repaired. A note on many files, such as each copy's, comes once.
    pub fn notes(&self) -> Vec<String> {
        const MOST_APART: usize = 3;
        let (cache, mut files) = (self.cache(), BTreeMap::<_, Vec<_>>::new());
        cache.notes.iter().for_each(|(file, note)| files.entry(note).or_default().push(file));
        let sentences = cache.notes.iter().filter_map(|(file, note)| match &files[note] {
            few if few.len() <= MOST_APART => Some(format!("{file}: {note}")),
            many => (many[0] == file).then(|| format!("{}: {note}", some_of(many.iter(), 1))),
        });
        sentences.chain(self.1.notes()).collect()
    }

    /// How each trace was understood.
    pub fn traces(&self) -> Vec<String> {
        self.cache().traces.iter().cloned().collect()
    }

    fn document(
        &self,
        name: &Value,
        what: &str,
        bundle: &[Bundled],
    ) -> Result<Arc<Document>, Diagnostic> {
        let path = locate(name);
        if let Some(known) = path.as_ref().and_then(|path| self.cache().texts.get(path).cloned()) {
            return Ok(known);
        }
        let written = name.text().trim();
        let kept =
            bundled::find(bundled::KEPT_APPLICATIONS, written).filter(|_| what == "application");
        let bundled =
            kept.or(bundled::find(bundle, written)).filter(|_| !written.ends_with(".toml"));
        let document = Arc::new(
            match (&path, bundled) {
                (Some(path), None) if path.exists() => read(path),
                (Some(path), _) if path.is_file() => read(path),
                (_, Some(file)) => return Ok(Arc::new(bundled_document(file))),
                _ => Err(not_found(
                    path.as_deref().unwrap_or(written.as_ref()),
                    written,
                    what,
                    bundle,
                )),
            }
            .map_err(|error| name.locate(error))?,
        );
        self.cache().texts.extend(path.map(|path| (path, Arc::clone(&document))));
        Ok(document)
    }

    fn once(
        &self,
        document: &Document,
        options: &str,
        make: impl FnOnce() -> Result<(Value, Vec<String>), Diagnostic>,
    ) -> Result<Value, Diagnostic> {
        let key = format!("{}\n{options}", document.name);
        if let Some(known) = self.cache().values.get(&key) {
            return Ok(known.clone());
        }
        let (value, notes) = make()?;
        let mut cache = self.cache();
        cache.notes.extend(notes.into_iter().map(|note| (document.name.clone(), note)));
        cache.values.insert(key, value.clone());
        Ok(value)
    }

    /// The application or topology that `value` stands for. One from a file is named after it.
    pub fn part(&self, part: &str, value: &Value) -> Result<Value, Diagnostic> {
        self.part_within(part, value, &mut Vec::new())
    }

    fn part_within(
        &self,
        part: &str,
        value: &Value,
        chain: &mut Vec<(PathBuf, String)>,
    ) -> Result<Value, Diagnostic> {
        let Some(reference) = FileReference::of(value, FileType::Graph)? else {
            return Ok(value.clone());
        };
        let name = &reference.name;
        let bundle = if part == "topology" { bundled::TOPOLOGIES } else { bundled::SCENARIOS };
        let document = self.document(name, part, bundle)?;
        let identity = Path::new(&document.name).canonicalize().unwrap_or((&document.name).into());
        if let Some(first) = chain.iter().position(|(known, _)| *known == identity) {
            let names = chain[first..].iter().chain([&chain[first]]).map(|file| file.1.as_str());
            let ring = names.collect::<Vec<_>>().join(" → ");
            return Err(name.error(format!("a file includes itself: {ring}")));
        }
        if chain.len() == MAX_INCLUDES {
            return Err(name.error(format!(
                "files include each other deeper than the limit of {MAX_INCLUDES}"
            )));
        }
        chain.push((identity, document.name.clone()));
        let file = self.import(part, &reference, &document)?;
        // A scenario, or any file with a `[topology]` heading, lends that section.
        let mut table = self.part_within(part, file.get(part).unwrap_or(&file), chain)?;
        table.table_mut().insert("name".into(), name.clone());
        if let Some(indices) = file.get("repeat").and_then(Value::table) {
            let lent = table.table_mut().entry("repeat".into()).or_insert(file.with_table([]));
            lent.table_mut().extend(indices.clone());
        } else if let Some(wrong) = file.get("repeat") {
            return Err(expected(wrong, "a table").help("write it as in repeat = { shop = 40 }"));
        }
        let mut root = value.with_table([(part, table)]);
        for (key, value) in flatten(&reference.overlay, &|_| false) {
            Edit { path: split_path(&format!("{part}.{key}"), &value)?, value }.apply(&mut root)?;
        }
        Ok(root.get(part).unwrap_or(&root).clone())
    }

    fn import(
        &self,
        part: &str,
        reference: &FileReference,
        document: &Document,
    ) -> Result<Value, Diagnostic> {
        let Document { name, text, home } = document;
        let mut options: ImportOptions = reference.options()?;
        for (role, keys) in
            reference.overlay.entries_of("defaults").filter(|_| part == "application")
        {
            let typed = |(key, value)| format!("{role}.{key}={}", inline(value));
            options.defaults.0.extend(keys.entries().map(typed));
        }
        let radio =
            reference.overlay.get("defaults").into_iter().flat_map(|d| d.entries_of("radio"));
        options.radio_keys = radio.map(|(key, _)| key.into()).collect();
        self.once(document, &format!("{part} {options:?}"), || {
            let converted = import::convert(name, text, &options, Destination::Scenario);
            let Some(imported) = converted.map_err(|error| reference.name.locate(error))? else {
                if let Some((key, option)) = reference.options.entries().next() {
                    return Err(option.key_error(format!(
                        "`{key}` is for other tools' files, and `{name}` is TOML"
                    )));
                }
                return Ok((parse(document.clone())?, Vec::new()));
            };
            if (imported.section == ScenarioPart::Topology) != (part == "topology") {
                return Err(reference
                    .name
                    .error(format!("`{name}` holds no {part}"))
                    .note(imported.summary));
            }
            let name = format!("{name} (as `edgeplace import` converts it)");
            Ok((parse(Document { name, text: imported.toml, home: home.clone() })?, imported.notes))
        })
    }

    /// The trace of rates or bandwidths that `value` stands for.
    pub fn trace(&self, value: &Value, dimension: Dimension) -> Result<Value, Diagnostic> {
        let Some(reference) = FileReference::of(value, FileType::Trace)? else {
            return Ok(value.clone());
        };
        if let Some((key, unknown)) = reference.overlay.entries().next() {
            let error = unknown.key_error(format!("unknown key `{key}`"));
            return Err(error.suggest(key, options_of(FileType::Trace).keys().map(String::as_str)));
        }
        let options: TraceOptions = reference.options()?;
        let document = self.document(&reference.name, "trace", &[])?;
        let Document { name, text, .. } = &*document;
        if name.to_lowercase().ends_with(".toml") {
            if let Some((key, option)) = reference.options.entries().next() {
                return Err(
                    option.key_error(format!("`{key}` is for CSV files, and `{name}` is TOML"))
                );
            }
            return self.once(&document, "steps", || {
                let mut steps = parse(Document::clone(&document))?;
                steps.table_mut().shift_remove("format");
                Ok((steps, Vec::new()))
            });
        }
        let read = self.once(&document, &format!("{dimension:?} {options:?}"), || {
            let read = import::trace::read(name, text, &options, dimension);
            let TraceFile { steps, summary, notes } = read.map_err(|error| value.locate(error))?;
            // What tells the readings of one file apart, as in a sweep.
            let scales = [("time_scale", options.time_scale), ("rate_scale", options.rate_scale)];
            let scales = scales.into_iter().filter_map(|(key, by)| Some(format!("{key} {}", by?)));
            let chosen = Vec::from_iter(options.series.0.iter().cloned().chain(scales)).join(", ");
            let chosen = if chosen.is_empty() { chosen } else { format!(" ({chosen})") };
            self.cache().traces.insert(format!("{name}{chosen}: {summary}"));
            Ok((value.with(Data::trace(steps.into_iter(), dimension)), notes))
        })?;
        Ok(value.with(read.data))
    }

    /// The `mobility` that `value` stands for.
    pub fn track(&self, value: &Value) -> Result<Value, Diagnostic> {
        let is_list = value.list().is_some();
        let reference = if is_list { None } else { FileReference::of(value, FileType::Track)? };
        let Some(reference) = reference else { return Ok(value.clone()) };
        if let Some((key, unknown)) = reference.overlay.entries().next() {
            let error = unknown.key_error(format!("`{key}` cannot stand beside `file`"));
            return Err(error.suggest(key, options_of(FileType::Track).keys().map(String::as_str)));
        }
        let path = locate(&reference.name).unwrap_or_default();
        // The text is many times the size of its points, and is not kept.
        let load = || {
            let document = self.document(&reference.name, "track", &[]);
            self.cache().texts.remove(&path);
            document
        };
        Ok(value.with(Data::Track(self.1.track(value, &path, &reference.options()?, load)?)))
    }

    /// The table of a `fixed` placer, with the placement in its `file` added to `on`.
    /// `expand` makes the copies that the file's templates stand for.
    pub fn placement(
        &self,
        table: &Value,
        expand: impl FnOnce(&Value) -> Result<Value, Diagnostic>,
    ) -> Result<Value, Diagnostic> {
        let Some(file) = table.get("file") else { return Ok(table.clone()) };
        let document = self.document(&scalar::text(file)?, "placement", &[])?;
        let saved = self.once(&document, "placement", || {
            Ok((saved_placement::read(Document::clone(&document))?, Vec::new()))
        })?;
        let mut nodes = expand(&saved)?;
        if let Some(on) = table.get("on") {
            let changes = on.table().ok_or_else(|| expected(on, "a table"))?;
            // An operator's name in `on` stands for all its replicas in the file.
            nodes.table_mut().retain(|name, _| !on.has(name.split('#').next().unwrap_or(name)));
            nodes.table_mut().extend(changes.clone());
        }
        let mut table = table.clone();
        table.table_mut().insert("on".into(), nodes);
        Ok(table)
    }

    /// `value` with the file that it names, if any, under a path that holds in any folder.
    pub fn anchor(value: &Value) -> Value {
        let name = value.get("file").unwrap_or(value);
        let path = locate(name).filter(|path| path.is_file()).and_then(|p| p.canonicalize().ok());
        let path = path.or_else(|| locate_copies(name));
        let mut anchored = value.clone();
        match path.map(|path| name.with_text(&path.to_string_lossy())) {
            Some(name) if value.has("file") => {
                drop(anchored.table_mut().insert("file".into(), name))
            }
            Some(name) => anchored = name,
            None => {}
        }
        anchored
    }
}
