//! Our own file format: checks, sweeps, draws and generators. It resolves a file into instances.

pub(crate) mod bundled;
mod canonical;
mod counts;
mod figures;
mod fingerprint;
mod ignored;
mod load;
mod point;
mod precedence;
mod read;
mod repeat;
mod schema;
mod sweep;
mod template;
#[cfg(test)]
mod tests;
mod traces;
mod tracks;
mod tree;
mod unused;
mod varied;
mod verify;
mod volume;

pub(crate) use crate::engine::MAX_MESSAGES;
pub(crate) use crate::input::Diagnostic;
pub(crate) use crate::input::keys::FIGURES;
pub(crate) use figures::{
    AxisRange, AxisScale, CdfView, FigureFormat, FigureSettings, FigureSize, FigureStyle,
    summary_column,
};
pub use load::Scenario;
pub(crate) use point::Point;
pub(crate) use read::settings::{NO_PLANNER, PlacerSpec, Reconfigure, RunSettings};
pub(crate) use repeat::{NameSpace, TemplateCopy, Templates};
pub use schema::json_schema;
pub use tree::override_text;
pub(crate) use tree::saved_placement;
pub(crate) use varied::VariedKey;
