//! A scenario's file, overrides and sweep, from which the tree at any point is put together.

use std::sync::Arc;

use super::repeat::{self, Indices, Templates};
use super::sweep::{Sweep, Swept};
use super::tree::{
    Data, Edit, Files, PARTS, Value, inline, plain_word, refuse_unknown_streams, selects_file,
    slot, stream_name, to_toml,
};
use super::{precedence, traces, tracks};
use crate::input::Diagnostic;
use crate::input::limits::FORMAT;
use crate::input::quantity::Dimension;
use crate::placers::{FIXED, Registry};

/// Many more steps of traces and points of tracks would make a resolved scenario too large to load.
const MAX_SAVED_STEPS: usize = 100_000;

/// What a tree is put together for.
#[derive(Clone, Copy, PartialEq)]
pub enum TreeUse {
    Running,
    /// As a file that keeps its templates.
    Saving,
    /// As a file with their copies.
    Expanding,
}

#[derive(Clone, Debug)]
pub struct ScenarioTemplate {
    /// The file as parsed, without its sweep.
    written: Value,
    pub overrides: Vec<Edit>,
    pub sweep: Sweep,
    pub files: Arc<Files>,
}

impl ScenarioTemplate {
    /// An override takes the keys that it replaces out of the sweep, and adds a warning for each.
    pub fn new(
        mut written: Value,
        overrides: Vec<Edit>,
        registry: &Registry,
        warnings: &mut Vec<String>,
    ) -> Result<Self, Diagnostic> {
        let (of_sweep, overrides): (Vec<_>, Vec<_>) =
            overrides.into_iter().partition(|edit| edit.path[0] == "sweep");
        of_sweep.iter().try_for_each(|edit| edit.apply(&mut written))?;
        let table = written.table_mut().shift_remove("sweep");
        let mut sweep =
            table.map(|table| Sweep::read(&table, registry)).transpose()?.unwrap_or_default();
        warnings.extend(precedence::give_way(&mut sweep, &overrides));
        Ok(Self { written, overrides, sweep, files: Arc::default() })
    }

    /// The unchecked tree with the overrides, the `swept` values, the copies and every named file in
    /// it, and the indices and templates of those copies.
    pub fn assemble(&self, swept: &[Edit]) -> Result<(Value, Indices, Templates), Diagnostic> {
        let (root, indices) = self.edited(swept, TreeUse::Running)?;
        let whole = self.complete(&root, &indices, TreeUse::Running)?;
        let templates = Templates::of(&root, &indices);
        Ok((whole, indices, templates))
    }

    /// Whether the scenario without its sweep has a value at this key.
    pub fn is_written(&self, path: &[String]) -> bool {
        let has = |root: &Value| {
            path.iter().try_fold(root, |table, key| table.get(key)).is_some_and(|v| !v.implied)
        };
        self.edited(&[], TreeUse::Running).is_ok_and(|(root, _)| has(&root))
            || self.assemble(&[]).is_ok_and(|(root, ..)| has(&root))
    }

    /// Likely slips between `repeat` and the braces, at the first point, and overrides and
    /// swept keys that overlap.
    pub fn doubts(&self) -> Vec<String> {
        let edited = self.edited(&self.sweep.edits(0), TreeUse::Running).ok();
        let repeating = edited.filter(|(_, indices)| !indices.is_empty());
        let slips = repeating.map(|(root, indices)| repeat::doubts(&root, &indices));
        let overlaps = precedence::overlaps(&self.sweep, &self.overrides);
        [slips.unwrap_or_default(), overlaps, precedence::rivals(&self.sweep)].concat()
    }

    fn build(&self, swept: &[Edit], purpose: TreeUse) -> Result<Value, Diagnostic> {
        let (root, indices) = self.edited(swept, purpose)?;
        self.complete(&root, &indices, purpose)
    }

    /// The tree with its application, its topology and every edit, and no copies yet.
    fn edited(&self, swept: &[Edit], purpose: TreeUse) -> Result<(Value, Indices), Diagnostic> {
        let stays = |file: &[String]| purpose != TreeUse::Running && self.stays_outside(file);
        let mut root = self.written.clone();
        let mut edits: Vec<_> = self.overrides.iter().chain(swept).collect();
        // A key within a table outlasts a new value for the whole table, whichever is given first.
        edits.sort_by_key(|edit| edit.path.len());
        // An importer has to know the defaults, or it would assume values of its own.
        let early = |edit: &&Edit| {
            selects_file(&edit.path) || edit.path.starts_with(&path(&["application", "defaults"]))
        };
        let (early, late): (Vec<_>, Vec<_>) = edits.into_iter().partition(early);
        early.iter().try_for_each(|edit| edit.apply(&mut root))?;
        for part in PARTS {
            if let Some(value) = root.table_mut().get_mut(part) {
                *value = if stays(&path(&[part])) {
                    Files::anchor(value)
                } else {
                    self.files.part(part, value)?
                };
            }
        }
        let resizes = late.iter().any(|edit| edit.path[0] == "repeat");
        let written = resizes.then(|| Indices::read(&root).ok()).flatten();
        late.iter().try_for_each(|edit| edit.apply(&mut root))?;
        let indices = Indices::read(&root)?;
        if let Some(written) = written {
            repeat::drop_changes(&mut root, &written, &indices);
        }
        Ok((root, indices))
    }

