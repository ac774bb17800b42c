//! Loads a scenario, and checks all of it before any work starts.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::read::settings::Placers;
use super::repeat::{Indices, Templates};
use super::template::{ScenarioTemplate, TreeUse};
use super::tree::{self, Data, Document, Edit, Files, Home, Value, check, selects_file, slot};
use super::{FigureSettings, MAX_MESSAGES, Point, bundled, precedence, tracks};
use crate::input::Diagnostic;
use crate::input::keys::SCENARIO;
use crate::input::quantity::Dimension;
use crate::model::Instance;
use crate::placers::Registry;

/// A swept key.
#[derive(Clone, Debug, PartialEq)]
pub struct Param {
    pub key: String,
    /// `s`, `B`, `/s`, `bit/s`, `IPS`, `W` or `J/B`; `None` for counts, ratios and names.
    pub unit: Option<&'static str>,
    /// Whether its values are a logarithmic range.
    pub log: bool,
    /// Keys that move together have the same axis. The last axis changes fastest.
    pub axis: usize,
}

/// A checked scenario file, with the files that it names.
#[derive(Clone)]
pub struct Scenario {
    name: String,
    /// The file's name without folder or extension.
    pub(crate) stem: String,
    /// What the paths in placers' options are relative to.
    pub(crate) folder: PathBuf,
    pub(crate) figures: FigureSettings,
    pub(crate) params: Vec<Param>,
    /// What was assumed or ignored while loading, each a sentence.
    pub(crate) warnings: Vec<String>,
    /// The scenario without its sweep.
    pub(crate) base: Point,
    /// What `repeat` makes copies of, anywhere in the sweep.
    pub(crate) templates: Arc<Templates>,
    pub(crate) registry: Registry,
    template: ScenarioTemplate,
    /// The first values of the swept keys that the scenario cannot do without.
    filled: Vec<Edit>,
    max_messages: f64,
    /// What it was read from, with the overrides.
    text: Arc<(Document, Vec<String>)>,
}

impl Scenario {
    /// Loads a file or a bundled scenario. Each override is a `KEY=VALUE`, as `--set` takes it.
    ///
    /// # Errors
    /// When anything in it, or in a file that it names, is wrong.
    pub fn load(
        path: impl AsRef<Path>,
        overrides: &[&str],
        registry: &Registry,
    ) -> Result<Self, Diagnostic> {
        Self::load_with(path.as_ref(), overrides, registry, MAX_MESSAGES)
    }

    /// As [`Self::load`], under another limit on the messages of one run.
    pub(crate) fn load_with(
        path: &Path,
        overrides: &[&str],
        registry: &Registry,
        max_messages: f64,
    ) -> Result<Self, Diagnostic> {
        let document = tree::open(path, "scenario", bundled::SCENARIOS)?;
        let mut stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let mut warnings = Vec::new();
        if matches!(document.home, Home::Bundled) {
            stem = stem.trim().to_lowercase();
            let local = path.with_extension("toml");
            if local.is_file() {
                let (name, local) = (path.display(), local.display());
                warnings.push(format!(
                    "this is the bundled `{name}`; write `{local}` for the file here"
                ));
            }
        }
        Self::read((document, Arc::default()), stem, warnings, overrides, registry, max_messages)
    }

    /// A bundled scenario, whatever files the working directory has.
    pub(crate) fn bundled(
        name: &str,
        overrides: &[&str],
        registry: &Registry,
    ) -> Result<Self, Diagnostic> {
        let file = bundled::find(bundled::SCENARIOS, name)
            .ok_or_else(|| Diagnostic::new(format!("no bundled scenario is called `{name}`")))?;
        let source = (tree::bundled_document(file), Arc::default());
        Self::read(source, name.into(), Vec::new(), overrides, registry, MAX_MESSAGES)
    }

    /// Reads a scenario from text. Its paths are relative to the working directory.
    ///
    /// # Errors
    /// As [`Self::load`].
    pub fn parse(text: &str, registry: &Registry) -> Result<Self, Diagnostic> {
        Self::parse_with(text, &[], registry)
    }

