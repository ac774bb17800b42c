//! A placement in other tools' formats.

mod dot;

pub use dot::placement_dot;
