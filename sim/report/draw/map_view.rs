//! The axes of a map, on which a metre is as long to the east as to the north.

use super::canvas::{At, Canvas, Rect, TextStyle};
use super::clip;
use super::font::{Font, LEADING};
use super::frame::{CLEAR, overhang, x_axis, x_label, y_axis};
use super::ticks::{AxisLength, Extent, FittedAxis};
use crate::report::chart::{Axis, Figure};

/// In points: the sides of the plot, and what is kept free inside them for markers and names.
const TALLEST: f64 = 330.0;
const SHORTEST: f64 = 56.0;
const PADDING: f64 = 8.0;
/// Axes that reach further, in metres, are in kilometres.
const METRES_UP_TO: f64 = 3000.0;

pub struct MapView {
    pub plot: Rect,
    /// Points for a metre.
    pub scale: f64,
    /// The metres at its left and bottom.
    low: [f64; 2],
}

impl MapView {
    /// Draws axes that take in the corners `bounds`, or the figure's own ranges.
    pub fn draw(canvas: &mut Canvas, figure: &Figure, bounds: [[f64; 2]; 2], stretch: f64) -> Self {
        // The labels of the north axis decide the width that is left, which decides the labels.
        let mut margins = [36.0, 8.0];
        let mut fitted = Self::fit(canvas, figure, bounds, margins, stretch);
        for _ in 0..3 {
            let (view, [x, y]) = &fitted;
            let [before, after] = overhang(x, view.plot.width);
            let needed = [y_margin(y, view.plot.height).max(before), after.max(3.5)];
            margins = [0, 1].map(|side| needed[side].max(margins[side]));
            fitted = Self::fit(canvas, figure, bounds, margins, stretch);
        }
        let (view, [x, y]) = fitted;
        let plot = view.plot;
        y_axis(canvas, &y, plot, true);
        let label = y_label(&y, plot.height);
        let left = plot.left - y_margin(&y, plot.height) + label.len() as f64 * LEADING / 2.0;
        canvas.block((left, plot.top + plot.height / 2.0), &label, TextStyle::UPRIGHT);
        canvas.height = x_axis(canvas, &x, plot);
        x_label(canvas, &x.label, plot.left + plot.width / 2.0);
        view
    }

    fn fit(
        canvas: &Canvas,
        figure: &Figure,
        [low, high]: [[f64; 2]; 2],
        [left, right]: [f64; 2],
        stretch: f64,
    ) -> (Self, [FittedAxis; 2]) {
        let axes = [&figure.x, &figure.y];
        let given =
            axes.map(|axis| axis.range.filter(|[low, high]| (1e-3..1e10).contains(&(high - low))));
        let ranges = [0, 1].map(|i| given[i].unwrap_or([low[i], high[i]]));
        let spans = ranges.map(|[low, high]| high - low);
        let padding = given.map(|range| if range.is_some() { 0.0 } else { 2.0 * PADDING });
        // A lone place has no extent, and gets that of a street.
        let scale_for = |room: [f64; 2]| {
            let [x, y] = [0, 1].map(|i| (room[i] - padding[i]).max(1.0) / spans[i].max(1e-9));
            if spans[0].max(spans[1]) < 1e-3 { room[0] / 100.0 } else { x.min(y) }
        };
        let room = (canvas.inner_width() - left - right).max(10.0);
        let natural = spans[1] * scale_for([room, TALLEST.min(1.1 * room)]) + padding[1];
        let tallest = (natural.max(SHORTEST) + stretch).max(SHORTEST);
        let scale = scale_for([room, tallest]);
        let side = |i: usize, most: f64| match given[i] {
            Some(_) => (spans[i] * scale).max(SHORTEST).min(most),
            None => most,
        };
        let (width, height) = (side(0, room), side(1, tallest));
        let left = Canvas::MARGIN + left + (room - width) / 2.0;
        let plot = Rect { left, top: canvas.height + LEADING / 2.0, width, height };
        let shown = [(0, width), (1, height)].map(|(i, length): (usize, f64)| {
            [-0.5, 0.5].map(|half| (ranges[i][0] + ranges[i][1]) / 2.0 + half * length / scale)
        });
        let is_far = shown.as_flattened().iter().any(|end| end.abs() > METRES_UP_TO);
        let fitted = [AxisLength::Across(width), AxisLength::Up(height)].into_iter().zip(0..);
        let mut fitted = fitted.map(|(length, i): (_, usize)| {
            let axis = Axis { range: Some(shown[i]), ..in_unit(axes[i], is_far) };
            FittedAxis::new(&axis, &Extent::default(), length)
        });
        let view = Self { plot, scale, low: shown.map(|[low, _]| low) };
        (view, [(); 2].map(|()| fitted.next().unwrap_or_default()))
    }

    /// Where a place lies, from 0 to 1 inside the plot.
    pub fn share(&self, [x, y]: [f64; 2]) -> At {
        let share = |metres: f64, length: f64| (metres * self.scale / length).clamp(-1e9, 1e9);
        (share(x - self.low[0], self.plot.width), share(y - self.low[1], self.plot.height))
    }

    /// On paper, if it is in view.
    pub fn place(&self, at: [f64; 2]) -> Option<At> {
        Some(self.share(at)).filter(|&share| clip::inside(share)).map(|share| self.plot.at(share))
    }
}

/// Both axes get one unit, unless a user's label names its own.
fn in_unit(axis: &Axis, is_far: bool) -> Axis {
    let has_unit =
        ["(m)", "(km)", "[m]", "[km]"].iter().any(|end| axis.label.trim_end().ends_with(end));
    let label = format!("{} ({})", axis.label, if is_far { "km" } else { "m" });
    Axis { label: if has_unit { axis.label.clone() } else { label }, ..axis.clone() }
}

fn y_label(y: &FittedAxis, height: f64) -> Vec<String> {
    Font::Regular.wrap(&y.label, height + 8.0, 3)
}

/// What the north axis takes up beside the plot.
fn y_margin(y: &FittedAxis, height: f64) -> f64 {
    let ticks = Font::Regular.widest(y.ticks.iter().map(|tick| &tick.label));
    y_label(y, height).len() as f64 * LEADING + 2.0 + ticks + CLEAR
}
