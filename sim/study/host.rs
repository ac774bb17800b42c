//! The files and outside programs that placers ask for.

mod process;

use std::path::PathBuf;
use std::sync::Arc;

use xxhash_rust::xxh3::Xxh3;

use super::manifest::hash_file;
use crate::input::text;
use crate::model::Seconds;
use crate::placers::{Conversation, Host, OptionKind, OptionSpec, Options};
use process::OutsideProgram;

/// Reads files, and starts programs, in the scenario's folder.
#[derive(Clone, Debug)]
pub struct FileHost {
    base: PathBuf,
    allow_commands: bool,
}

impl FileHost {
    /// An empty `base` is the working directory.
    pub fn new(base: impl Into<PathBuf>, allow_commands: bool) -> Self {
        Self { base: base.into(), allow_commands }
    }

    /// A hash of the contents of the files that the options name: those of file options, and
    /// each word of a command that is a file. It changes when a script is edited, but does not
    /// follow what the script imports.
    pub fn fingerprint(&self, specs: &[OptionSpec], options: &Options) -> u64 {
        let paths = specs.iter().flat_map(|spec| match spec.kind {
            OptionKind::File => options.text(spec.name).map(String::from).into_iter().collect(),
            OptionKind::Command => options.command(spec.name),
            _ => Vec::new(),
        });
        let mut hash = Xxh3::new();
        for path in paths {
            // `--weights=w.json` names a file too.
            let value = path.split_once('=').map(|(_, value)| value);
            let contents = [Some(&*path), value].into_iter().flatten();
            for content in contents.filter_map(|path| hash_file(&self.base.join(path)).ok()) {
                hash.update(&content.to_le_bytes());
            }
        }
        hash.digest()
    }
}

impl Host for FileHost {
    fn read(&self, path: &str) -> Result<Arc<str>, String> {
        text::read(&self.base.join(path)).map(Arc::from).map_err(|error| error.message().into())
    }

    fn allows_commands(&self) -> bool {
        self.allow_commands
    }

    fn start(&self, command: &[String], limit: Seconds) -> Result<Box<dyn Conversation>, String> {
        if !self.allow_commands {
            return Err("may run only with --allow-commands".into());
        }
        Ok(Box::new(OutsideProgram::start(command, &self.base, limit)?))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_fingerprint_follows_the_files_that_options_name() {
        let folder = tempfile::tempdir().unwrap();
        let write =
            |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
        let spec = |name, kind| OptionSpec { name, kind, default: None, help: "" };
        let specs = [spec("command", OptionKind::Command), spec("file", OptionKind::File)];
        let options = json!({ "command": ["python3", ".", "a.py", "--w=b"], "file": "c" });
        let options = Options(options.as_object().unwrap().clone());
        let fingerprint = || FileHost::new(folder.path(), false).fingerprint(&specs, &options);
        let mut seen = std::collections::BTreeSet::from([fingerprint()]);
        for (name, text) in [("a.py", "1"), ("a.py", "2"), ("b", "1"), ("c", "1")] {
            write(name, text);
            assert!(seen.insert(fingerprint()), "{name}");
        }
        write("unrelated", "1");
        assert!(seen.contains(&fingerprint()));
    }
}