    /// Makes the copies and reads the other files. A tree that is to be written still names the
    /// files that cannot be copied into it.
    fn complete(
        &self,
        edited: &Value,
        indices: &Indices,
        purpose: TreeUse,
    ) -> Result<Value, Diagnostic> {
        let saving = purpose != TreeUse::Running;
        let keeps_templates = purpose == TreeUse::Saving && !indices.is_empty();
        // Each copy may read a file of its own, or the same one in its own way.
        let stays = |file: &[String]| keeps_templates || saving && self.stays_outside(file);
        let mut root = edited.clone();
        if purpose != TreeUse::Saving {
            root = repeat::expand(edited, indices)?;
        }
        if purpose == TreeUse::Running {
            repeat::refuse_unknown_override(edited, indices)?;
            let streams = root.get("application").and_then(|app| app.get("streams"));
            streams.map_or(Ok(()), refuse_unknown_streams)?;
        }
        let mut steps = 0;
        for (path, trace) in traces::all(&root) {
            let of = if path[0] == "topology" { Dimension::Bandwidth } else { Dimension::Rate };
            let mut value =
                if stays(&path) { Files::anchor(&trace) } else { self.files.trace(&trace, of)? };
            if let Data::Trace(read, _) = &value.data {
                steps += read.step_count();
            }
            if saving && steps > MAX_SAVED_STEPS {
                value = Files::anchor(&trace);
            }
            *slot(&mut root, &path, &trace)? = value;
        }
        match purpose {
            TreeUse::Running => tracks::read(&mut root, &self.files)?,
            _ => {
                let copies =
                    keeps_templates.then(|| repeat::expand(edited, indices)).transpose()?;
                let room = MAX_SAVED_STEPS.saturating_sub(steps);
                tracks::save(&mut root, copies.as_ref(), &self.sweep, &self.files, room)?;
            }
        }
        for (path, table) in saved_placements(&root) {
            // The file of a placer that has no runs may be the one that is about to be saved.
            let stays = saving && self.stays_outside(&path) || keeps_templates && table.has("on");
            let value = if stays || !has_runs(&root, &path[1]) {
                if saving { Files::anchor(&table) } else { continue }
            } else {
                let mut read = self.files.placement(&table, |saved| match purpose {
                    TreeUse::Saving => Ok(saved.clone()),
                    _ => repeat::expand_assignments(saved, indices),
                })?;
                read.table_mut().retain(|key, _| !saving || &**key != "file");
                read
            };
            *slot(&mut root, &path, &table)? = value;
        }
        Ok(root)
    }

    /// One file that stands for all of it. `checked` is the tree that `filled` leads to.
    pub fn resolved(
        &self,
        filled: &[Edit],
        checked: &Value,
        name: &str,
        purpose: TreeUse,
    ) -> Result<String, Diagnostic> {
        if purpose == TreeUse::Expanding {
            self.refuse_swept_templates()?;
        }
        let mut root = self.build(filled, purpose)?;
        spell_out_lists(&mut root, checked);
        if purpose == TreeUse::Expanding && root.table_mut().shift_remove("repeat").is_some() {
            shorten_streams(&mut root);
        }
        let mut sweep = Vec::new();
        for (number, axis) in self.sweep.axes.iter().enumerate() {
            let keys =
                axis.iter().map(|swept| Ok((swept.key(), self.resolved_values(swept, purpose)?)));
            let keys = keys.collect::<Result<Vec<_>, Diagnostic>>()?;
            match keys.len() {
                1 => sweep.extend(keys),
                _ => sweep.push((format!("together-{}", number + 1), table(&root, keys))),
            }
        }
        let (format, name) = (root.with(Data::Integer(FORMAT.into())), root.with_text(name));
        let sweep = (!sweep.is_empty()).then(|| ("sweep".into(), table(&root, sweep)));
        let top = root.table_mut();
        top.insert_before(0, "name".into(), name);
        top.insert_before(0, "format".into(), format);
        top.extend(sweep);
        Ok(to_toml(&root))
    }

