//! What a graph becomes, and where that goes.

use std::path::Path;

use super::notes::Notes;

/// The section of a scenario that a file stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScenarioPart {
    Topology,
    Application,
    Trace,
}

/// Where the TOML goes, which decides how notes name options and where paths start.
#[derive(Clone, Copy, PartialEq)]
pub enum Destination<'a> {
    /// Into the scenario that names the file.
    Scenario,
    /// To the caller, who may put it anywhere.
    Text,
    File(&'a Path),
}

pub struct Converted {
    pub section: ScenarioPart,
    pub toml: String,
    pub summary: String,
    pub notes: Notes,
}
