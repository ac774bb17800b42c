//! How far a study has come.

/// How far a study has come. It is reported from the threads that do the work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// Finished runs (or placements, for `place`), the reused ones included.
    pub done: u64,
    /// It grows as `run.precision` adds replications.
    pub total: u64,
    /// Runs that the journal had.
    pub reused: u64,
    /// Whether another process is running the same part in the same folder, and goes first.
    pub waiting: bool,
    /// Whether all runs have ended, and only what is made from them remains to be written.
    #[doc(hidden)]
    pub writing: bool,
}
