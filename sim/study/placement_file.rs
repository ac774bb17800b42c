//! The file of `place --save`.

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::{Placements, Status, StudyError, cannot, check_writable};
use crate::input::whole_file;
use crate::scenario::{Diagnostic, saved_placement};

/// A file for one placement, which `placers.NAME = { use = "fixed", file = "…" }` reads.
#[derive(Clone, Debug)]
pub struct PlacementFile(PathBuf);

impl PlacementFile {
    /// Checks the path before the long work, and writes nothing.
    ///
    /// # Errors
    /// When it cannot be written, or holds anything but an earlier placement.
    pub fn new(path: impl Into<PathBuf>) -> Result<Self, Diagnostic> {
        let path = path.into();
        claim(&path).map(|()| Self(path))
    }

    /// Saves the first placer's placement of the first instance, and says in a sentence what it saved.
    ///
    /// # Errors
    /// As [`Self::new`], and when that placer has no feasible placement.
    pub fn write(&self, placements: &Placements) -> Result<String, StudyError> {
        let (path, first) = (&self.0, placements.entries.first());
        let feasible = first.filter(|entry| entry.placed.status == Status::Ok);
        let found = feasible.zip(placements.instance.as_ref()).and_then(|(entry, instance)| {
            Some((entry, instance, entry.placed.placement.as_ref()?))
        });
        let Some((entry, instance, nodes)) = found else {
            let placer = first.map_or("the first placer", |entry| &entry.placer);
            return Err(Diagnostic::new(format!(
                "{} is not written, since {placer} has no feasible placement",
                path.display()
            ))
            .help("put another placer first with --compare")
            .into());
        };
        claim(path)?;
        let app = &instance.application;
        // By name, since the placer may have chosen other numbers of replicas than the instance has.
        let pinned = BTreeSet::from_iter(app.sources().chain(app.sinks()).map(|v| app.name(v)));
        let nodes = nodes.iter().map(|(vertex, node)| (&**vertex, &**node));
        let nodes = nodes.filter(|(vertex, _)| !pinned.contains(vertex));
        let origin = format!("Where {} put the operators of {}.", entry.placer, placements.name);
        let text = saved_placement::write(&origin, nodes);
        let parent = path.parent().map_or(Ok(()), fs::create_dir_all);
        let write = |()| whole_file::write(path, |out| out.write_all(text.as_bytes()));
        parent.and_then(write).map_err(cannot("write", path))?;
        let which = match placements.entries.last().map(|last| (last.point, last.instance)) {
            Some((1.., _)) => " of the first instance at the first sweep point",
            Some((_, 1..)) => " of the first instance",
            _ => "",
        };
        let lacks = match app.absent().iter().any(|&vertex| app.operator(vertex).is_some()) {
            true => ", without the operators that arrive later; `fixed` needs a node for those too",
            false => "",
        };
        Ok(format!("{} holds {}'s placement{which}{lacks}", path.display(), entry.placer))
    }
}

fn claim(path: &Path) -> Result<(), Diagnostic> {
    let Ok(about) = fs::metadata(path) else {
        return check_writable(path.parent().unwrap_or(path));
    };
    if about.is_file() && (about.len() == 0 || saved_placement::is_at(path)) {
        return Ok(());
    }
    Err(Diagnostic::new(format!("{} is in the way, and is no saved placement", path.display()))
        .help("move it, or give --save another file"))
}
