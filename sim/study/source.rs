//! A scenario as a command line names it, and what a study takes from it unasked.

use std::path::{Path, PathBuf};

use super::shell::{option, path_word, shell_line};
use crate::engine::Settings;
use crate::placers::Registry;
use crate::scenario::{Diagnostic, MAX_MESSAGES, Scenario};

/// A scenario file and the changes to it, in a form that a command can be made of.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ScenarioSource {
    /// A file, or the name of a bundled scenario.
    pub path: PathBuf,
    /// Each is a `KEY=VALUE`, as `--set` takes it.
    pub set: Vec<String>,
    /// The placers to compare; the scenario's own when empty.
    pub compare: Vec<String>,
    /// In place of `run.seed`.
    pub seed: Option<u64>,
    /// Whether commands made of this have `--allow-commands`.
    pub allow_commands: bool,
    /// The most messages that one run may have, in place of 10¹⁰.
    pub max_messages: Option<f64>,
}

impl ScenarioSource {
    /// The scenario as it is written.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            set: Vec::new(),
            compare: Vec::new(),
            seed: None,
            allow_commands: false,
            max_messages: None,
        }
    }

    /// Loads the scenario with the changes.
    ///
    /// # Errors
    /// As [`Scenario::load`], and when `max_messages` is not 1 or more.
    pub fn load(&self, registry: &Registry) -> Result<Scenario, Diagnostic> {
        let limit = self.max_messages.unwrap_or(MAX_MESSAGES);
        if !(1.0..).contains(&limit) {
            let error = Diagnostic::new(format!("a run cannot be limited to {limit} messages"));
            return Err(error.help("give a number of 1 or more, such as 1e12"));
        }
        let mut overrides = self.set.clone();
        overrides.extend(self.placers().map(|placers| format!("compare={placers}")));
        overrides.extend(self.seed.map(|seed| format!("run.seed={seed}")));
        let overrides: Vec<_> = overrides.iter().map(String::as_str).collect();
        Scenario::load_with(&self.path, &overrides, registry, limit)
    }

    /// The `edgeplace run` that runs it, quoted for a POSIX shell.
    #[doc(hidden)]
    pub fn command(&self) -> String {
        format!("edgeplace run {}", shell_line(self.words()))
    }

    pub(super) fn words(&self) -> Vec<String> {
        let mut words = vec![path_word(&self.path)];
        words.extend(self.set.iter().flat_map(|set| ["--set".into(), set.clone()]));
        words.extend(option("--compare", self.placers()));
        words.extend(option("--seed", self.seed));
        words.extend(self.allow_commands.then(|| "--allow-commands".into()));
        words.extend(option("--max-messages", self.max_messages));
        words
    }

    fn placers(&self) -> Option<String> {
        (!self.compare.is_empty()).then(|| self.compare.join(","))
    }
}

impl Scenario {
    /// Its `[run]` table without the sweep, as a study simulates the first replication.
    pub fn settings(&self) -> Settings {
        self.base.run.settings.clone()
    }

    /// Where the command puts its results unless told otherwise: `reports/NAME` for `NAME.toml`.
    pub fn results_folder(&self) -> PathBuf {
        Path::new("reports").join(&self.stem)
    }
}
