//! The list of the files that edgeplace wrote in a folder, with their hashes.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};

use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::StudyError;
use super::error::{cannot, newer};
use super::line_ends::as_written;
use super::lock_file::LockFile;
use crate::input::whole_file;
use crate::scenario::Diagnostic;

/// The first line is this and the format; each other is a hash and a path.
const HEADER: &str = "edgeplace files ";
const FORMAT: u64 = 1;

/// Every hash that each of our files has been written with since the list was last replaced.
pub type Hashes = BTreeMap<String, Vec<u64>>;

#[derive(Debug)]
pub struct Manifest {
    folder: PathBuf,
    path: PathBuf,
}

impl Manifest {
    pub fn in_folder(folder: PathBuf) -> Self {
        Self { path: folder.join("files.txt"), folder }
    }

    pub fn exists(&self) -> bool {
        self.path.exists()
    }

    /// Empty if there is none.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&as_written(&fs::read(&self.path).unwrap_or_default())).into()
    }

    pub fn hashes(&self) -> Hashes {
        entries(&self.text())
    }

    pub fn check_format(&self) -> Result<(), Diagnostic> {
        match self.text().lines().next().and_then(|line| line.strip_prefix(HEADER)?.parse().ok()) {
            Some(format) if format > FORMAT => Err(newer(&self.path, format, FORMAT)),
            _ => Ok(()),
        }
    }

    /// To be held while the list, or any file on it, changes.
    pub fn lock(&self) -> Result<Option<LockFile>, StudyError> {
        fs::create_dir_all(&self.folder).map_err(cannot("create", &self.folder))?;
        LockFile::take(&self.folder.join("lock"), || ())
    }

    pub fn enter(&self, file: &str, hash: u64) -> Result<(), StudyError> {
        let append = || {
            let mut list = File::options().create(true).append(true).open(&self.path)?;
            let is_new = fs::metadata(&self.path)?.len() == 0;
            let header = if is_new { format!("{HEADER}{FORMAT}") } else { String::new() };
            list.write_all((header + &line(file, hash)).as_bytes())
        };
        append().map_err(cannot("write", &self.path))
    }

    /// Puts `kept` in the place of the text `old`. What was entered since stays, because a lock may
    /// hold on one node of a cluster only.
    pub fn replace(&self, old: &str, kept: &[(String, u64)]) -> Result<(), StudyError> {
        let mut text = format!("{HEADER}{FORMAT}");
        text.extend(kept.iter().map(|(file, hash)| line(file, *hash)));
        text += self.text().strip_prefix(old).filter(|_| !old.is_empty()).unwrap_or_default();
        let new = whole_file::partial(&self.path, |out| out.write_all(text.as_bytes()));
        new.and_then(|new| whole_file::replace(&self.path, new))
            .map_err(cannot("write", &self.path))
    }
}

/// The line break in front ends a line that a full disk has torn.
fn line(file: &str, hash: u64) -> String {
    format!("\n{hash:016x} {file}")
}

pub fn entries(text: &str) -> Hashes {
    let mut hashes = Hashes::new();
    for (hash, file) in text.lines().filter_map(|line| line.split_once(' ')) {
        // A list from elsewhere must not have anything outside the folder removed.
        if let Ok(hash) = u64::from_str_radix(hash, 16)
            && Path::new(file).components().all(|part| matches!(part, Component::Normal(_)))
        {
            hashes.entry(file.into()).or_default().push(hash);
        }
    }
    hashes
}

/// Which of `hashes` a file was written with; `None` if it was edited, or cannot be read. Other
/// line ends are no edit.
pub fn written_with(path: &Path, hashes: &[u64]) -> Option<u64> {
    let known = |hash: u64| hashes.contains(&hash).then_some(hash);
    known(hash_file(path).ok()?).or_else(|| known(xxh3_64(&as_written(&fs::read(path).ok()?))))
}

/// Regular files only: reading a pipe or a device might never end.
pub fn hash_file(path: &Path) -> io::Result<u64> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let (mut file, mut hash, mut buffer) =
        (File::open(path)?, Xxh3Default::new(), vec![0; 1 << 16]);
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hash.digest()),
            length => hash.update(&buffer[..length]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_another_node_enters_during_a_replacement_stays() {
        let folder = tempfile::tempdir().unwrap();
        let manifest = Manifest::in_folder(folder.path().into());
        manifest.enter("stale", 1).and(manifest.enter("kept", 2)).unwrap();
        let old = manifest.text();
        manifest.enter("late", 3).and(manifest.replace(&old, &[("kept".into(), 2)])).unwrap();
        assert_eq!(manifest.hashes(), [("kept".into(), vec![2]), ("late".into(), vec![3])].into());
    }
}
