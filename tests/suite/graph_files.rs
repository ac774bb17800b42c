//! Other tools' topologies, read as those tools read them.