    /// Copies that are written out leave nothing for such a sweep to change.
    fn refuse_swept_templates(&self) -> Result<(), Diagnostic> {
        let (_, indices) = self.edited(&self.sweep.edits(0), TreeUse::Running)?;
        let names_index = |text: String| !indices.named_by(&text).is_empty();
        let needs_templates = |swept: &&Swept| {
            swept.path[0] == "repeat"
                || names_index(swept.key())
                || names_index(inline(&swept.values))
                || !indices.is_empty() && self.stays_outside(&swept.path[..1])
        };
        let Some(swept) = self.sweep.keys().find(needs_templates) else { return Ok(()) };
        let key = swept.key();
        Err(swept
            .values
            .key_error(format!(
                "the sweep of `{key}` changes the copies, so no one file has them all"
            ))
            .help(format!(
                "choose one value, as with --set '{key}={}'",
                inline(&swept.edit(0).value)
            )))
    }

    /// A file cannot be copied in when the sweep changes how it is read.
    fn stays_outside(&self, file: &[String]) -> bool {
        let within = |swept: &&Swept| swept.path.len() > file.len() && swept.path.starts_with(file);
        self.sweep.keys().filter(within).any(|swept| file.len() > 1 || selects_file(&swept.path))
    }

    fn resolved_values(&self, swept: &Swept, purpose: TreeUse) -> Result<Value, Diagnostic> {
        if swept.values.list().is_none() {
            return Ok(swept.values.clone());
        }
        let path = &swept.path;
        let names_file =
            path.last().is_some_and(|key| matches!(&**key, "trace" | "file" | "mobility"));
        let overridden = self.overrides.iter().any(|edit| edit.path.starts_with(path));
        let resolved = |edit: Edit| {
            if overridden || path.len() == 1 && selects_file(path) {
                let edits = std::slice::from_ref(&edit);
                let mut root = self.build(edits, purpose)?;
                let part = slot(&mut root, path, &edit.value)?;
                // Several values may read one file, whose name then cannot tell them apart.
                if path.len() == 1 && edit.value.has("file") && !edit.value.has("name") {
                    let name = edit.value.with_text(&inline(&edit.value));
                    part.table_mut().insert("name".into(), name);
                }
                return Ok(part.clone());
            }
            Ok(if names_file { Files::anchor(&edit.value) } else { edit.value })
        };
        let values = (0..swept.len()).map(|index| resolved(swept.edit(index)));
        Ok(swept.values.with_list(values.collect::<Result<_, _>>()?))
    }
}

/// Writes a stream that has only its ends as `a -> b`.
fn shorten_streams(root: &mut Value) {
    let app = root.table_mut().get_mut("application").filter(|app| app.has("streams"));
    let Some(list) = app.and_then(|app| app.table_mut().get_mut("streams")) else { return };
    let short = |stream: &Value| match stream.entries().count() {
        2 => stream.with_text(&stream_name(stream).replace("->", " -> ")),
        _ => stream.clone(),
    };
    *list = list.with_list(list.items().iter().map(short).collect());
}

/// `a,b` is a list on the command line, but one name in a file.
fn spell_out_lists(written: &mut Value, checked: &Value) {
    let names = checked.list().filter(|items| items.iter().all(|item| !item.text().is_empty()));
    if names.is_some() && written.text().contains(',') {
        *written = checked.clone();
    } else if written.table().is_some() {
        for (key, value) in written.table_mut().iter_mut() {
            if let Some(checked) = checked.get(key) {
                spell_out_lists(value, checked);
            }
        }
    }
}

fn table(place: &Value, entries: Vec<(String, Value)>) -> Value {
    place.with_table(entries.iter().map(|(key, value)| (key.as_str(), value.clone())))
}

fn path(keys: &[&str]) -> Vec<String> {
    keys.iter().map(ToString::to_string).collect()
}

/// The table of each `fixed` placer that has a `file`, with its key.
fn saved_placements(root: &Value) -> Vec<(Vec<String>, Value)> {
    let tables = root.entries_of("placers").filter(|(name, table)| {
        table.has("file") && plain_word(table.get("use").map_or(*name, Value::text)) == FIXED
    });
    tables.map(|(name, table)| (path(&["placers", name]), table.clone())).collect()
}

/// Whether an unchecked tree may have runs of the placer with this name.
fn has_runs(root: &Value, placer: &str) -> bool {
    let within = |table, key| root.get(table).and_then(|table| table.get(key));
    let others = [within("reconfigure", "planners"), within("run", "redraw_until_feasible")];
    let lists = root.get("compare").into_iter().chain(others.into_iter().flatten());
    let mut names = lists.flat_map(Value::items).map(inline_text);
    let is_it = |name: &str| plain_word(name) == plain_word(placer);
    !root.has("compare") || names.any(|names| is_it(&names) || names.split(',').any(is_it))
}

/// A name that is a number has no quotes on the command line.
fn inline_text(value: &Value) -> String {
    value.number().map_or_else(|| value.text().into(), |number| number.to_string())
}