    /// As [`Self::parse`], with overrides.
    #[doc(hidden)]
    pub fn parse_with(
        text: &str,
        overrides: &[&str],
        registry: &Registry,
    ) -> Result<Self, Diagnostic> {
        let document = Document {
            name: "scenario".into(),
            text: text.into(),
            home: Home::Folder(PathBuf::new()),
        };
        Self::read(
            (document, Arc::default()),
            "scenario".into(),
            Vec::new(),
            overrides,
            registry,
            MAX_MESSAGES,
        )
    }

    /// The text that it was read from, with more overrides and with placers that a program has
    /// given for `compare` and `planners`.
    ///
    /// # Errors
    /// As [`Self::load`].
    #[doc(hidden)]
    pub fn with(&self, more: &[&str], registry: &Registry) -> Result<Self, Diagnostic> {
        let (document, earlier) = &*self.text;
        let all = Vec::from_iter(earlier.iter().map(String::as_str).chain(more.iter().copied()));
        // The files stay as they were read, unless another takes the place of one with its notes.
        let selects = |text: &&str| {
            Edit::parse(text, &self.folder).is_ok_and(|edit| selects_file(&edit.path))
        };
        let files = if more.iter().any(selects) {
            Arc::default()
        } else {
            Arc::clone(&self.template.files)
        };
        Self::read(
            (document.clone(), files),
            self.stem.clone(),
            Vec::new(),
            &all,
            registry,
            self.max_messages,
        )
    }

    /// Refuses a program's placer whose name also stands for another, or for the judge of the draws.
    #[doc(hidden)]
    pub fn refuse_taken_names(&self) -> Result<(), Diagnostic> {
        let is_own = |name: &str| self.registry.has_own(name);
        let other = self.base.placers().find(|spec| is_own(&spec.name) && spec.kind != spec.name);
        let judge = self.base.run.redraw_until_feasible.iter().find(|spec| is_own(&spec.kind));
        let taken = other.map(|spec| &spec.name).or(judge.map(|spec| &spec.kind));
        taken.map_or(Ok(()), |name| {
            Err(Diagnostic::new(format!("the scenario already uses a placer called `{name}`"))
                .help("give yours another name"))
        })
    }

    /// What was assumed or ignored while it was read, each a sentence.
    #[doc(hidden)]
    pub fn notes(&self) -> &[String] {
        &self.warnings
    }

    fn read(
        (document, files): (Document, Arc<Files>),
        stem: String,
        mut warnings: Vec<String>,
        overrides: &[&str],
        registry: &Registry,
        max_messages: f64,
    ) -> Result<Self, Diagnostic> {
        let folder = match &document.home {
            Home::Folder(folder) => folder.clone(),
            _ => PathBuf::new(),
        };
        let text = Arc::new((document.clone(), overrides.iter().map(|&own| own.into()).collect()));
        let written = tree::parse(document)?;
        refuse_part(&written)?;
        let overrides =
            overrides.iter().map(|text| Edit::parse(text, &folder)).collect::<Result<_, _>>()?;
        let mut template = ScenarioTemplate::new(written, overrides, registry, &mut warnings)?;
        template.files = files;
        let doubts = template.doubts();
        // A slip in braces shows as some other error, such as a name that is missing.
        let explained = |error| doubts.iter().fold(error, Diagnostic::note);
        let (base, filled) = base(&template, registry, max_messages).map_err(explained)?;
        let name =
            base.root.get("name").map(|name| name.text().trim()).filter(|name| !name.is_empty());
        let swept = Vec::from_iter(template.sweep.keys().map(|own| own.key()));
        let mut scenario = Self {
            name: name.unwrap_or(&stem).into(),
            figures: FigureSettings::read(&Placers { root: &base.root, registry }, &swept)?,
            registry: registry.clone(),
            params: Vec::new(),
            templates: Arc::default(),
            stem,
            folder,
            warnings,
            base,
            template,
            filled,
            max_messages,
            text,
        };
        let (found, templates) = scenario.verify(&scenario.template).map_err(explained)?;
        scenario.templates = templates.into();
        scenario.warnings.extend(doubts);
        scenario.warnings.extend(scenario.idle_edits()?);
        scenario.warnings.extend(scenario.template.files.notes().into_iter().chain(found));
        scenario.params = scenario.read_params()?;
        Ok(scenario)
    }

