//! Our own file format: checks, sweeps, draws and generators. It resolves a file into instances.

pub(crate) mod bundled;
mod figure_names;
mod figures;
mod fingerprint;
mod load;
mod point;
mod read;
mod recipe;
mod schema;
mod sweep;
#[cfg(test)]
mod tests;
mod tree;
mod verify;

pub(crate) use crate::input::Diagnostic;
pub(crate) use crate::input::limits::MAX_MESSAGES;
pub(crate) use figure_names::FIGURES;
pub(crate) use figures::{
    AxisRange, AxisScale, CdfView, FigureFormat, FigureSettings, FigureSize, FigureStyle,
};
pub use load::Scenario;
pub(crate) use point::{NO_PLANNER, PlacerSpec, Point, Reconfigure, RunSettings};
pub(crate) use schema::json_schema;
