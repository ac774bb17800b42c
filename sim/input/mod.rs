//! What every reader of users' input needs: a file's text, quantities, the keys of a scenario,
//! limits and diagnostics. It also has the one way to replace a file.

mod diagnostic;
pub(crate) mod keys;
pub(crate) mod limits;
pub(crate) mod quantity;
pub(crate) mod quote;
pub(crate) mod text;
pub(crate) mod wait;
pub(crate) mod whole_file;

pub use diagnostic::Diagnostic;
pub(crate) use diagnostic::near;
