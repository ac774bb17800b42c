//! How a built-in placer makes itself known to the registry.

use std::sync::Arc;

use super::{Host, OptionError, OptionSpec, Options, Placer};

/// Makes a placer from its options.
type Constructor = fn(&Options, &Arc<dyn Host>) -> Result<Arc<dyn Placer>, OptionError>;

/// A built-in placer.
#[derive(Clone, Copy)]
pub struct Entry {
    pub name: &'static str,
    /// One line, for `edgeplace list`.
    pub summary: &'static str,
    pub options: &'static [OptionSpec],
    pub build: Constructor,
}
