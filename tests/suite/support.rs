//! Runs the `edgeplace` binary in a folder of its own.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// A scratch folder that is the working directory of every command.
pub struct Sandbox(tempfile::TempDir);

/// What a command did.
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(relative);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
        self
    }

    pub fn read(&self, relative: &str) -> String {
        std::fs::read_to_string(self.path(relative)).expect(relative)
    }

    pub fn command(&self, args: &[&str]) -> Command {
        // CI gives the long tests its release build.
        let given = std::env::var_os("EDGEPLACE_UNDER_TEST");
        let mut command = Command::new(given.unwrap_or(env!("CARGO_BIN_EXE_edgeplace").into()));
        command.args(args).current_dir(self.0.path());
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        self.command(args).output().unwrap().into()
    }

    /// Runs a command that must succeed.
    pub fn ok(&self, args: &[&str]) -> Ran {
        let ran = self.run(args);
        assert_eq!(ran.code, Some(0), "{args:?}: {}", ran.stderr);
        ran
    }

    /// Runs a command that must succeed, with `--json`.
    pub fn json(&self, args: &[&str]) -> serde_json::Value {
        serde_json::from_str(&self.ok(&[args, &["--json"]].concat()).stdout).unwrap()
    }

    /// Runs a command that must exit 2, write nothing, and say each of `words`.
    pub fn refuses(&self, args: &[&str], words: &[&str]) {
        let entries = || std::fs::read_dir(self.0.path()).unwrap().count();
        let before = entries();
        let ran = self.run(args);
        assert_eq!(ran.code, Some(2), "{args:?}: {}", ran.stderr);
        assert_eq!((entries(), ran.stdout.as_str()), (before, ""), "{args:?} wrote something");
        for word in words {
            assert!(ran.stderr.contains(word), "{args:?} does not say `{word}`:\n{}", ran.stderr);
        }
    }
}

/// A file of this repository.
pub fn project(relative: &str) -> String {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative).display().to_string()
}

/// The files with that extension in a folder and all below it, sorted.
pub fn files_under(folder: &str, extension: &str) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in std::fs::read_dir(folder).expect(folder).map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            files.extend(files_under(path.to_str().unwrap(), extension));
        } else if path.extension().is_some_and(|found| found == extension) {
            files.push(path);
        }
    }
    files.sort();
    files
}
