//! Draws any figure of the chart model at print size. All text is measured before it is placed.

mod backend;
mod bars;
mod canvas;
mod clip;
mod drawing;
mod events;
mod export;
mod figure;
mod font;
mod frame;
mod graph;
mod heat;
mod labels;
mod layers;
mod legend;
mod lines;
mod map;
mod map_view;
mod radar;
mod scatter;
mod scores;
mod svg;
#[cfg(test)]
mod tests;
mod ticks;

use canvas::MARKER;
pub use drawing::Drawing;
pub(super) use drawing::{FORMATS, extension};
pub(super) use ticks::quantity;
