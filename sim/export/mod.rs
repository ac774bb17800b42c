//! A placement in other tools' formats.

pub(crate) mod dot;
