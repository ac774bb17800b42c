//! Copies of bundled scenarios, to edit.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::error::{StudyError, cannot};
use super::folder::check_writable;
use crate::input::whole_file;
use crate::scenario::bundled::{self, SCENARIOS};
use crate::scenario::{Diagnostic, Scenario};

impl Scenario {
    /// Does `edgeplace init`: writes a bundled scenario into `folder`, and gives the file's path.
    ///
    /// # Errors
    /// When there is no such scenario, or the file exists already or cannot be written.
    pub fn init(name: &str, folder: impl AsRef<Path>) -> Result<PathBuf, StudyError> {
        let scenario = bundled::find(SCENARIOS, name).ok_or_else(|| {
            Diagnostic::new(format!("no bundled scenario is called `{name}`"))
                .suggest(name, SCENARIOS.iter().map(|scenario| scenario.name))
        })?;
        let (folder, stem) =
            (folder.as_ref(), scenario.name.rsplit('/').next().unwrap_or_default());
        check_writable(folder)?;
        std::fs::create_dir_all(folder).map_err(cannot("create", folder))?;
        let path = folder.join(format!("{stem}.toml"));
        let path = path.strip_prefix(".").unwrap_or(&path);
        let fill = |mut new: File| {
            let text = scenario.text.as_bytes();
            let written = new.write_all(text).and_then(|()| whole_file::sync(&new));
            // Half a file would be in the way of the next attempt.
            written.inspect_err(|_| drop(std::fs::remove_file(path)))
        };
        match File::create_new(path).and_then(fill) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                let message = format!("{} exists already, and is left as it is", path.display());
                let help = "rename it, or run `edgeplace init` in another folder";
                Err(Diagnostic::new(message).help(help).into())
            }
            outcome => outcome.map(|()| path.into()).map_err(cannot("write to", path)),
        }
    }
}
