//! The one way to write into a results folder.
//!
//! A manifest lists the files that edgeplace wrote there, with their hashes. A file is entered
//! before it is renamed into place, so a kill at any moment leaves none that looks foreign.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::StudyError;
use super::error::cannot;
use super::lock_file::LockFile;
use super::manifest::{Manifest, entries, hash_file, written_with};
use super::unwritten::{self, Unwritten};
use crate::input::whole_file::{self, PARTIAL};
use crate::scenario::Diagnostic;

/// The subfolder of all that is not derived: the journal, the study's index and the manifest.
pub const JOURNAL: &str = "journal";
pub const INDEX: &str = "journal/study.json";
/// A younger partial file may be that of a live process, on a node that our lock does not reach.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

/// A results folder. Paths in it are relative, with `/` between their parts.
#[derive(Debug)]
pub struct Folder {
    root: PathBuf,
    manifest: Manifest,
    /// What `tidy` leaves.
    current: BTreeSet<String>,
    /// Files that the user had edited, and where each one is now.
    set_aside: Vec<(String, String)>,
    unwritten: Vec<Unwritten>,
    /// The lock of a journal file.
    held: Option<LockFile>,
}

impl Folder {
    /// Touches nothing: the first write makes the folder.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        let (root, (current, set_aside, unwritten, held)) = (root.into(), Default::default());
        let manifest = Manifest::in_folder(root.join(JOURNAL));
        Self { root, manifest, current, set_aside, unwritten, held }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Refuses now what `write` would refuse after the long work. Writes nothing.
    pub fn claim(&self, files: &[impl AsRef<str>]) -> Result<(), Diagnostic> {
        self.manifest.check_format()?;
        let mut present = files.iter().map(AsRef::as_ref).filter(|file| self.holds(file));
        // The manifest may lack an entry where nodes append to it without a common lock.
        let is_ours = |file: &str| is_internal(file) && self.has_manifest() || self.has_own(file);
        // Each file is seen before the manifest is read, since another process enters it first.
        present.find(|file| !is_ours(file)).map_or(Ok(()), |file| Err(self.foreign(file)))
    }

    /// Replaces a file in one step. One that edgeplace did not write is refused as bad input,
    /// and one that the user has edited is kept under another name.
    pub fn write(&mut self, file: &str, bytes: &[u8]) -> Result<(), StudyError> {
        self.write_with(file, |out| out.write_all(bytes))
    }

    /// As `write`, for a file on which no other depends. If it fails, as when a viewer has it open
    /// on Windows, the others go ahead, and `tidy` or `finish` gives the error.
    pub fn add(&mut self, file: &str, bytes: &[u8]) {
        self.add_with(file, |out| out.write_all(bytes));
    }

    /// Likewise, for a file too large to hold in memory.
    pub fn add_with(&mut self, file: &str, fill: impl FnOnce(&mut File) -> io::Result<()>) {
        let outcome = self.write_with(file, fill);
        self.defer(outcome, self.root.join(file));
    }

    fn defer(&mut self, outcome: Result<(), StudyError>, path: PathBuf) {
        self.unwritten.extend(outcome.err().map(|error| match error {
            StudyError::Io { action, path, error } => Unwritten { action, path, error },
            _ => {
                let why = "a file that edgeplace did not write has that name";
                let error = io::Error::new(ErrorKind::AlreadyExists, why);
                Unwritten { action: "write", path, error }
            }
        }));
    }

