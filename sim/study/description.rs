//! What results keep of their study, so that they can be saved as a folder that reopens.

/// The command that reproduces a study from inside its results folder.
pub const RERUN: &str = "edgeplace run scenario.resolved.toml";

/// The files of a results folder that say which study it holds.
#[derive(Debug, Default)]
pub struct Description {
    /// The JSON of its `Index`, which takes less memory than the index of a large sweep.
    pub index: Vec<u8>,
    /// The resolved scenario; `None` when the folder that was read has lost it.
    pub resolved: Option<Vec<u8>>,
    /// Whether the results are those of one shard.
    pub shard: bool,
}
