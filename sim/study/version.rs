//! The version that results and journals are stamped with.

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