    /// How each trace was understood, in a line.
    pub(crate) fn traces(&self) -> Vec<String> {
        self.template.files.traces()
    }

    /// Warnings of the overrides and swept keys that some or all runs do not feel.
    fn idle_edits(&self) -> Result<Vec<String>, Diagnostic> {
        let ScenarioTemplate { sweep, overrides, .. } = &self.template;
        let mut warnings = self.unused_keys(&self.template);
        if !overrides.is_empty() && !self.templates.is_empty() {
            let last = self.point(self.points() - 1)?;
            warnings.extend(precedence::in_copies(sweep, overrides, &last.indices));
        }
        Ok(warnings)
    }

    fn read_params(&self) -> Result<Vec<Param>, Diagnostic> {
        let mut first = self.point(0)?;
        let mut params = Vec::new();
        for (axis, keys) in self.template.sweep.axes.iter().enumerate() {
            for swept in keys {
                let unit = shown(&mut first.root, &first.indices, &swept.edit(0))?
                    .dimension()
                    .map(|dimension| dimension.unit());
                params.push(Param { key: swept.key(), unit, log: swept.is_log(), axis });
            }
        }
        Ok(params)
    }

    /// Its `name`, or else the stem of its file.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The first draw of the instance with this number, from 0, without the sweep.
    ///
    /// # Errors
    /// When the drawn values break a limit.
    pub fn instance(&self, number: u64) -> Result<Instance, Diagnostic> {
        self.base.instance(number, 0)
    }

    /// How many points the sweep has; 1 without a sweep.
    pub(crate) fn points(&self) -> usize {
        self.template.sweep.points()
    }

    pub(crate) fn point(&self, index: usize) -> Result<Point, Diagnostic> {
        let edits = self.template.sweep.edits(index);
        if edits.is_empty() {
            return Ok(self.base.clone());
        }
        let build = || {
            let mut point = point(&self.template, &edits, &self.registry, self.max_messages)?;
            let mut root = point.root.clone();
            for (edit, swept) in edits.iter().zip(self.template.sweep.keys()) {
                let value = shown(&mut root, &point.indices, edit)?;
                // An override of one of its keys makes a table of the runtime's name.
                let is_name = swept.is_by_name(&edit.value);
                let value = value.get("use").filter(|_| is_name).unwrap_or(&value);
                point.params.insert(edit.path.join("."), value.json());
            }
            Ok(point)
        };
        build().map_err(|error| self.at_point(error, index))
    }

    /// A point of the sweep with one more key set, and that key's value as it was read.
    pub(super) fn point_with(
        &self,
        index: usize,
        edit: &Edit,
    ) -> Result<(Point, Value), Diagnostic> {
        let mut edits = self.template.sweep.edits(index);
        edits.push(edit.clone());
        let point = point(&self.template, &edits, &self.registry, self.max_messages)?;
        let value = shown(&mut point.root.clone(), &point.indices, edit)?;
        Ok((point, value))
    }

    /// Says at which point of the sweep an error arose.
    pub(super) fn at_point(&self, error: Diagnostic, index: usize) -> Diagnostic {
        let value =
            |edit: &Edit| format!("{} = {}", edit.path.join("."), tree::inline(&edit.value));
        let values: Vec<_> = self.template.sweep.edits(index).iter().map(value).collect();
        if values.is_empty() {
            error
        } else {
            error.note(format!("in the sweep, at {}", values.join(", ")))
        }
    }

    /// One file that loads to the same runs, with the overrides and the named files in it.
    #[doc(hidden)]
    pub fn resolved_toml(&self) -> String {
        // Loading has put the same trees together from the same files.
        self.template
            .resolved(&self.filled, &self.base.root, &self.name, TreeUse::Saving)
            .unwrap_or_else(|error| format!("# {}\n", error.message()))
    }

    /// The scenario with the copies that `repeat` stands for written out, as `check --expand`
    /// prints it. It has the overrides and the named files in it, and gives the same results.
    ///
    /// # Errors
    /// When the sweep changes `repeat` or a template, so that its points have different copies.
    pub fn expanded_toml(&self) -> Result<String, Diagnostic> {
        self.template.resolved(&self.filled, &self.base.root, &self.name, TreeUse::Expanding)
    }
}