    fn write_with(
        &mut self,
        file: &str,
        fill: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> Result<(), StudyError> {
        // If the new one fails, the old one stays.
        self.keep(file);
        let (path, _lock) = (self.root.join(file), self.manifest.lock()?);
        let parent = path.parent().map_or(Ok(()), fs::create_dir_all);
        let partial = parent.and_then(|()| whole_file::partial(&path, fill));
        let partial = partial.map_err(cannot("write", &path))?;
        let hash = hash_file(partial.path()).map_err(cannot("write", &path))?;
        let present = self.holds(file);
        let is_same = present && hash_file(&path).is_ok_and(|found| found == hash);
        let ours = self.manifest.hashes().remove(file).unwrap_or_default();
        let is_guarded = present && !is_same && !is_internal(file);
        if is_guarded && ours.is_empty() {
            return Err(self.foreign(file).into());
        }
        if !ours.contains(&hash) {
            self.manifest.enter(file, hash)?;
        }
        if is_same {
            return Ok(());
        }
        if is_guarded && written_with(&path, &ours).is_none() {
            self.set_aside(file).map_err(cannot("write", &path))?;
        }
        whole_file::replace(&path, partial).map_err(cannot("write", &path))
    }

    /// Keeps a lock until this is dropped.
    pub(super) fn hold(&mut self, lock: Option<LockFile>) {
        self.held = lock;
    }

    /// Has `tidy` leave a file that this process did not write.
    pub(super) fn keep(&mut self, file: &str) {
        self.current.insert(file.into());
    }

    /// Removes the files of earlier reports that were not written again, unless they were
    /// edited, and then does `finish`.
    pub fn tidy(&mut self) -> Result<Vec<String>, StudyError> {
        let outcome = self.remove_stale();
        self.defer(outcome, self.root.clone());
        self.finish()
    }

    /// Fails if a file could not be added. Returns a warning for each edited one that was set aside.
    pub fn finish(&mut self) -> Result<Vec<String>, StudyError> {
        let warn = |(file, new)| format!("{file} had been edited, so it was kept as {new}");
        let warnings = Vec::from_iter(self.set_aside.drain(..).map(warn));
        unwritten::refuse(&std::mem::take(&mut self.unwritten), &warnings).map(|()| warnings)
    }

    fn remove_stale(&mut self) -> Result<(), StudyError> {
        let (lock, listed) = (self.manifest.lock()?, self.manifest.text());
        let (mut folders, mut kept) = (BTreeSet::from([self.root.clone()]), Vec::new());
        for (file, hashes) in entries(&listed) {
            let path = self.root.join(&file);
            folders.extend(path.parent().map(PathBuf::from));
            let unedited = written_with(&path, &hashes);
            if unedited.is_some() && !self.current.contains(&file) && !is_internal(&file) {
                self.defer(fs::remove_file(&path).map_err(cannot("remove", &path)), path.clone());
            }
            // One that cannot be read just now may have any of its hashes.
            if path.is_file() {
                let hashes = unedited.map_or(hashes, |hash| vec![hash]);
                kept.extend(hashes.into_iter().map(|hash| (file.clone(), hash)));
            }
        }
        folders.iter().rev().for_each(|folder| sweep(folder));
        if lock.is_some() { self.manifest.replace(&listed, &kept) } else { Ok(()) }
    }

    /// Whether any file that edgeplace wrote is still there.
    pub(super) fn has_own_files(&self) -> bool {
        self.manifest.hashes().keys().any(|file| self.holds(file))
    }

    /// Whether a study has begun here, finished or not.
    pub fn has_study(&self) -> bool {
        self.holds(INDEX)
    }

    /// Whether edgeplace wrote this file, and it is still there.
    pub fn has_own(&self, file: &str) -> bool {
        self.holds(file) && self.manifest.hashes().contains_key(file)
    }

    fn holds(&self, file: &str) -> bool {
        self.root.join(file).symlink_metadata().is_ok()
    }

    pub(super) fn foreign(&self, file: &str) -> Diagnostic {
        let path = self.root.join(file);
        Diagnostic::new(format!("{} is in the way, and edgeplace did not write it", path.display()))
            .help("move it, or choose another folder with --out")
    }

    pub(super) fn has_manifest(&self) -> bool {
        self.manifest.exists()
    }

    fn set_aside(&mut self, file: &str) -> io::Result<()> {
        let (stem, extension) = file.rsplit_once('.').unwrap_or((file, "txt"));
        let mut names = (1..).map(|number| format!("{stem}.edited-{number}.{extension}"));
        let new = names.find(|name| !self.holds(name)).unwrap_or_default();
        fs::rename(self.root.join(file), self.root.join(&new))?;
        self.set_aside.push((file.into(), new));
        Ok(())
    }
}

/// Refuses a folder that cannot be made or written in. Leaves nothing behind.
pub fn check_writable(folder: &Path) -> Result<(), Diagnostic> {
    let existing = folder.ancestors().find(|path| path.symlink_metadata().is_ok());
    match tempfile::tempfile_in(existing.unwrap_or(Path::new("."))) {
        Ok(_) => Ok(()),
        Err(error) => {
            let message = format!("cannot write in {}: {}", folder.display(), error.kind());
            Err(Diagnostic::new(message).help("choose another place for the output"))
        }
    }
}

fn is_internal(file: &str) -> bool {
    Path::new(file).starts_with(JOURNAL)
}

/// Removes what killed processes left half written, and the folder if that empties it.
fn sweep(folder: &Path) {
    let is_abandoned = |entry: &fs::DirEntry| {
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        entry.file_name().to_string_lossy().starts_with(PARTIAL) && age() > Some(ABANDONED_AFTER)
    };
    // What cannot be removed does no harm.
    for partial in fs::read_dir(folder).into_iter().flatten().flatten().filter(is_abandoned) {
        fs::remove_file(partial.path()).ok();
    }
    fs::remove_dir(folder).ok();
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(folder: &Folder, file: &str) -> Option<String> {
        fs::read_to_string(folder.root.join(file)).ok()
    }

    #[test]
    fn foreign_files_are_refused_and_edited_ones_set_aside() {
        let root = tempfile::tempdir().unwrap();
        fs::write(root.path().join("mine.csv"), "mine").unwrap();
        let mut folder = Folder::new(root.path());
        assert!(folder.claim(&["runs.csv"]).is_ok() && folder.claim(&["mine.csv"]).is_err());
        assert!(matches!(folder.write("mine.csv", b"x"), Err(StudyError::Input(_))));
        folder.write("runs.csv", b"first").unwrap();
        folder.write("runs.csv", b"second").unwrap();
        fs::write(root.path().join("runs.csv"), "edited").unwrap();
        folder.write("runs.csv", b"third").unwrap();
        assert_eq!(folder.tidy().unwrap().len(), 1);
        let texts =
            ["mine.csv", "runs.csv", "runs.edited-1.csv"].map(|f| read(&folder, f).unwrap());
        assert_eq!(texts, ["mine", "third", "edited"]);
    }

    #[test]
    fn a_write_that_fails_halfway_leaves_the_old_file() {
        let root = tempfile::tempdir().unwrap();
        let mut folder = Folder::new(root.path());
        folder.write("runs.csv", b"whole").unwrap();
        let full =
            |out: &mut File| out.write_all(b"ha").and(Err(io::ErrorKind::StorageFull.into()));
        assert!(folder.write_with("runs.csv", full).is_err());
        assert_eq!(read(&folder, "runs.csv").unwrap(), "whole");
        assert_eq!(fs::read_dir(root.path()).unwrap().count(), 2);
    }

    #[test]
    fn tidy_removes_only_stale_unedited_files_inside_the_folder() {
        let outside = tempfile::tempdir().unwrap();
        let root = outside.path().join("results");
        let mut earlier = Folder::new(&root);
        let files = ["figures/stale.svg", "figures/edited.svg", "again.csv", "../outside.txt"];
        files.iter().for_each(|file| earlier.write(file, b"old").unwrap());
        fs::write(root.join("figures/edited.svg"), "edited").unwrap();
        let mut folder = Folder::new(&root);
        folder.write("again.csv", b"old").unwrap();
        folder.tidy().unwrap();
        assert_eq!(files.map(|file| folder.holds(file)), [false, true, true, true]);
    }
}
