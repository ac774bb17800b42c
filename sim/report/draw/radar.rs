//! The radar chart. Each spoke runs from zero, on the innermost ring, to its largest value.

use super::MARKER;
use super::canvas::{Canvas, Pen, TextStyle, polar};
use super::font::{Font, LEADING};
use super::legend::{self, Swatch};
use super::ticks::quantity;
use crate::report::chart::{Axis, Colour, Profile};

/// Zero lies on a ring, so that a profile of small values keeps its shape.
const HUB: f64 = 0.16;

pub fn draw(canvas: &mut Canvas, spokes: &[Axis], profiles: &[Profile], stretch: f64) {
    let key =
        |p: &Profile| if p.values.is_empty() { Swatch::Absent } else { Swatch::Line(p.style) };
    legend::draw(canvas, profiles.iter().map(|profile| (profile.label.as_str(), key(profile))));

    let largest = |spoke: usize| {
        profiles.iter().filter_map(|p| p.values.get(spoke)).fold(0.0, |a, &b| b.max(a))
    };
    let labels = spokes.iter().enumerate().map(|(spoke, axis)| {
        let mut lines = Font::Regular.wrap(&axis.label, canvas.width * 0.22, 2);
        lines.push(quantity(largest(spoke), axis.unit));
        lines
    });
    let labels: Vec<_> = labels.collect();
    let side = Font::Regular.widest(labels.iter().flatten()) + 6.0;
    let above = labels.iter().map(Vec::len).max().unwrap_or(0) as f64 * LEADING + 4.0;
    let radius = (62.0 + stretch / 2.0).max(24.0).min(canvas.inner_width() / 2.0 - side).max(8.0);
    // The labels above and below keep clear of those at the sides.
    let rise = radius.max(above / 2.0);
    let centre = (canvas.width / 2.0, canvas.height + above + rise);
    let turn = |spoke: usize| spoke as f64 / spokes.len() as f64;
    let at =
        |spoke: usize, share: f64| polar(centre, radius * (HUB + (1.0 - HUB) * share), turn(spoke));

    for share in [0.0, 0.25, 0.5, 0.75, 1.0] {
        let pen = Pen::solid(Colour::GRID.towards(Colour::INK, 0.1), 0.4);
        canvas.outline((0..spokes.len()).map(|spoke| at(spoke, share)).collect(), pen);
    }
    for (spoke, lines) in labels.iter().enumerate() {
        canvas.line([at(spoke, 0.0), at(spoke, 1.0)], Pen::solid(Colour::MUTED, 0.4));
        let (x, y) =
            (polar(centre, radius + 5.0, turn(spoke)).0, polar(centre, rise + 5.0, turn(spoke)).1);
        let (across, down) = polar((0.0, 0.0), 1.0, turn(spoke));
        let kind = match across {
            ..-0.1 => TextStyle::RIGHT,
            0.1.. => TextStyle::LEFT,
            _ => TextStyle::CENTRE,
        };
        canvas.block((x, y + down * (lines.len() as f64 * LEADING / 2.0 - 1.0)), lines, kind);
    }
    canvas.text(centre, "0", TextStyle::CENTRE.muted());
    let mut order: Vec<_> = profiles.iter().filter(|profile| !profile.values.is_empty()).collect();
    order.sort_by_key(|profile| !profile.style.dash.is_empty());
    for profile in order {
        let share =
            |spoke, value: f64| if value > 0.0 { (value / largest(spoke)).min(1.0) } else { 0.0 };
        let values = profile.values.iter().enumerate();
        let corners: Vec<_> =
            values.map(|(spoke, &value)| at(spoke, share(spoke, value))).collect();
        canvas.line([&corners[..], &corners[..1]].concat(), Pen::of(profile.style));
        corners.iter().for_each(|&corner| canvas.marker(corner, profile.style, MARKER));
    }
    canvas.height = centre.1 + rise + above;
}