impl std::fmt::Debug for Scenario {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Scenario").field("name", &self.name).finish_non_exhaustive()
    }
}

fn point(
    template: &ScenarioTemplate,
    edits: &[Edit],
    registry: &Registry,
    max_messages: f64,
) -> Result<Point, Diagnostic> {
    let (root, indices, templates) = template.assemble(edits)?;
    let root = check(&root, &SCENARIO, "", registry)?;
    Point::new(root, (indices, templates), registry, max_messages)
}

/// The scenario without its sweep. If that lacks a key which only the sweep gives, it takes the
/// first value.
fn base(
    template: &ScenarioTemplate,
    registry: &Registry,
    max_messages: f64,
) -> Result<(Point, Vec<Edit>), Diagnostic> {
    let mut filled = template.sweep.edits(0);
    if filled.is_empty() {
        return Ok((point(template, &[], registry, max_messages)?, filled));
    }
    // No run is made here, so the limit on messages is for the points of the sweep.
    let whole = |edits: &[Edit]| {
        let point = point(template, edits, registry, f64::INFINITY)?;
        point.instance(0, 0).map(|_| point)
    };
    if let Ok(point) = whole(&[]) {
        return Ok((point, Vec::new()));
    }
    filled.retain(|edit| !template.is_written(&edit.path));
    Ok((whole(&filled)?, filled))
}

/// A swept value as results show it: checked, and a file by its name.
fn shown(root: &mut Value, indices: &Indices, edit: &Edit) -> Result<Value, Diagnostic> {
    let value = &edit.value;
    let is_file = selects_file(&edit.path) || edit.path.iter().skip(3).any(|key| key == "trace");
    let is_file = is_file || tracks::selects_track(&edit.path);
    match value.get("name").filter(|_| is_file) {
        Some(name) => Ok(name.clone()),
        None if is_file => Ok(option_quantity(edit).unwrap_or_else(|| value.clone())),
        // Each copy fills this in differently.
        None if !indices.named_by(&tree::inline(value)).is_empty() => Ok(value.clone()),
        None if !indices.named_by(&edit.path.join(".")).is_empty() => {
            in_copies(root, indices, edit)
        }
        None => slot(root, &edit.path, value).cloned(),
    }
}

/// The checked value of a template's key, from a copy that no entry of its own has changed there.
fn in_copies(root: &mut Value, indices: &Indices, edit: &Edit) -> Result<Value, Diagnostic> {
    let Edit { path, value } = edit;
    for key in indices.names(&path.join(".")).take(100) {
        let checked = slot(root, &Vec::from_iter(key.split('.').map(String::from)), value)?;
        if Arc::ptr_eq(&checked.document, &value.document) && checked.span == value.span {
            return Ok(checked.clone());
        }
    }
    Ok(value.clone())
}

/// The value of an import option such as `edge_cpu`, which importers take as text.
fn option_quantity(edit: &Edit) -> Option<Value> {
    let dimension = match edit.path.last()?.rsplit('_').next()? {
        "cpu" => Dimension::Speed,
        "bandwidth" | "bandwidth_back" => Dimension::Bandwidth,
        "latency" | "every" => Dimension::Time,
        _ => return None,
    };
    let number = dimension.parse(edit.value.text()).ok()?;
    Some(edit.value.with(Data::Quantity(number, dimension)))
}

/// A topology or application file is a likely thing to be given in a scenario's place.
fn refuse_part(root: &Value) -> Result<(), Diagnostic> {
    let marks = [("nodes", "topology"), ("sites", "topology"), ("streams", "application")];
    let whole = root.has("topology") || root.has("application");
    match marks.iter().find_map(|(key, part)| Some((root.get(key)?, part))).filter(|_| !whole) {
        Some((value, part)) => Err(value
            .key_error(format!("this file is not a scenario, but only its {part}"))
            .help(format!("name it in a scenario: {part} = \"{}\"", root.document.name))),
        None => Ok(()),
    }
}
